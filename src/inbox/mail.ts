// The box has no socket to the warden. What they say to each other waits at the gate.

import * as z from "zod";
import { defineRecord } from "../lib/record.ts";
import { defineMethod, NOTHING } from "../lib/rpc.ts";
import { proposedSchema } from "../proposals/proposal.ts";

export const MAX_MAIL_LENGTH = 4000;
export const MAX_OPEN_QUESTIONS = 50;
/** Of one task of the queue, apart from the one that it waits on. */
export const MAX_TASK_QUESTIONS = 10;
export const MAX_WAITING_MAIL = 100;

const text = z.string().trim().min(1).max(MAX_MAIL_LENGTH);

/** It ends up in the name of a file. */
const sessionIdSchema = z.string().regex(/^[\w-]{1,40}$/);
const sender = { task: z.string().max(64), session: sessionIdSchema };

/** `task` is the session's WALLEDBOX_TASK, and `block` is a question that parks the task. */
const taskSessionMessageSchema = z.strictObject({
  type: z.literal("task"),
  kind: z.enum(["done", "note", "ask", "block"]),
  text,
  ...sender,
});
export type TaskSessionMessage = z.output<typeof taskSessionMessageSchema>;

/** What the box may send. A `done` that names no task is about the current one. */
const agentMessageSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("done"), text, task: z.string().max(64).optional() }),
  z.strictObject({ type: z.literal("ask"), text }),
  proposedSchema.extend({ type: z.literal("propose"), text }),
  taskSessionMessageSchema,
]);
export type AgentMessage = z.output<typeof agentMessageSchema>;

/**
 * What waits for the warden, under the stored name `letter`. `read` says that the hook took one of the owner's messages,
 * `task-read` that it took those of a task up to one, and `damaged` that the gate lost its queue.
 */
const mailSchema = z.object({
  id: z.string(),
  timeMs: z.number(),
  letter: z.union([
    agentMessageSchema,
    z.object({ type: z.literal("read"), message: z.number() }),
    z.object({ type: z.literal("task-read"), message: z.number(), ...sender }),
    z.object({ type: z.literal("damaged"), file: z.string(), text: z.string(), next: z.string() }),
  ]),
});
export type Mail = z.output<typeof mailSchema>;

export const mailRecord = defineRecord({
  name: "The gate's queue of messages from the agent",
  schema: z.object({ format: z.literal(1), mail: z.array(mailSchema) }),
  next: "A question, a proposal or a report that the task is done may have been lost.",
});

/** As a session is to read them. */
const offeredSchema = z.array(z.object({ id: z.number(), text: z.string() }));

const exchangeRequestSchema = z.object({
  /** The ids of mail that the warden has stored, and that the gate may forget. */
  stored: z.array(z.string()),
  /** The owner's messages that the running session has not seen. */
  messages: offeredSchema,
  /** That session. Others may run beside it. */
  session: z.string().optional(),
  openQuestions: z.number(),
  /** An older warden can read no mail at all while a task's is among it. */
  knowsTasks: z.boolean().optional(),
});
export type ExchangeRequest = z.output<typeof exchangeRequestSchema>;

const taskSessionSchema = z.object({
  ...sender,
  /** The most that it may spend in all. */
  allowanceUsd: z.number().optional(),
  messages: offeredSchema,
  openQuestions: z.number(),
});
/** What the gate is told of a running session of a task. */
export type TaskSessionNotice = z.output<typeof taskSessionSchema>;

const exchangeResultSchema = z.object({ mail: z.array(mailSchema) });

export const SEND_MAIL = defineMethod("POST /agent/send", agentMessageSchema, NOTHING);
export const EXCHANGE_MAIL = defineMethod("POST /agent/exchange", exchangeRequestSchema, exchangeResultSchema);
/** It names them all, so one that it leaves out has ended. */
export const SET_TASK_SESSIONS = defineMethod("POST /agent/task-sessions", z.array(taskSessionSchema), NOTHING);
