import { isObject } from "../../lib/is-object.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { orElse } from "../../lib/or-else.ts";
import { shortened } from "../../lib/plain-text.ts";
import type { CostInputs } from "./cost.ts";
import type { Findings, Format } from "./formats/format.ts";
import { findMiscasedKey } from "./formats/miscased-key.ts";
import { objectsIn } from "./formats/objects-in.ts";
import { firstSet } from "./formats/openai-common.ts";

/** `body` is what is sent on. */
export type ModelRequest = Pick<Findings, "unmetered" | "outsideReach"> & { inputs: CostInputs; body: Buffer };

/**
 * Gateways such as LiteLLM and OpenRouter read these in every format. They can send the request, with the gateway's
 * own key, to another address, or have a model answer other than the one that the gate priced.
 */
const REROUTING_KEYS = [
  "api_base",
  "base_url",
  "user_config",
  "extra_body",
  "models",
  "model_list",
  "preset",
  "context_window_fallbacks",
  "content_policy_fallbacks",
];
const REROUTING_MODEL = /https?:\/\/|@preset\//i;
/** Models that search the web unasked. */
const SEARCHING_MODEL = /:online\b|-search-(preview|api)|deep-research|(^|\/)(sonar|compound)\b/i;

/** A gateway reads the same settings in a fallback and in a tool. A fallback can also be a bare name. */
function findRerouting(json: Record<string, unknown>): string | undefined {
  for (const settings of objectsIn(json, ["fallbacks", "tools"])) {
    const key = firstSet(settings, REROUTING_KEYS);
    if (key) return key;
    const models = [settings.model, settings.fallbacks].flat();
    if (models.some((name) => typeof name === "string" && REROUTING_MODEL.test(name)))
      return "an address or a preset as its model";
  }
  return undefined;
}

/** Reads a request in its format, and adds what holds in all of them. */
export function readModelRequest(format: Format, body: Buffer): ModelRequest | undefined {
  const json = tryParseJson(body.toString());
  if (!isObject(json)) return undefined;
  const request = format.readRequest(json);
  // The provider gets the JSON that was judged, so a key that is given twice cannot mean something else to it.
  const sent = request && orElse(() => Buffer.from(JSON.stringify({ ...json, ...request.overrides })), undefined);
  if (!sent) return undefined;
  const inputs = { ...request.inputs, bodyBytes: sent.length };
  const search = SEARCHING_MODEL.test(inputs.model) ? "a model that searches" : firstSet(json, ["plugins"]);
  const miscased = findMiscasedKey(json);
  return {
    body: sent,
    inputs: search ? { ...inputs, hasServerTools: true, isAllText: false, searches: 1 } : inputs,
    unmetered:
      request.unmetered ?? findRerouting(json) ?? (miscased && `a key written as "${shortened(miscased, 40)}"`),
    outsideReach: () => search ?? request.outsideReach(),
  };
}
