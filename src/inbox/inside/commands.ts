import type { Commands } from "../../lib/commands.ts";

export default {
  ask: ["Review", "ask the owner a question", () => import("./ask.ts")],
  done: ["Review", "tell the owner that the task is finished", () => import("./done.ts")],
  note: ["Review", "leave a note for this task's later sessions", () => import("./note.ts")],
} satisfies Commands;
