import * as z from "zod";
import { shortened } from "../../lib/plain-text.ts";
import { readErrorReply } from "../../providers/gate/error-reply.ts";
import { withoutKey } from "../../providers/gate/reply-reader.ts";
import { modelRequest } from "../../providers/gate/upstream.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import type { ProviderLogin } from "../../providers/services/service.ts";
import type { ModelLogin } from "../protocol.ts";
import { type Ask, notStored } from "./ask.ts";

const PROBE = { model: "claude-haiku-4-5", messages: [{ role: "user", content: "." }] };

const countSchema = z.object({ input_tokens: z.number() });

/** Has the model count the tokens of one character, which costs nothing and needs a good credential. */
export async function checkModel(ask: Ask, credential: ProviderLogin): Promise<ModelLogin> {
  const { status, json } = await ask(
    modelRequest(DEFAULT_PROVIDER, credential, {
      format: "messages",
      path: "/messages/count_tokens",
      headers: { "anthropic-version": "2023-06-01", "content-type": "application/json" },
      body: Buffer.from(JSON.stringify(PROBE)),
    }),
  );
  const { kind } = credential;
  if (status === 200 && countSchema.safeParse(json).success) return { kind, warning: null };
  const { cause, ...error } = readErrorReply(status, json);
  const message = withoutKey(error.message, credential.token);
  const { host } = new URL(credential.url);
  const said = `${status} ${shortened(message, 300)}`.trim();
  if (cause === "workspace") {
    throw notStored(
      `${host} needs the id of a workspace that this key may use (${said})`,
      "Find the id under Settings, Workspaces in the Claude Console, and run `walledbox login model --workspace ID`.",
    );
  }
  // These come only after the credential has been accepted: the probe's model is retired, or the account has a limit.
  if ([400, 404].includes(status) && message.includes(PROBE.model)) return { kind, warning: null };
  if (message && (cause === "spending" || status === 429))
    return { kind, warning: `${host} recognises this credential, but answered: ${said}` };
  if (status === 401 || status === 403) {
    const next = "Check that you copied all of it and that it has not been revoked.";
    throw notStored(`${host} rejected this credential (${said})`, next);
  }
  const next = "Check the account in the Claude Console and model.url in walls.toml, or try again later.";
  throw notStored(`${host} did not confirm this credential (${said})`, next);
}
