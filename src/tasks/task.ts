// A task, as the warden stores it. Every time is an ISO string in UTC.

import * as z from "zod";
import { agentRequestSchema } from "../agents/settings.ts";
import { PATHS } from "../box/paths.ts";
import { outcomeSchema } from "../journal/entry.ts";
import { defineRecord } from "../lib/record.ts";

/** `scheduled` is a recurring task, which never runs itself and queues a copy each time that it is due. */
export const TASK_STATES = [
  "queued",
  "running",
  "verifying",
  "waiting",
  "review",
  "accepted",
  "rejected",
  "cancelled",
  "failed",
  "scheduled",
] as const;
export type TaskState = (typeof TASK_STATES)[number];

export const isFinished = (state: TaskState) => ["accepted", "rejected", "cancelled", "failed"].includes(state);
export const isActive = (state: TaskState) => state === "running" || state === "verifying";
export const hasPassed = (state: TaskState) => state === "review" || state === "accepted";

/** The letter keeps it apart from the number of an issue, and from the id of a session or a commit. */
export const taskIdSchema = z.string().regex(/^t[1-9]\d{0,8}$/);

const sourceSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("owner") }),
  // It works in /workspace and has no branch. `loopTask` is its id in the loop's state.
  z.object({ type: z.literal("run"), loopTask: z.string() }),
  z.object({ type: z.literal("issue"), number: z.int() }),
  z.object({ type: z.literal("schedule"), task: taskIdSchema }),
  z.object({
    type: z.literal("wave"),
    wave: z.string(),
    number: z.int(),
    criticModel: z.string(),
    /** What it leaves out comes from box.toml. */
    critic: agentRequestSchema.pick({ agent: true, provider: true }).optional(),
    parallel: z.int(),
    /** Until then the wave opens the pull request. After it, the task is delivered as any other is. */
    hasWaveEnded: z.boolean().optional(),
  }),
]);

export const limitsSchema = z.object({
  budgetUsd: z.number().positive().optional(),
  until: z.iso.datetime().optional(),
  maxSessions: z.int().min(1).optional(),
  /** How often the check may fail. The default is box.toml's. */
  maxChecks: z.int().min(1).optional(),
});

export const repeatSchema = z.union([
  z.object({ everyMs: z.number().positive() }),
  z.object({ cron: z.string(), timeZone: z.string() }),
]);

const critiqueSchema = z.object({
  /** AGENT[:MODEL]. */
  by: z.string(),
  verdict: z.enum(["approved", "objected", "unavailable"]),
  /** Its reason, which comes from the box, or else why it gave no verdict. */
  text: z.string(),
});
export type Critique = z.output<typeof critiqueSchema>;

const verificationSchema = z.object({
  time: z.string(),
  commit: z.string(),
  result: z.enum(["passed", "failed", "not-checked"]),
  command: z.string().optional(),
  commandFrom: z.enum(["task", "box", "guess"]).optional(),
  exitCode: z.number().optional(),
  /** The end of the command's output, or else why the work was sent back. It comes from the box. */
  output: z.string(),
  /** What a wave's critic said of a change that it approved. */
  review: z.string().optional(),
  /** What the critic of any other task said of this commit. */
  critique: critiqueSchema.optional(),
});
export type Verification = z.output<typeof verificationSchema>;

const endingSchema = z.object({
  reason: z.enum([
    "budget",
    "deadline",
    "max-sessions",
    "check",
    "sessions-failed",
    "no-progress",
    "set-up",
    "agent",
    "dependency",
    "replaced",
    "not-chosen",
    "undone",
    "owner",
  ]),
  text: z.string(),
});
export type Ending = z.output<typeof endingSchema>;

const taskSessionSchema = z.object({
  id: z.string(),
  startedAt: z.string(),
  /** Both are missing while it runs. */
  endedAt: z.string().optional(),
  outcome: outcomeSchema.optional(),
  /** What the gate's ledger last said. */
  costUsd: z.number(),
  commits: z.int().optional(),
  /** The id of the last message that its prompt was made from. */
  briefedUpTo: z.int().optional(),
  isCritic: z.boolean().optional(),
});
export type TaskSession = z.output<typeof taskSessionSchema>;

/** Later sessions are given these. `answer` and `comment` are the owner's words, and the others come from the box. */
const messageSchema = z.object({
  id: z.int(),
  time: z.string(),
  type: z.enum(["note", "question", "answer", "comment", "check", "critique"]),
  text: z.string(),
  /** A question's number in the inbox, and whether the owner has cleared it from there. */
  number: z.int().optional(),
  isCleared: z.boolean().optional(),
  /** The id of the one question that the owner's words answer, or 0 for none. If unset, they answer all before them. */
  answers: z.int().optional(),
});
export type TaskMessage = z.output<typeof messageSchema>;

