import type { Commands } from "../../lib/commands.ts";

export default {
  config: ["Safety", "read or change a box's walls and settings", () => import("./config.ts")],
  "apply|install": ["Safety", "apply your config edits, or an agent's proposal", () => import("./apply.ts")],
} satisfies Commands;
