import * as z from "zod";

/**
 * What the door tells the gate, one message at a time. Each but the last comes with a listening socket; `port` is the
 * port that the box dials to reach it. "wired" says that the rules now point at them, so older ones can be closed.
 */
export const handoverSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["http", "tls", "exception", "dns-tcp", "dns-udp"]), port: z.int() }),
  z.object({ kind: z.literal("wired") }),
]);

export type Handover = z.output<typeof handoverSchema>;
export type ListenerRole = Exclude<Handover, { kind: "wired" }>;

export const HANDOVER_ACCEPTED = "ok";
