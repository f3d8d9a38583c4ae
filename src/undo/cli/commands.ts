import type { Commands } from "../../lib/commands.ts";

export default {
  diff: ["Review", "show what changed in the box, uncommitted work included", () => import("./diff.ts")],
  undo: [
    "Recover",
    "put the repository back as it was before a session, or take one task's work away",
    () => import("./undo.ts"),
  ],
} satisfies Commands;
