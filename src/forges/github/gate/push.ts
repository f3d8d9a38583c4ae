import { Readable } from "node:stream";
import { answer } from "../../../gate/pass-reply.ts";
import type { Outcome, Push } from "../delivery-event.ts";
import {
  isDeletion,
  type PushCommand,
  type PushHead,
  parsePushHead,
  parseReport,
  rejectionReport,
} from "../receive-pack.ts";
import { judgeRefChange, judgeRefName } from "../ref-rules.ts";
import { malformed, type Refusal } from "../refusal.ts";
import { repositoryFacts } from "./lookups.ts";
import { refuse } from "./refusal.ts";
import type { RepositoryCall } from "./repository-call.ts";

const MAX_HEAD_BYTES = 256 * 1024;
const MAX_LISTED_REFS = 100;
const RESULT_HEADERS = { "content-type": "application/x-git-receive-pack-result" };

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
async function judgePush(call: RepositoryCall, { commands }: PushHead): Promise<Map<PushCommand, Refusal> | undefined> {
  const refusalsBy = (judge: (command: PushCommand) => Refusal | undefined) =>
    new Map(commands.flatMap((command) => [judge(command) ?? []].flat().map((refusal) => [command, refusal] as const)));
  const byName = refusalsBy(({ ref }) => judgeRefName(ref));
  if (byName.size > 0) return byName;
  const facts = await repositoryFacts(call);
  if (!facts) return undefined;
  if ("rule" in facts) return refusalsBy(() => facts);
  return refusalsBy((command) =>
    judgeRefChange({ ref: command.ref, deletes: isDeletion(command) }, facts.default_branch, call.policy.delivery),
  );
}

/** Passes a push on whole, or refuses it whole. */
export async function servePush(call: RepositoryCall, target: string): Promise<void> {
  const { exchange, upstream } = call;
  const { request, response } = exchange;
  const chunks: Chunks = request[Symbol.asyncIterator]();
  // GitHub would judge what it had decoded, and the gate something else.
  const start = request.headers["content-encoding"] === undefined ? await readHead(chunks) : undefined;
  if (!start) {
    refuse(exchange, malformed("a push must be unsigned, uncompressed, and list its refs in at most 256 KiB"));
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
