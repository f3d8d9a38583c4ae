import type { Engine } from "../../engine/client.ts";
import { standardOutputOf } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { jsonOf, linesOf } from "../../lib/lines.ts";
import { partName } from "../names.ts";
import { PATHS } from "../paths.ts";
import { failureOf } from "../step-event.ts";
import {
  MAX_CONTROL_LINE_BYTES,
  type WardenReply,
  type WardenRequest,
  type WardenStatus,
  wardenReplySchema,
} from "../warden-protocol.ts";

/** Sends the warden a request and yields its replies. It has no network, so the way to it is an exec. */
export async function* askWarden(
  engine: Engine,
  box: string,
  request: WardenRequest,
  signal?: AbortSignal,
): AsyncGenerator<WardenReply> {
  const warden = partName(box, "warden");
  // The retries wait for a warden that has only just started.
  const command = ["socat", "-", `UNIX-CONNECT:${PATHS.wardenControl},retry=1000,interval=0.02`];
  const { connection } = await engine.container(warden).startExec({ command });
  const abort = () => connection.destroy();
  signal?.addEventListener("abort", abort);
  try {
    connection.write(`${JSON.stringify(request)}\n`);
    for await (const line of linesOf(standardOutputOf(connection), MAX_CONTROL_LINE_BYTES)) {
      const reply = wardenReplySchema.safeParse(jsonOf(line)).data;
      if (!reply)
        throw new Failure("The box's warden is another version of walledbox.", { next: "Run `walledbox start`." });
      if (reply.type === "end") return;
      if (reply.type === "failure") throw failureOf(reply.failure);
      yield reply;
    }
  } finally {
    signal?.removeEventListener("abort", abort);
    connection.destroy();
  }
  throw new Failure("The warden ended before it had answered.", {
    output: await engine.container(warden).recentOutput(),
    next: "See `walledbox logs`. `walledbox start` brings it back.",
  });
}

export async function wardenStatus(engine: Engine, box: string): Promise<WardenStatus> {
  for await (const reply of askWarden(engine, box, { type: "status" })) if (reply.type === "status") return reply;
  throw new Failure("The warden gave no status.");
}

/** For a request that has no reply but its end. */
export async function tellWarden(
  engine: Engine,
  box: string,
  request: WardenRequest,
  signal?: AbortSignal,
): Promise<void> {
  for await (const _reply of askWarden(engine, box, request, signal));
}

/** For a request that is answered with one result. */
export async function wardenResult<T>(
  engine: Engine,
  box: string,
  request: WardenRequest,
  schema: { parse(value: unknown): T },
): Promise<T> {
  for await (const reply of askWarden(engine, box, request))
    if (reply.type === "result") return schema.parse(reply.value);
  throw new Failure("The warden gave no result.");
}
