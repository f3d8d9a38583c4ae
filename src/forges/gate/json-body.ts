import type { HoldBody } from "../../gate/held-body.ts";
import type { Exchange } from "../../gate/route.ts";
import { malformed, type Refusal } from "../refusal.ts";

const MAX_BYTES = 1024 ** 2;

/** The request's body, or undefined once the box has had its answer. */
export async function holdJsonBody(
  { exchange, holdBody }: { exchange: Exchange; holdBody: HoldBody },
  refuse: (exchange: Exchange, refusal: Refusal) => void,
): Promise<Buffer | undefined> {
  const body = await holdBody(exchange, MAX_BYTES);
  if (body === "too-large") refuse(exchange, malformed("the request is larger than 1 MiB"));
  if (body === "busy") refuse(exchange, malformed("too many large requests are under way; try again"));
  return typeof body === "string" ? undefined : body;
}
