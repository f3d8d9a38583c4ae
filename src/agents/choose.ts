import { Failure } from "../lib/failure.ts";
import { type LoginStatus, providerStatus } from "../login/status.ts";
import { providerBaseUrl } from "../providers/provider.ts";
import type { ModelRoute } from "./agent.ts";
import { AGENTS } from "./index.ts";
import { type AgentId, type AgentRequest, type AgentSettings, DEFAULT_MODEL } from "./settings.ts";

/** Who does a piece of work. */
export type AgentChoice = { agent: AgentId; provider: string; model: string };

/** The provider that a request comes to. */
export function chooseProvider(settings: AgentSettings, request: AgentRequest = {}): string {
  const agent = request.agent ?? settings.agent;
  return request.provider ?? settings.agents?.[agent]?.provider ?? AGENTS[agent].defaultProvider;
}

/** Completes a request from box.toml, and then from the agent's defaults. */
export function chooseAgent(settings: AgentSettings, request: AgentRequest = {}): AgentChoice {
  const agent = request.agent ?? settings.agent;
  const provider = chooseProvider(settings, request);
  const ofBox = agent === settings.agent && settings.model !== DEFAULT_MODEL ? settings.model : undefined;
  // A model's name holds only at the provider that it was set for.
  const configured =
    provider === chooseProvider(settings, { agent }) ? (ofBox ?? settings.agents?.[agent]?.model) : undefined;
  const { name, defaultModels } = AGENTS[agent];
  const model = request.model ?? configured ?? new Map(Object.entries(defaultModels)).get(provider);
  if (model) return { agent, provider, model };
  throw new Failure(`${name} has no default model at the provider "${provider}".`, {
    next: `Name one with --model, or with \`walledbox config set agents.${agent}.model NAME\`.`,
  });
}

/** How the chosen agent reaches its model, by what the gate says of the provider. */
export function routeTo({ agent, provider, model }: AgentChoice, gate: LoginStatus | undefined): ModelRoute {
  const { formats } = AGENTS[agent];
  const status = gate && providerStatus(gate, provider);
  const format = formats.find((each) => status?.formats.includes(each)) ?? formats[0];
  return { provider, model, format, baseUrl: providerBaseUrl(provider), login: status?.login?.kind };
}

/** The same agent and provider, with its cheaper model if it has one there. */
export function withSmallerModel(choice: AgentChoice): AgentChoice {
  const model = new Map(Object.entries(AGENTS[choice.agent].smallerModels ?? {})).get(choice.provider);
  return { ...choice, model: model ?? choice.model };
}
