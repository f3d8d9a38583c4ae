import * as z from "zod";
import { defineRecord } from "../lib/record.ts";
import { defineMethod } from "../lib/rpc.ts";

const time = z.iso.datetime();

/** The loop's states, and `stopped`. */
const beatStateSchema = z.enum(["no-task", "working", "waiting", "parked", "paused", "done", "stopped"]);
export type BeatState = z.output<typeof beatStateSchema>;

/**
 * Published to the repository, where anyone who can read that can read it, so it has no free text. Workflows that
 * owners have committed read it: see watch.cjs.
 */
export const beatSchema = z.object({
  format: z.literal(1),
  time,
  state: beatStateSchema,
  stateSince: time,
  /** When work was last set going. A wait or a fault does not change it. */
  activeSince: time,
  /** The beat's own time while a session runs. */
  lastSessionAt: time.nullable(),
  lastDeliveryAt: time.nullable(),
  /** When the owner last asked for a test alert. */
  testAt: time.nullable(),
});
export type Beat = z.output<typeof beatSchema>;

const workflowStateSchema = z.enum(["active", "disabled", "missing", "unknown"]);
export type WorkflowState = z.output<typeof workflowStateSchema>;

/** In the folder of the warden's and the gate's sockets. */
export const HEARTBEAT_SOCKET = "messenger.sock";

/** What the warden, which has no network, asks the gate to send. It names no address: the walls do. */
const outgoingSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("beat"), beat: beatSchema }),
  z.object({ type: z.literal("alert"), text: z.string(), next: z.string() }),
  z.object({ type: z.literal("whose-token") }),
]);
export type Outgoing = z.output<typeof outgoingSchema>;

const sendResultSchema = z.object({
  /** `off`: the walls name no such destination. `no-login` and `rejected` are about the GitHub token. */
  outcome: z.enum(["sent", "off", "no-login", "rejected", "failed"]),
  problem: z.string().optional(),
  workflow: workflowStateSchema.optional(),
  account: z.string().optional(),
});
export type SendResult = z.output<typeof sendResultSchema>;

export const SEND = defineMethod("POST /", outgoingSchema, sendResultSchema);

const ofType = <Type extends string>(type: Type) => z.object({ type: z.literal(type) });
const testResultSchema = z.object({ beat: sendResultSchema, webhook: sendResultSchema });

export const LAST_BEAT = defineMethod("heartbeat", ofType("stopping"), sendResultSchema);
export const TOKEN_ACCOUNT = defineMethod("heartbeat", ofType("whose-token"), sendResultSchema);
export const TEST_ALERT = defineMethod("heartbeat", ofType("test"), testResultSchema);

/** These two are in the journal's folder, so they outlast the warden and `status` works without one. */
export const HEARTBEAT_RECORD = "heartbeat.json";
export const OUTBOX_RECORD = "outbox.json";

const heartbeatRecordSchema = beatSchema
  .pick({ state: true, stateSince: true, activeSince: true, lastDeliveryAt: true, testAt: true })
  .extend({
    format: z.literal(1),
    lastBeatAt: time.nullable(),
    /** Why the latest beat was not published. */
    problem: z.string().nullable(),
    workflow: workflowStateSchema,
    /** The time of the last delivery event that was read. */
    readUntil: z.string(),
    /** The alerts of the last day. */
    pullRequests: z.array(z.object({ cause: z.string(), time })),
  });
export type HeartbeatRecord = z.output<typeof heartbeatRecordSchema>;

export const heartbeatRecord = defineRecord({
  name: "The heartbeat's record",
  schema: heartbeatRecordSchema,
  next: "The last day's pull requests may be announced again.",
});

export const outboxRecord = defineRecord({
  name: "The queue of alerts for the webhook",
  schema: z.object({
    format: z.literal(1),
    waiting: z.array(z.object({ time: z.string(), text: z.string(), next: z.string() })),
    problem: z.string().nullable(),
  }),
  next: "Some alerts may not have been sent. `walledbox logs` shows them all.",
});
