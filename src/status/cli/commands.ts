import type { Commands } from "../../lib/commands.ts";

export default {
  status: ["Inspect", "show what a box is doing and whether it is healthy", () => import("./status.ts")],
} satisfies Commands;
