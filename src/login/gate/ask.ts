import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { readReply } from "../../gate/held-body.ts";
import type { UpstreamRequest } from "../../gate/route.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";

const ANSWER_WITHIN_MS = 30_000;
const MAX_REPLY_BYTES = 8 * 1024 ** 2;

export type Answer = { status: number; headers: IncomingHttpHeaders; json: unknown };
export type Ask = (request: UpstreamRequest) => Promise<Answer>;

/** Makes the calls with which a token is checked. Only JSON bodies are read. */
export function asker(send: (request: UpstreamRequest, signal: AbortSignal) => Promise<IncomingMessage>): Ask {
  return async (request) => {
    const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
    try {
      const reply = await send(request, signal);
      const isJson = reply.headers["content-type"]?.includes("json");
      const json = isJson ? tryParseJson((await readReply(reply, MAX_REPLY_BYTES)).toString()) : void reply.destroy();
      return { status: reply.statusCode ?? 0, headers: reply.headers, json };
    } catch (error) {
      const cause = signal.aborted ? `no answer came in ${ANSWER_WITHIN_MS / 1000} s` : errorMessage(error);
      throw notStored(
        `${request.origin.host} could not be reached (${cause})`,
        "Check the engine's network. Behind a company proxy, name the proxy and its CA under [network] in walls.toml. A server's own CA goes in extra_ca_files there.",
      );
    }
  };
}

/** A check that did not pass. */
export class FailedCheck extends Failure {
  readonly reason: string;

  constructor(reason: string, next: string) {
    super(`${reason}. Nothing was stored.`, { next });
    this.reason = reason;
  }
}

export const notStored = (reason: string, next: string) => new FailedCheck(reason, next);
