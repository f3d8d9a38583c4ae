import type { Commands } from "../../lib/commands.ts";

export default {
  proposals: ["Review", "review wall changes that the agent asks for", () => import("./proposals.ts")],
} satisfies Commands;
