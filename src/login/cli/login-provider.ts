import { note, say, sayJson } from "../../cli/output.ts";
import { Failure } from "../../lib/failure.ts";
import { otherProviders } from "../../policy/model.ts";
import type { Address } from "../../providers/services/service.ts";
import { describeCap } from "./describe-cap.ts";
import { storeProviderLogin } from "./login-job.ts";
import { loginRoute, preparePlace } from "./login-place.ts";
import { type LoginOptions, openLoginHost } from "./login-target.ts";
import { type ModelOptions, refuseMisplacedKey } from "./provider-options.ts";
import { readSecret } from "./secret-input.ts";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** `login model` for a provider other than Anthropic. */
export async function loginProvider(provider: string, address: Address, options: LoginOptions & ModelOptions) {
  const token = options.key === false ? "" : await readSecret("API key");
  refuseMisplacedKey(token, provider);
  const host = await openLoginHost(options);
  const place = await preparePlace(host, await loginRoute(host, options));
  const url = new URL(address.url);
  note(`Checking it with ${url.host}...`);
  const login = await storeProviderLogin(host.engine, place, { provider, ...address, token }).catch((error) => {
    if (!(error instanceof Failure) || !LOOPBACK.test(url.hostname)) throw error;
    const next = `The gate runs in a container, where ${url.hostname} is not your machine. Have the server listen on an address that containers can reach, and give that address.`;
    throw new Failure(error.message, { next });
  });
  if (options.json) return sayJson({ ...login, provider, ...address });
  if (login.warning) note(`Warning: ${login.warning}`);
  const { model } = place.walls;
  say(
    token
      ? `Logged in to "${provider}". The key goes only to ${address.url}, and no box can read it.`
      : `Stored ${address.url} as "${provider}", with no key.`,
  );
  if (!otherProviders(model).includes(provider))
    say(`A box may use it once its walls.toml has "${provider}" in model.providers.`);
  say(describeCap(model, login.kind));
}
