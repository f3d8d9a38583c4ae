// Who works in each arm of a plan, and who judges.
import * as z from "zod";
import { type AgentChoice, chooseAgent, withSmallerModel } from "../../agents/choose.ts";
import type { AgentEntry } from "../../agents/entry.ts";
import { agentProgram, describeProgram } from "../../agents/programs.ts";
import { type AgentRequest, type AgentSettings, agentIdSchema, DEFAULT_AGENT } from "../../agents/settings.ts";
import { DEFAULT_PROVIDER, providerNameSchema } from "../../providers/provider.ts";
import { ARMS, type Arm } from "../rule/row.ts";

const agentSchema = z.strictObject({
  agent: agentIdSchema,
  provider: providerNameSchema,
  model: z.string(),
  version: z.string(),
});
type PlannedAgent = z.output<typeof agentSchema>;

/** A judge's model is its own, and `judge.model` only the default. */
export const planAgentsSchema = z.strictObject({ baseline: agentSchema, candidate: agentSchema, judge: agentSchema });
type PlanAgents = z.output<typeof planAgentsSchema>;

/** A plan from before there were several agents has no `agents`, and must keep its hash. */
type WithAgents = { agents?: PlanAgents; model: string; agentVersion: string };

export function plannedAgent({ agents, model, agentVersion }: WithAgents, part: Arm | "judge"): PlannedAgent {
  return agents?.[part] ?? { agent: DEFAULT_AGENT, provider: DEFAULT_PROVIDER, model, version: agentVersion };
}

export const listPlannedAgents = (plan: WithAgents) =>
  [...ARMS, "judge" as const].map((part) => plannedAgent(plan, part));

export function describePlannedAgent({ agent, provider, model, version }: PlannedAgent): string {
  return `${model} at ${provider}, in ${describeProgram({ agent, version, folder: "" })}`;
}

export const hasOneAgent = (plan: WithAgents) =>
  describePlannedAgent(plannedAgent(plan, "baseline")) === describePlannedAgent(plannedAgent(plan, "candidate"));

type Wanted = { both: AgentRequest; baseline?: AgentEntry; candidate?: AgentEntry; judge?: AgentRequest["agent"] };

/** `judgeModel` is the first that the owner has named, which a provider with no default model needs. */
export function chooseAgents(settings: AgentSettings, wanted: Wanted, judgeModel?: string): PlanAgents {
  const pinned = (choice: AgentChoice) => ({ ...choice, version: agentProgram(settings, choice.agent).version });
  const inArm = (entry?: AgentEntry) =>
    chooseAgent(
      settings,
      entry ? { ...entry, provider: wanted.both.provider, model: entry.model ?? wanted.both.model } : wanted.both,
    );
  const [baseline, candidate] = [inArm(wanted.baseline), inArm(wanted.candidate)];
  const judge =
    [baseline, candidate].find(({ agent }) => agent === (wanted.judge ?? baseline.agent)) ??
    chooseAgent(settings, { agent: wanted.judge, model: judgeModel });
  return { baseline: pinned(baseline), candidate: pinned(candidate), judge: pinned(withSmallerModel(judge)) };
}
