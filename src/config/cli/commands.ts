import type { Commands } from "../../lib/commands.ts";

export default {
  "apply|install": ["Safety", "apply your config edits, or an agent's proposal", () => import("./install.ts")],
} satisfies Commands;
