import type { Commands } from "../../lib/commands.ts";

export default {
  push: ["Give work", "send your own commits into a box", () => import("./push.ts")],
} satisfies Commands;
