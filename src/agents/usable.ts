import { Failure } from "../lib/failure.ts";
import { shellWord } from "../lib/plain-text.ts";
import { type LoginStatus, providerStatus } from "../login/status.ts";
import { FORMAT_TITLES, loginCommand } from "../providers/provider.ts";
import { AGENTS } from "./index.ts";
import type { AgentId } from "./settings.ts";

const listedBy = (gate: LoginStatus) => gate.providers?.map(({ name }) => name) ?? [];

export function unlistedProvider(box: string, provider: string, listed: string[]): Failure {
  const command = `walledbox config set model.providers ${[...listed, provider].join(" ")} --box ${shellWord(box)}`;
  return new Failure(`The walls of "${box}" do not let it use the provider "${provider}".`, {
    next: `Allow it with \`${command}\`.`,
  });
}

/** What the owner must do before a provider with no working login can be used. */
export function adviseAccess(gate: LoginStatus | undefined, provider: string, box: string): string {
  if (!gate || gate.isNative || providerStatus(gate, provider)) return `Run \`${loginCommand(provider)}\`.`;
  const { message, next } = unlistedProvider(box, provider, listedBy(gate));
  return `${message} ${next}`;
}

/** Why an agent cannot work with a provider in this box, by what its gate says. A rejected key may work next time. */
export function findObstacle(
  { agent, provider }: { agent: AgentId; provider: string },
  gate: LoginStatus,
  box: string,
): Failure | undefined {
  if (gate.isNative) return undefined;
  const { name, formats, signIn } = AGENTS[agent];
  const status = providerStatus(gate, provider);
  const login = `\`${loginCommand(provider)}\``;
  if (!status) return unlistedProvider(box, provider, listedBy(gate));
  if (!status.login) {
    const to = gate.providers?.includes(status) ? `the provider "${provider}"` : "the model";
    return new Failure(`You are not logged in to ${to}.`, { next: `Run ${login}.` });
  }
  if (status.login.kind === "subscription" && !signIn) {
    return new Failure(`${name} needs an API key, and your login to "${provider}" is a subscription.`, {
      next: `Store an API key with ${login}, or choose another provider with --provider.`,
    });
  }
  if (formats.some((format) => status.formats.includes(format))) return undefined;
  const list = (each: typeof status.formats) => each.map((format) => FORMAT_TITLES[format]).join(" and ");
  return new Failure(`${name} speaks the ${list(formats)} API, and "${provider}" has only ${list(status.formats)}.`, {
    next: "Choose another provider with --provider, or another agent with --agent.",
  });
}
