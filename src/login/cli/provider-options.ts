import { Failure, usageFailure } from "../../lib/failure.ts";
import { DEFAULT_PROVIDER, providerNameSchema } from "../../providers/provider.ts";
import { anthropic } from "../../providers/services/anthropic.ts";
import { custom } from "../../providers/services/custom.ts";
import { findService } from "../../providers/services/index.ts";
import type { Address, AddressOptions } from "../../providers/services/service.ts";
import { isSubscriptionToken } from "./login-job.ts";

/** `key` is false with --no-key. */
export type ModelOptions = AddressOptions & {
  provider?: string;
  key?: boolean;
  subscription?: boolean;
  workspace?: string;
};

/** The value is not repeated, since a key is easily pasted here by mistake. */
export function checkedProviderName(name = DEFAULT_PROVIDER): string {
  if (providerNameSchema.safeParse(name).success) return name;
  throw usageFailure(
    "--provider takes a name of up to 32 lower-case letters, digits and hyphens, which begins with a letter.",
    "Use anthropic, openai, bedrock, foundry, or a name of your own.",
  );
}

/** Which provider `login model` is about. Anthropic has no `address`, since walls.toml gives that. */
export function readProviderOptions(options: ModelOptions): { provider: string; address?: Address } {
  const provider = checkedProviderName(options.provider);
  const service = findService(provider);
  const given = [
    ...(["url", "format", "region", "resource"] as const).filter(
      (name) => options[name] !== undefined && !service.options.includes(name),
    ),
    ...(["subscription", "workspace"] as const).filter((name) => options[name] && provider !== DEFAULT_PROVIDER),
    ...(options.key === false && service !== custom ? ["no-key"] : []),
  ];
  if (given.length > 0) {
    const next = "Leave it out, or name another provider. For another address, give --provider a name of your own.";
    throw usageFailure(`--${given[0]} cannot be used with the provider "${provider}".`, next);
  }
  if (provider === DEFAULT_PROVIDER) return { provider };
  const address = service.address(options);
  const { protocol, hostname } = new URL(address.url);
  if (protocol === "http:" && hostname !== "127.0.0.1" && options.key !== false) {
    const next = "Use an https:// address, or add --no-key if the server needs no key.";
    throw usageFailure("A key is never sent over plain HTTP.", next);
  }
  return { provider, address };
}

/** Throws if a key shows by its form that it must not go to this provider. */
export function refuseMisplacedKey(key: string, provider: string): void {
  const refuse = (cause: string, next: string) => {
    throw new Failure(`${cause} It was not sent anywhere.`, { next });
  };
  if (/^(github_pat|gh[a-z])_/.test(key)) refuse("That is a GitHub token.", "Use `walledbox login github` for it.");
  if (/^sk-(ant-(admin|ort)|admin-)/.test(key))
    refuse("That credential can do more than call the model.", "Use an ordinary API key.");
  if (provider === DEFAULT_PROVIDER) return;
  if (isSubscriptionToken(key))
    refuse("That is the token of a Claude subscription, which is only for Anthropic.", "Use this provider's API key.");
  // A gateway of the owner's may pass an Anthropic key through.
  if (key.startsWith("sk-ant-") && findService(provider) !== custom)
    refuse("That is an Anthropic key.", "Use `walledbox login model`, with no --provider, for it.");
}

/** Throws if another provider's key is about to go to Anthropic. A `model.url` of the owner's may take such a key. */
export function refuseForeignKey(key: string, modelUrl: string): void {
  const isForeign = /^(sk-(proj|svcacct|or-v1)-|ABSK|bedrock-api-key-)/.test(key);
  if (isForeign && new URL(modelUrl).origin === anthropic.address({}).url)
    throw new Failure("That is another provider's key. It was not sent anywhere.", {
      next: "Name its provider with --provider.",
    });
}
