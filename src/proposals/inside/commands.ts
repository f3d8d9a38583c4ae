import type { Commands } from "../../lib/commands.ts";

export default {
  propose: ["Safety", "ask the owner to change the walls", () => import("./propose.ts")],
} satisfies Commands;
