import type { Commands } from "../../lib/commands.ts";

export default {
  eval: ["Advanced", "measure whether a harness change is an improvement", () => import("./eval.ts")],
} satisfies Commands;
