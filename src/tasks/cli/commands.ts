import type { Commands } from "../../lib/commands.ts";

export default {
  task: ["Give work", "queue tasks, each on its own branch, and review them", () => import("./task.ts")],
  report: ["Review", "show what finished, what failed, what waits for you, and the costs", () => import("./report.ts")],
} satisfies Commands;
