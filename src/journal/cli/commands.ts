import type { Commands } from "../../lib/commands.ts";

export default {
  logs: ["Inspect", "show the log of what happened in a box", () => import("./logs.ts")],
} satisfies Commands;
