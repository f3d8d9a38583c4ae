import type { Commands } from "../../lib/commands.ts";

export default {
  audit: ["Give work", "have agents look for bugs and verify each finding", () => import("./audit.ts")],
  wave: ["Give work", "have several agents fix issues, one pull request each", () => import("./wave.ts")],
} satisfies Commands;
