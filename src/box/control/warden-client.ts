import type { Engine } from "../../engine/client.ts";
import { readStdout } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { readLines, tryParseJson } from "../../lib/lines.ts";
import type { Method } from "../../lib/rpc.ts";
import { PATHS } from "../paths.ts";
import { deserializeFailure } from "../step-event.ts";
import {
  HELLO,
  MAX_CONTROL_LINE_BYTES,
  STATUS,
  type WardenReply,
  type WardenStatus,
  wardenReplySchema,
} from "../warden-protocol.ts";

/** The warden ended in the middle of a request, perhaps with its engine. */
export class WardenGone extends Failure {}

/** Calls a method and yields its replies. It has no network, so the way to it is an exec. */
export async function* askWarden<Request>(
  engine: Engine,
  box: string,
  { name: type }: Method<Request, unknown>,
  request: NoInfer<Request>,
  signal?: AbortSignal,
): AsyncGenerator<WardenReply> {
  const { warden } = engine.box(box);
  // The retries wait for a warden that has only just started.
  const command = ["socat", "-", `UNIX-CONNECT:${PATHS.wardenControl},retry=1000,interval=0.02`];
  const { connection } = await warden.startExec({ command });
  const abort = () => connection.destroy();
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    connection.write(`${JSON.stringify(type === HELLO.name ? { type, ...request } : { type, request })}\n`);
    for await (const line of readLines(readStdout(connection), MAX_CONTROL_LINE_BYTES)) {
      const reply = wardenReplySchema.safeParse(tryParseJson(line)).data;
      if (!reply)
        throw new Failure("The box's warden is another version of walledbox.", { next: "Run `walledbox start`." });
      if (reply.type === "end") return;
      if (reply.type === "failure") throw deserializeFailure(reply.failure);
      yield reply;
    }
  } finally {
    signal?.removeEventListener("abort", abort);
    connection.destroy();
  }
  throw new WardenGone("The warden exited before it answered.", {
    output: await warden.recentOutput(),
    next: "See `walledbox logs`. `walledbox start` brings it back.",
  });
}

export async function wardenStatus(engine: Engine, box: string, signal?: AbortSignal): Promise<WardenStatus> {
  for await (const reply of askWarden(engine, box, STATUS, undefined, signal))
    if (reply.type === "status") return reply;
  throw new Failure("The warden gave no status.");
}

/** Calls a method, and gives its result. */
export async function callWarden<Request, Result>(
  engine: Engine,
  box: string,
  method: Method<Request, Result>,
  request: NoInfer<Request>,
  signal?: AbortSignal,
): Promise<Result> {
  let value: unknown;
  for await (const reply of askWarden(engine, box, method, request, signal))
    if (reply.type === "result") value = reply.value;
  return method.result.parse(value);
}
