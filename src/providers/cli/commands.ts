import type { Commands } from "../../lib/commands.ts";

export default {
  "reset-spending": ["Recover", "replace a damaged record of the day's spending", () => import("./reset-spending.ts")],
} satisfies Commands;
