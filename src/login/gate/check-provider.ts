import { shortened } from "../../lib/plain-text.ts";
import { readErrorReply } from "../../providers/gate/error-reply.ts";
import { FORMATS } from "../../providers/gate/formats/index.ts";
import { withoutKey } from "../../providers/gate/reply-reader.ts";
import { modelRequest } from "../../providers/gate/upstream.ts";
import { FORMAT_TITLES } from "../../providers/provider.ts";
import type { ProviderLogin } from "../../providers/services/service.ts";
import type { ModelLogin } from "../protocol.ts";
import { type Ask, notStored } from "./ask.ts";

/**
 * Sends an empty request for inference, which no model can run, and asks for the list of models. Neither costs
 * anything, and neither is enough alone: some servers read the body before the key, and some show anyone the list.
 */
export async function checkProvider(ask: Ask, provider: string, login: ProviderLogin): Promise<ModelLogin> {
  const format = login.formats.find((each) => each !== "messages") ?? "messages";
  const headers = {
    "content-type": "application/json",
    ...(format === "messages" && { "anthropic-version": "2023-06-01" }),
  };
  async function probe(path: string, body?: Buffer) {
    const { status, json } = await ask(modelRequest(provider, login, { format, path, headers, body }));
    const { cause, message } = readErrorReply(status, json);
    const said = `${status} ${shortened(withoutKey(message, login.token), 300)}`.trim();
    return { status, cause, said, isJson: json !== undefined };
  }
  const empty = await probe(FORMATS[format].path, Buffer.from("{}"));
  const list = await probe("/models");

  const { host } = new URL(login.url);
  // A key may be allowed to call models but not to list them.
  const isListRefused = list.status === 401 && !/scope|permission/i.test(list.said);
  const refusal = [401, 403].includes(empty.status) ? empty : isListRefused && list;
  if (refusal && login.token === "")
    throw notStored(`${host} needs a key (${refusal.said})`, "Run the command again without --no-key.");
  if (refusal) {
    const next = "Check that you copied all of it, that it has not been revoked, and that it is for this address.";
    throw notStored(`${host} rejected this credential (${refusal.said})`, next);
  }
  if (empty.cause === "spending" || empty.status === 429)
    return { kind: login.kind, warning: `${host} recognises this credential, but answered: ${empty.said}` };
  const isUnderstood = [400, 422].includes(empty.status) && empty.isJson;
  // Some local servers fail on an empty request. One that lacks the path does not speak this format.
  const isListed = list.status === 200 && list.isJson && ![404, 405].includes(empty.status);
  if (isUnderstood || isListed) return { kind: login.kind, warning: null };
  throw notStored(
    `${host} did not answer as the ${FORMAT_TITLES[format]} API does (${empty.said})`,
    "Check the address, which usually ends in /v1, and the format, or try again later.",
  );
}
