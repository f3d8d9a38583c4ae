import type { Commands } from "../../lib/commands.ts";

export default {
  why: ["Inspect", "explain whether this box may reach a host", () => import("./why.ts")],
} satisfies Commands;
