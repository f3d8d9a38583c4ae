import * as z from "zod";
import { sessionKindSchema } from "../journal/entry.ts";
import { defineRecord } from "../lib/record.ts";
import type { LoopStatus } from "./protocol.ts";

const taskSchema = z.object({
  id: z.string(),
  text: z.string(),
  givenAtMs: z.number(),
  /** The agent has called `walledbox done`. `isSeen`: the owner has cleared the notice. */
  done: z.object({ summary: z.string(), isSeen: z.boolean() }).optional(),
});

const waitSchema = z.object({
  reason: z.enum(["rest", "failure", "idle", "storage", "busy", "limit", "login", "credit"]),
  fromMs: z.number(),
  untilMs: z.number(),
  /** It follows an outage, a limit or a lack of credit at the provider, and says nothing of the box. */
  isForProvider: z.boolean().optional(),
});
export type Wait = z.output<typeof waitSchema>;

const messageSchema = z.object({
  id: z.number(),
  timeMs: z.number(),
  text: z.string(),
  /** The start of the question that it answers. */
  answers: z.string().optional(),
});
export type OwnerMessage = z.output<typeof messageSchema>;

const runningSchema = z.object({
  id: z.string(),
  kind: sessionKindSchema,
  /** The start of its task. */
  task: z.string(),
  startedAtMs: z.number(),
  /** The owner's messages that it was given, and the id after which a message is still to be handed to it. */
  told: z.array(z.number()),
  toldUpTo: z.number(),
  /** The repository's refs before it, by which a later warden can close its record. */
  before: z
    .object({
      folder: z.string().optional(),
      tips: z.array(z.string()).optional(),
      /** The day's spend, from a warden whose gate did not yet charge requests to sessions. */
      spend: z.object({ day: z.string(), usd: z.number() }).optional(),
    })
    .optional(),
});
export type RunningSession = z.output<typeof runningSchema>;

/** Each counts a run of sessions. */
const countsSchema = z.object({
  failures: z.number(),
  /** How many of the remedies for those failures have been tried. */
  remedies: z.number(),
  /** Sessions that delivered nothing. */
  idle: z.number(),
  /** Sessions that the model's service or the warden's own end cut short. */
  setbacks: z.number(),
  /** Sessions to free space. */
  cleanups: z.number(),
});

/** All that the loop remembers through a restart. */
const loopStateSchema = z.object({
  format: z.literal(1),
  task: taskSchema.optional(),
  /** What the queue of tasks has to do: a wave's tasks, others, or only some that wait for the working hours. */
  queue: z.enum(["wave", "tasks", "after-hours"]).optional(),
  isPaused: z.boolean(),
  /** Every remedy has failed. */
  hasGivenUp: z.boolean(),
  counts: countsSchema,
  /** The last session that failed has not been met with a remedy. A model's refusal is no fault of the box's system. */
  unmended: z.enum(["box", "model"]).optional(),
  wait: waitSchema.optional(),
  /** What keeps a session from starting for as long as it lasts. */
  blocked: z.object({ by: z.enum(["held", "box", "gate", "login", "cap"]), sinceMs: z.number() }).optional(),
  running: runningSchema.optional(),
  /** The agent has been told of all that happened before this. */
  briefedAtMs: z.number(),
  /** A message is kept until a session that was given it has succeeded. */
  messages: z.array(messageSchema),
  questions: z.array(z.object({ id: z.number(), timeMs: z.number(), text: z.string() })),
  lastMessageId: z.number(),
  lastQuestionId: z.number(),
  /** The ids of the latest mail from the gate, which sends it again if the warden ends before it can say so. */
  storedMail: z.array(z.string()),
});
export type LoopState = z.output<typeof loopStateSchema>;

export const loopRecord = defineRecord({
  name: "The loop's state",
  schema: loopStateSchema,
  next: "The box has no task now. Give it again with `walledbox run`.",
});

export const NO_COUNTS = { failures: 0, remedies: 0, idle: 0, setbacks: 0, cleanups: 0 };

export const NEW_LOOP: LoopState = {
  format: 1,
  isPaused: false,
  hasGivenUp: false,
  counts: NO_COUNTS,
  briefedAtMs: 0,
  messages: [],
  questions: [],
  lastMessageId: 0,
  lastQuestionId: 0,
  storedMail: [],
};

/** A message that came after `walledbox done` opens the task of `run` again. */
export const isRunUnfinished = ({ task, messages }: LoopState) =>
  task !== undefined && (!task.done || messages.length > 0);

/** Whose turn it is: `work` for `run`, and `task` for the queue. Only a wave goes before `run`. */
export function chooseWork(state: LoopState): "work" | "task" | undefined {
  if (state.queue !== "wave" && isRunUnfinished(state)) return "work";
  return state.queue === "wave" || state.queue === "tasks" ? "task" : undefined;
}

/** Why the loop starts no session until the owner acts or the working hours begin, if that is so. */
export function findIdleReason(state: LoopState): "paused" | "no-task" | "given-up" | "done" | "hours" | undefined {
  if (state.isPaused) return "paused";
  if (!state.task && !state.queue) return "no-task";
  if (state.hasGivenUp) return "given-up";
  if (chooseWork(state)) return undefined;
  return state.queue ? "hours" : "done";
}

export function getPhase(state: LoopState): LoopStatus["state"] {
  const idleReason = findIdleReason(state);
  if (idleReason === "hours") return "waiting";
  if (idleReason) return idleReason === "given-up" ? "parked" : idleReason;
  const reason = state.running ? undefined : (state.blocked?.by ?? state.wait?.reason);
  if (reason === "held" || reason === "login" || reason === "credit") return "parked";
  return reason === "cap" || reason === "limit" ? "waiting" : "working";
}
