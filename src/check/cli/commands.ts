import type { Commands } from "../../lib/commands.ts";

export default {
  check: ["Safety", "test that each wall blocks what it should", () => import("./check.ts")],
} satisfies Commands;
