import type { Commands } from "../../lib/commands.ts";

export default {
  inbox: ["Review", "read the agent's questions and any alerts", () => import("./inbox.ts")],
  tell: ["Give work", "send the agent a message or an answer", () => import("./tell.ts")],
} satisfies Commands;
