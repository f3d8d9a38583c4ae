import type { Exchange } from "../route.ts";
import { hasBody } from "./forward.ts";
import type { RequestTarget } from "./target.ts";
import { tripOf } from "./trip.ts";
import type { Visit } from "./visit.ts";

/** A visit as a route sees it. */
export function exchangeOf(visit: Visit, { host, target }: RequestTarget): Exchange {
  const { request, response } = visit;
  return {
    request,
    response,
    host: host.text,
    target,
    refused: (rule) => visit.noteRefusal(rule),
    async send(upstream) {
      const body = upstream.body === request && !hasBody(request) ? Buffer.alloc(0) : upstream.body;
      const reply = await visit.send(tripOf({ ...upstream, body }));
      if (!reply?.upgraded) return reply?.message;
      reply.upgraded.destroy();
      return visit.fail(new Error("the server switched protocols unasked"));
    },
  };
}
