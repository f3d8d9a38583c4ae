import type { Commands } from "../../lib/commands.ts";

export default {
  heartbeat: ["Safety", "have GitHub alert you if a box goes silent", () => import("./heartbeat.ts")],
} satisfies Commands;
