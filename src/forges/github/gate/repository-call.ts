import type { HoldBody } from "../../../gate/held-body.ts";
import type { Exchange } from "../../../gate/route.ts";
import type { Change, Push } from "../../delivery-event.ts";
import type { Policy } from "../write.ts";
import type { Upstream } from "./upstream.ts";

/** One request about the box's own repository, with all that is needed to carry it out. */
export type RepositoryCall = {
  exchange: Exchange;
  upstream: Upstream;
  policy: Policy;
  holdBody: HoldBody;
  record(event: Push | Change): void;
};
