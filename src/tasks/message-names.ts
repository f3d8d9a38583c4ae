// Apart from describe.ts, so that the dashboard's page can have it without the schemas.
import type { TaskMessage } from "./task.ts";

export const MESSAGE_NAMES: Record<TaskMessage["type"], string> = {
  note: "The agent's note",
  question: "The agent's question",
  answer: "Your answer",
  comment: "Your comment",
  critique: "The critic's objection",
  check: "A failed check",
};
