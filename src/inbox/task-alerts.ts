// The alerts about tasks. Each speaks for all the tasks that it concerns, so their number does not grow with the queue.
import * as z from "zod";
import type { Alert } from "../journal/alerts.ts";
import { counted, quotedLine, someNames } from "../lib/plain-text.ts";
import { defineRecord } from "../lib/record.ts";
import { isActive } from "../tasks/task.ts";
import type { TaskRow } from "../tasks/task-list.ts";
import { listTaskQuestions } from "./task-questions.ts";

const MINUTE_MS = 60_000;

/** How long after one went to the webhook the next of its cause may go. */
const GAPS_MS = {
  "task-waiting": 10 * MINUTE_MS,
  "task-question": 10 * MINUTE_MS,
  "task-review": 60 * MINUTE_MS,
  "task-failed": 60 * MINUTE_MS,
  "queue-empty": 60 * MINUTE_MS,
};
type Cause = keyof typeof GAPS_MS;
export const TASK_CAUSES = Object.keys(GAPS_MS) as Cause[];

/** The inbox shows the questions themselves in place of these. */
export const isAboutQuestions = (cause: string) => cause === "task-waiting" || cause === "task-question";

/** `newsAt` is the time of the latest thing that the alert told of. */
const sentSchema = z.object({ atMs: z.number(), newsAt: z.string() });
type Sent = z.output<typeof sentSchema>;

export const taskAlertsRecord = defineRecord({
  name: "The record of what the owner was told of tasks",
  schema: z.object({ format: z.literal(1), seenUntil: z.string(), sent: z.record(z.string(), sentSchema) }),
  next: "You may be told of some tasks again.",
});

type Notice = Pick<Alert, "text" | "next"> & { newsAt: string };
type Item = { task: string; time: string };

/** `words` is given the latest item, and the ids of the other tasks. */
function notice<T extends Item>(
  items: T[],
  seenUntil: string,
  words: (latest: T, others: string[]) => [text: string, next: string],
): Notice | undefined {
  const [latest, ...earlier] = items
    .filter(({ time }) => time > seenUntil)
    .sort((a, b) => b.time.localeCompare(a.time));
  if (!latest) return undefined;
  const [text, next] = words(
    latest,
    [...new Set(earlier.map(({ task }) => task))].filter((task) => task !== latest.task),
  );
  return { text, next, newsAt: latest.time };
}

const also = (others: string[], one: string, many: string) =>
  others.length === 0 ? "" : ` ${someNames(others, others.length, 5)} ${others.length === 1 ? one : many} too.`;

const named = ({ task, title }: { task: string; title: string }) => `${task} ${quotedLine(title, 60)}`;

/** Every cause, with its notice if it holds now and the owner has not cleared it. */
export function taskAlerts(rows: TaskRow[], seenUntil: string): Record<Cause, Notice | undefined> {
  const questions = listTaskQuestions(rows);
  // A wave reports on its own tasks when it ends, and the loop reports that the task of `run` is done.
  const items = rows
    .filter(({ source }) => source.type !== "wave")
    .map((row) => ({ ...row, task: row.id, time: row.since }));
  const queued = items.filter(({ source }) => source.type !== "run");
  const inState = (list: typeof items, ...states: string[]) => list.filter(({ state }) => states.includes(state));
  const hasWork = queued.some(({ state }) => state === "queued" || isActive(state));
  // A queue that only a schedule fills runs out as a matter of course.
  const stopped = inState(queued, "waiting", "review", "failed").filter(({ source }) => source.type !== "schedule");

  return {
    "task-waiting": notice(
      questions.filter(({ isBlocking }) => isBlocking),
      seenUntil,
      (latest, others) => [
        `${named(latest)} is waiting for your answer: ${quotedLine(latest.text, 300)}${also(others, "is waiting", "are waiting")}`,
        `Answer with \`walledbox task answer ${latest.task} "TEXT"\`, or see \`walledbox inbox\`.`,
      ],
    ),
    "task-question": notice(
      questions.filter(({ isBlocking }) => !isBlocking),
      seenUntil,
      (latest, others) => [
        `${named(latest)} asks: ${quotedLine(latest.text, 300)}${also(others, "has a question", "have questions")}`,
        "See `walledbox inbox`.",
      ],
    ),
    "task-review": notice(inState(queued, "review"), seenUntil, (latest, others) => [
      `${named(latest)} is ready for your review.${also(others, "is ready", "are ready")}`,
      others.length > 0 ? "See `walledbox report`." : `See \`walledbox task show ${latest.task}\`.`,
    ]),
    "task-failed": notice(inState(items, "failed"), seenUntil, (latest, others) => [
      `${named(latest)} failed: ${quotedLine(latest.ending?.text ?? "", 300)}${also(others, "failed", "failed")}`,
      others.length > 0 ? "See `walledbox report`." : `See \`walledbox task show ${latest.task}\`.`,
    ]),
    "queue-empty": notice(hasWork ? [] : stopped, seenUntil, () => {
      const count = inState(queued, "waiting", "review").length;
      return [
        `The queue has run out${count > 0 ? `, and ${counted(count, "task is", "tasks are")} waiting for you` : ""}.`,
        "See `walledbox report`, and add more with `walledbox task add`.",
      ];
    }),
  };
}

/** Whether a notice goes to the log and the webhook now. Either way it is shown wherever the owner looks. */
export function isDue(
  cause: Cause,
  { newsAt }: Notice,
  sent: Sent | undefined,
  isShown: boolean,
  nowMs: number,
): boolean {
  if (!sent) return true;
  if (newsAt <= sent.newsAt) return false;
  // An owner who has answered all the questions wants the next at once. The clock may have been set back.
  return (isAboutQuestions(cause) && !isShown) || Math.abs(nowMs - sent.atMs) >= GAPS_MS[cause];
}
