import { Readable } from "node:stream";
import { answer } from "../../gate/pass-reply.ts";
import type { Exchange } from "../../gate/route.ts";
import type { Delivery } from "../../policy/repository.ts";
import type { Outcome, Push } from "../delivery-event.ts";
import {
  isDeletion,
  type PushCommand,
  type PushHead,
  parsePushHead,
  parseReport,
  rejectionReport,
} from "../receive-pack.ts";
import { judgeRefChange } from "../ref-rules.ts";
import { malformed, type Refusal } from "../refusal.ts";
import type { Upstream } from "./upstream.ts";

const MAX_HEAD_BYTES = 256 * 1024;
const MAX_LISTED_REFS = 100;
const RESULT_HEADERS = { "content-type": "application/x-git-receive-pack-result" };

/** One push, with what differs from one kind of server to another. */
export type PushCall = {
  exchange: Exchange;
  upstream: Upstream;
  delivery: Delivery;
  record(event: Push): void;
  refuse(refusal: Refusal): void;
  /** The rules that need no word from the server. */
  judgeCommand(command: PushCommand, head: PushHead): Refusal | undefined;
  /** Undefined once the box has had its answer. */
  findDefaultBranch(): Promise<string | Refusal | undefined>;
};

type Chunks = AsyncIterator<Buffer>;

/** Reads just enough of a push to know its commands. The pack after them is only ever streamed. */
async function readHead(chunks: Chunks): Promise<{ head: PushHead; bytes: Buffer } | undefined> {
  const parts: Buffer[] = [];
  let size = 0;
  let tail = "";
  while (size <= MAX_HEAD_BYTES) {
    const next = await chunks.next();
    if (next.done) break;
    parts.push(next.value);
    size += next.value.length;
    // Parsing is worth trying only once more zeros have come, which may be the flush that ends the commands.
    tail = `${tail.slice(-3)}${next.value.toString("latin1")}`;
    if (!tail.includes("0000")) continue;
    const bytes = Buffer.concat(parts);
    const head = parsePushHead(bytes);
    if (head === "malformed") break;
    if (head !== "incomplete") return { head, bytes };
  }
  return undefined;
}

async function* rejoined(first: Buffer, chunks: Chunks): AsyncGenerator<Buffer> {
  yield first;
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) yield next.value;
}

/** git reads no answer until it has written the whole pack. */
async function drain(chunks: Chunks): Promise<void> {
  while (!(await chunks.next()).done);
}

function pushEvent({ commands }: PushHead, outcomeOf: (command: PushCommand) => Outcome): Push {
  const refs = commands.slice(0, MAX_LISTED_REFS).map((command) => ({ ...command, outcome: outcomeOf(command) }));
  return { type: "push", refs, unlisted: commands.length - refs.length };
}

/** The refusal for each command that has one. Undefined once the box has had its answer. */
async function judgePush(call: PushCall, head: PushHead): Promise<Map<PushCommand, Refusal> | undefined> {
  const refusalsBy = (judge: (command: PushCommand) => Refusal | undefined) =>
    new Map(
      head.commands.flatMap((command) => [judge(command) ?? []].flat().map((refusal) => [command, refusal] as const)),
    );
  const byName = refusalsBy((command) => call.judgeCommand(command, head));
  if (byName.size > 0) return byName;
  const branch = await call.findDefaultBranch();
  if (branch === undefined) return undefined;
  if (typeof branch !== "string") return refusalsBy(() => branch);
  return refusalsBy((command) =>
    judgeRefChange({ ref: command.ref, deletes: isDeletion(command) }, branch, call.delivery),
  );
}

/** Passes a push on whole, or refuses it whole. */
export async function servePush(call: PushCall, target: string): Promise<void> {
  const { exchange, upstream } = call;
  const { request, response } = exchange;
  const chunks: Chunks = request[Symbol.asyncIterator]();
  // The server would judge what it had decoded, and the gate something else.
  const start = request.headers["content-encoding"] === undefined ? await readHead(chunks) : undefined;
  if (!start) {
    call.refuse(malformed("a push must be unsigned, uncompressed, and list its refs in at most 256 KiB"));
    return drain(chunks);
  }
  const { head, bytes } = start;
  if (head.commands.length === 0) {
    // Before a large push, git sends an empty one to see whether it is let in.
    await drain(chunks);
    return answer(response, 200, RESULT_HEADERS, "");
  }

  const refusals = await judgePush(call, head);
  if (!refusals) return drain(chunks);
  const [first] = refusals.values();
  if (first) {
    call.record(pushEvent(head, () => "refused"));
    exchange.refused(first.rule);
    await drain(chunks);
    const reasonFor = (command: PushCommand) =>
      `walledbox: ${refusals.get(command)?.reason ?? "another ref in this push was refused"}`;
    // A client that asked for no report would take any 200 for success.
    const status = head.capabilities.some((name) => name.startsWith("report-status")) ? 200 : 403;
    return answer(response, status, RESULT_HEADERS, rejectionReport(head, reasonFor));
  }

  const held = await upstream.submit(target, Readable.from(rejoined(bytes, chunks), { objectMode: false }));
  const accepted = held && parseReport(head, held.body);
  call.record(
    pushEvent(head, ({ ref }) => {
      if (accepted?.has(ref)) return accepted.get(ref) ? "done" : "failed";
      return held && held.reply.statusCode !== 200 ? "failed" : "unknown";
    }),
  );
  if (held) upstream.handOn(held);
}
