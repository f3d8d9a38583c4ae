import type { Exchange } from "../route.ts";
import type { BoxRequest } from "./box-request.ts";
import { hasBody } from "./forward.ts";
import { prepareOutbound } from "./outbound.ts";
import type { RequestTarget } from "./target.ts";

/** A request as a route sees it. */
export function makeExchange(incoming: BoxRequest, { host, target }: RequestTarget): Exchange {
  const { request, response } = incoming;
  return {
    request,
    response,
    host: host.text,
    target,
    refused: (rule) => incoming.noteRefusal(rule),
    async send(upstream) {
      const body = upstream.body === request && !hasBody(request) ? Buffer.alloc(0) : upstream.body;
      const reply = await incoming.send(prepareOutbound({ ...upstream, body }));
      if (!reply?.upgraded) return reply?.message;
      reply.upgraded.destroy();
      return incoming.fail(new Error("the server switched protocols unasked"));
    },
  };
}
