import * as z from "zod";
import { counted, plainLine } from "../lib/plain-text.ts";
import { defineRecord } from "../lib/record.ts";
import { formatSize } from "../lib/size.ts";

/** The log's files in `PATHS.log`, newest first. */
export const NET_LOG_FILES = ["net.jsonl", ...[1, 2, 3, 4, 5, 6, 7].map((age) => `net.${age}.jsonl`)] as const;

/** One line of the gate's log. */
export const netEventSchema = z.object({
  format: z.literal(1),
  time: z.iso.datetime(),
  /** `tcp` is a connection through an exception; `attempt` is traffic that the door's rules rejected; `inbound` is a client of a published port. */
  kind: z.enum(["dns", "http", "tls", "tcp", "attempt", "inbound"]),
  /** What passes is logged twice under one `id`: before it is dialled, and with its totals when it ends. */
  phase: z.enum(["open", "close"]).optional(),
  id: z.string().optional(),
  /** `failed` means that no wall was in the way, but the name or the server was not there. */
  verdict: z.enum(["allowed", "refused", "failed"]),
  rule: z.string(),
  host: z.string().optional(),
  address: z.string().optional(),
  port: z.number().optional(),
  protocol: z.string().optional(),
  /** The address that the box's server sees for an inbound client. */
  standIn: z.string().optional(),
  /** The type of a DNS question. */
  query: z.string().optional(),
  method: z.string().optional(),
  path: z.string().optional(),
  status: z.number().optional(),
  /** From the box, and to the box. */
  bytesOut: z.number().optional(),
  bytesIn: z.number().optional(),
  durationMs: z.number().optional(),
  error: z.string().optional(),
  /** How many attempts, or how many events of a flood, this line stands for. */
  count: z.number().optional(),
  summary: z.boolean().optional(),
});

export type NetEvent = z.output<typeof netEventSchema>;

function formatDestination({ kind, host, address, port, method, path = "", query, protocol }: NetEvent): string {
  const name = host ?? address ?? "(unknown host)";
  if (kind === "inbound" && address) return `${name} to ${port}/${protocol}`;
  const bracketed = name.includes(":") ? `[${name}]` : name;
  const where = port === undefined || (method && port === 80) ? name : `${bracketed}:${port}`;
  const prefix = kind === "attempt" ? protocol : (method ?? query);
  return `${prefix ? `${prefix} ` : ""}${where}${path}${host && address && host !== address ? ` (${address})` : ""}`;
}

/** One line that is safe to print, without the time. */
export function describeNetEvent(event: NetEvent): string {
  const { verdict, kind, rule, status, count, bytesOut = 0, bytesIn = 0, durationMs } = event;
  const showsBytes = bytesOut + bytesIn > 0 && verdict === "allowed" && kind !== "dns";
  const details = [
    `rule ${rule}`,
    status !== undefined && `status ${status}`,
    count !== undefined && `${counted(count, "time")}${event.summary ? " in a flood" : ""}`,
    showsBytes && `${formatSize(bytesOut)} out, ${formatSize(bytesIn)} in`,
    event.phase === "open" && "opened",
    event.phase === "close" && durationMs !== undefined && `${durationMs} ms`,
    event.standIn && `seen in the box as ${event.standIn}`,
    event.error,
  ];
  const summary = details.filter(Boolean).join(", ");
  return plainLine(`${verdict.padEnd(7)} ${kind.padEnd(4)} ${formatDestination(event)}: ${summary}`);
}

export const netEventRecord = defineRecord({ name: "The gate's log", schema: netEventSchema });
