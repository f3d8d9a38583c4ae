import type { TaskRow } from "../tasks/task-list.ts";

export type TaskQuestion = ReturnType<typeof listTaskQuestions>[number];

/** The open questions of all tasks, oldest first. A long text is cut short, as it is in the list of tasks. */
export function listTaskQuestions(rows: TaskRow[]) {
  return rows
    .flatMap(({ id: task, title, state, openQuestions = [] }) =>
      openQuestions.map(({ number, time, text }, index) => {
        const isBlocking = state === "waiting" && index === openQuestions.length - 1;
        return { id: number, time, text, task, title, isBlocking };
      }),
    )
    .sort((a, b) => a.time.localeCompare(b.time));
}