const pullRequestSchema = z.object({ number: z.int(), url: z.string(), branch: z.string(), commit: z.string() });

export const taskSchema = z.object({
  format: z.literal(1),
  id: taskIdSchema,
  title: z.string(),
  text: z.string(),
  source: sourceSchema,
  state: z.enum(TASK_STATES),
  /** The lowest runs first. */
  position: z.number(),
  createdAt: z.string(),
  /** When it came into its state. */
  since: z.string(),

  branch: z.string().optional(),
  /** As the owner named it. */
  base: z.string().optional(),
  after: taskIdSchema.optional(),
  check: z.string().optional(),
  ...agentRequestSchema.shape,
  model: z.string().optional(),
  /** AGENT[:MODEL], or "" for none. The default is box.toml's. */
  critic: z.string().optional(),
  /** The attempts of several agents at one task all have the same value here. */
  comparison: z.string().optional(),
  limits: limitsSchema,
  repeat: repeatSchema.optional(),
  nextAt: z.string().optional(),

  /** Set when the branch is made. */
  baseCommit: z.string().optional(),
  /** The box may hold a worktree of it, which has yet to be removed. */
  hasWorktree: z.boolean().optional(),
  sessions: z.array(taskSessionSchema),
  /** The limits count from here: what the task had used when it was last retried. */
  usedBefore: z.object({ sessions: z.int(), costUsd: z.number() }),
  failedChecks: z.int(),
  /** How often its critic has sent it back, since the owner last did. */
  criticRounds: z.int().optional(),
  messages: z.array(messageSchema),
  /** The id of the last message that a session has been given. */
  toldUpTo: z.int(),
  /** The ids of the latest mail from its sessions, which the gate may send again. */
  storedMail: z.array(z.string()).optional(),
  /** The agent has said that it is done, and this is its summary. It is cleared when the task is sent back. */
  claim: z.string().optional(),
  /** What it is waiting for an answer to. */
  question: z.string().optional(),
  verification: verificationSchema.optional(),
  /** Why it failed, or was cancelled or rejected. */
  ending: endingSchema.optional(),
  /** How it stood when it was last undone, and a commit in the mirror of the work that it had. */
  undone: z
    .object({
      state: z.enum(TASK_STATES),
      ending: endingSchema.optional(),
      question: z.string().optional(),
      baseCommit: z.string().optional(),
      commit: z.string().optional(),
    })
    .optional(),
  pullRequest: pullRequestSchema.optional(),
  /** Why there is no pull request for its latest commit, in a box that has GitHub. */
  undelivered: z.string().optional(),
});
export type Task = z.output<typeof taskSchema>;

export const taskRecord = defineRecord({
  name: "The record of a task",
  schema: taskSchema,
  next: "Its branch is still in the box. Add the task again with `walledbox task add --branch NAME`.",
});

/** Outside /workspace, so that no tool there finds the files of another task. */
export const worktreeFolder = (id: string) => `${PATHS.tasks}/${id}`;

/** Summed in millionths, as the ledger is. */
export const sumCosts = (items: { costUsd: number }[]) =>
  items.reduce((sum, { costUsd }) => sum + Math.round(costUsd * 1e6), 0) / 1e6;

export const taskCostUsd = ({ sessions }: Pick<Task, "sessions">) => sumCosts(sessions);

/** Undefined if it has no budget. It is rounded as the gate rounds it, so that both find it spent at the same time. */
export function budgetLeftUsd(task: Task): number | undefined {
  const { budgetUsd } = task.limits;
  return budgetUsd && Math.round((budgetUsd - taskCostUsd(task) + task.usedBefore.costUsd) * 1e6) / 1e6;
}

export const isBudgetSpent = (task: Task) => (budgetLeftUsd(task) ?? 1) <= 0;

export function withSession(task: Task, id: string, fields: Partial<TaskSession>): Task {
  return { ...task, sessions: task.sessions.map((each) => (each.id === id ? { ...each, ...fields } : each)) };
}

export const isFromOwner = ({ type }: TaskMessage) => type === "answer" || type === "comment";

/** The owner's words that no session has been given. */
export function unreadMessages({ messages, toldUpTo }: Task): TaskMessage[] {
  return messages.filter((message) => message.id > toldUpTo && isFromOwner(message));
}

/** The questions that the inbox shows. The one that the task is waiting on cannot be cleared from there. */
export function openQuestions({ messages, state }: Task): TaskMessage[] {
  if (isFinished(state)) return [];
  const questions = messages.filter(({ type }) => type === "question");
  const replies = messages.filter(isFromOwner);
  const isAnswered = (question: number) =>
    replies.some(({ id, answers }) => id > question && (answers ?? question) === question);
  const blocking = state === "waiting" ? questions.at(-1) : undefined;
  return questions.filter((each) => each === blocking || !(each.isCleared || isAnswered(each.id)));
}
