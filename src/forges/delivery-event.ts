import * as z from "zod";
import { plainLine } from "../lib/plain-text.ts";
import { defineRecord } from "../lib/record.ts";

/** In the gate's log folder. When it is full it becomes `deliveries.jsonl.1`, in place of the one before. */
export const DELIVERIES_FILE = "deliveries.jsonl";

/** `refused` by the gate, `failed` at the server, or `unknown` because its answer never came. */
const outcomeSchema = z.enum(["done", "refused", "failed", "unknown"]);
export type Outcome = z.output<typeof outcomeSchema>;

const common = { format: z.literal(1), time: z.string(), repository: z.string() };

const pushSchema = z.object({
  ...common,
  type: z.literal("push"),
  refs: z.array(z.object({ ref: z.string(), from: z.string(), to: z.string(), outcome: outcomeSchema })),
  /** How many more refs the push had than are listed. */
  unlisted: z.number(),
});

const changeSchema = z.object({
  ...common,
  type: z.enum(["issue", "pull-request", "comment", "label", "branch"]),
  action: z.enum(["open", "edit", "close", "reopen", "review", "merge", "delete"]),
  outcome: outcomeSchema,
  title: z.string().optional(),
  url: z.string().optional(),
});

/** Something that the box did, through the gate, to its repository. */
const deliveryEventSchema = z.discriminatedUnion("type", [pushSchema, changeSchema]);
export const deliveryRecord = defineRecord({ name: "The log of deliveries", schema: deliveryEventSchema });

export type DeliveryEvent = z.output<typeof deliveryEventSchema>;
export type Push = Omit<z.output<typeof pushSchema>, keyof typeof common>;
export type Change = Omit<z.output<typeof changeSchema>, keyof typeof common>;

function describeRef({ ref, from, to, outcome }: Push["refs"][number]): string {
  const isNothing = (id: string) => /^0+$/.test(id);
  const move = isNothing(to) ? "deleted" : `${isNothing(from) ? "new at " : `${from.slice(0, 7)}..`}${to.slice(0, 7)}`;
  return `${ref.replace(/^refs\/heads\//, "")} (${move}): ${outcome}`;
}

/** One line that is safe to print. */
export function describeDelivery(event: DeliveryEvent): string {
  if (event.type === "push") {
    const more = event.unlisted > 0 ? `, and ${event.unlisted} more` : "";
    return plainLine(`push to ${event.repository}: ${event.refs.map(describeRef).join(", ")}${more}`);
  }
  const title = event.title === undefined ? "" : ` "${event.title}"`;
  const what = `${event.action} ${event.type.replace("-", " ")}${title}`;
  return plainLine(`${what} ${event.url ?? `in ${event.repository}`}: ${event.outcome}`);
}
