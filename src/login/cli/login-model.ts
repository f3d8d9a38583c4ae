import { SIGN_IN_AGENT as agent } from "../../agents/index.ts";
import { canAsk } from "../../cli/ask.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import type { Engine } from "../../engine/client.ts";
import { usageFailure } from "../../lib/failure.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { openInBrowser } from "./browser.ts";
import { describeCap } from "./describe-cap.ts";
import { isSubscriptionToken, type LoginPlace, storeModelLogin } from "./login-job.ts";
import { loginRoute, preparePlace } from "./login-place.ts";
import { loginProvider } from "./login-provider.ts";
import { type LoginOptions, openLoginHost } from "./login-target.ts";
import { type ModelOptions, readProviderOptions, refuseForeignKey, refuseMisplacedKey } from "./provider-options.ts";
import { readSecret } from "./secret-input.ts";
import { signIn } from "./sign-in.ts";

const SUBSCRIPTION_CAUTION =
  "Caution: Anthropic's terms are reported to forbid third parties from storing or relaying Claude.ai credentials, and walledbox does both with a subscription's token. Read the terms first. An API key avoids the question.";

async function readKey(): Promise<string> {
  if (canAsk()) note("Make an API key in the Claude Console. For another provider, add --provider NAME.");
  const key = await readSecret("API key");
  refuseMisplacedKey(key, DEFAULT_PROVIDER);
  return key;
}

function subscriptionToken(engine: Engine, place: LoginPlace): Promise<string> {
  return signIn(engine, place, (url) => {
    note(`\nSign in at this address, which ${agent.name} gave:\n\n  ${url}\n`);
    openInBrowser(url);
    return readSecret("code from that page");
  });
}

export async function loginModel(options: LoginOptions & ModelOptions): Promise<void> {
  const { provider, address } = readProviderOptions(options);
  if (address) return loginProvider(provider, address, options);
  // The value is not repeated, since a key is easily pasted here by mistake.
  if (options.workspace !== undefined && !/^wrkspc_\w+$/.test(options.workspace)) {
    const next = "Find it under Settings, Workspaces in the Claude Console.";
    throw usageFailure('--workspace takes the id of a workspace, which begins with "wrkspc_".', next);
  }
  if (options.subscription && !canAsk()) {
    const next = "Run it in a terminal, or pipe the token from `claude setup-token` to `walledbox login model`.";
    throw usageFailure("Signing in to a subscription needs a terminal.", next);
  }
  const key = options.subscription ? undefined : await readKey();
  if (key === undefined || isSubscriptionToken(key)) note(SUBSCRIPTION_CAUTION);
  const host = await openLoginHost(options);
  const place = await preparePlace(host, await loginRoute(host, options), { signsIn: key === undefined });
  const token = key ?? (await subscriptionToken(host.engine, place));
  refuseForeignKey(token, place.walls.model.url);
  note(`Checking it with ${new URL(place.walls.model.url).host}...`);
  const login = await storeModelLogin(host.engine, place, token, options.workspace);
  if (options.json) return sayJson(login);
  if (login.warning) note(`Warning: ${login.warning}`);
  const kind = login.kind === "api-key" ? "an API key" : "a subscription";
  say(`Logged in with ${kind}. Every box on ${host.cluster?.address ?? "this engine"} uses it, and none can read it.`);
  say(describeCap(place.walls.model, login.kind));
}
