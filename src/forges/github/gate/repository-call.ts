import type { HoldBody } from "../../../gate/held-body.ts";
import type { Exchange } from "../../../gate/route.ts";
import type { Change, Push } from "../../delivery-event.ts";
import { malformed } from "../../refusal.ts";
import type { Policy } from "../write.ts";
import { refuse } from "./refusal.ts";
import type { Upstream } from "./upstream.ts";

const MAX_JSON_BYTES = 1024 ** 2;

/** One request about the box's own repository, with all that is needed to carry it out. */
export type RepositoryCall = {
  exchange: Exchange;
  upstream: Upstream;
  policy: Policy;
  holdBody: HoldBody;
  record(event: Push | Change): void;
};

/** The request's body, or undefined once the box has had its answer. */
export async function jsonBody({ exchange, holdBody }: Pick<RepositoryCall, "exchange" | "holdBody">) {
  const body = await holdBody(exchange, MAX_JSON_BYTES);
  if (body === "too-large") refuse(exchange, malformed("the request is larger than 1 MiB"));
  if (body === "busy") refuse(exchange, malformed("too many large requests are under way; try again"));
  return typeof body === "string" ? undefined : body;
}
