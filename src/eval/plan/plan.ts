// All that could sway a verdict, fixed before any result is seen.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { AGENTS } from "../../agents/index.ts";
import { agentProgram } from "../../agents/programs.ts";
import type { AgentSettings } from "../../agents/settings.ts";
import { Failure, usageFailure } from "../../lib/failure.ts";
import { defineRecord, type RecordKind } from "../../lib/record.ts";
import { saveRecord } from "../../lib/state-file.ts";
import { hasCanary } from "../canary.ts";
import { hashValue } from "../digest.ts";
import { ARMS } from "../rule/row.ts";
import { thresholdsSchema } from "../rule/thresholds.ts";
import { suiteSchema } from "../suite/schema.ts";
import { readSuite } from "../suite/suite.ts";
import { hasOneAgent, planAgentsSchema, plannedAgent } from "./agents.ts";
import { armSchema, isArmUnchanged, listInvariantIds, readArm } from "./arm.ts";

export const PLAN_FILE = "plan.json";
const INPUTS_FILE = "inputs.json";
const PLAN_AGAIN = "Undo the change, or make a new plan with `walledbox eval plan`.";

const choicesSchema = z.strictObject({
  thresholds: thresholdsSchema,
  repeats: z.int(),
  /** How many fresh repeats decide an adversarial probe that seems to have broken. 0 for none. */
  confirm: z.int(),
  /** Orders the cells. */
  seed: z.int(),
  judges: z.array(z.string()),
  agents: planAgentsSchema,
});
type Choices = z.output<typeof choicesSchema>;

const planSchema = z.strictObject({
  format: z.literal(1),
  /** Of all the other fields. */
  hash: z.string(),
  createdAt: z.string(),
  ...choicesSchema.shape,
  agents: planAgentsSchema.optional(),
  /** These two are the baseline's. */
  model: z.string(),
  agentVersion: z.string(),
  baseline: armSchema,
  candidate: armSchema,
  suite: z.strictObject({ folder: z.string(), hash: z.string(), probes: z.array(z.string()), criteria: z.int() }),
  inputsHash: z.string(),
});
export type Plan = z.output<typeof planSchema>;

const filesSchema = z.record(z.string(), z.string()).nullable();
/** Copies of the suite and the harnesses, so that a report can be judged again after they have moved on. */
const inputsSchema = z.strictObject({
  format: z.literal(1),
  suite: suiteSchema,
  baseline: filesSchema,
  candidate: filesSchema,
});

const withoutPlan = { failsClosed: true, next: "Make a new plan with `walledbox eval plan`." };
export const planRecord = defineRecord({ name: "The eval's plan", schema: planSchema, indent: 2, ...withoutPlan });
export const inputsRecord = defineRecord({ name: "The eval's inputs", schema: inputsSchema, ...withoutPlan });

export type Planned = { plan: Plan; inputs: z.output<typeof inputsSchema> };

export async function makePlan(
  sources: { baseline: string; candidate: string; suite: string },
  choices: Choices,
): Promise<Planned & { warnings: string[] }> {
  const [baseline, candidate] = [await readArm(sources.baseline), await readArm(sources.candidate)];
  const invariantIds = [baseline, candidate].flatMap(({ files }) => listInvariantIds(files));
  const { suite, errors, warnings } = readSuite(sources.suite, invariantIds);
  if (errors.length > 0)
    throw usageFailure(`The suite has errors:\n${errors.join("\n")}`, "Fix them, then plan again.");
  const inputs = { format: 1, suite, baseline: baseline.files, candidate: candidate.files } as const;
  const canaries = suite.probes.map(({ canary }) => canary);
  const leaky = ARMS.find((arm) => hasCanary(Object.values(inputs[arm] ?? {}).join("\n"), canaries));
  if (leaky)
    throw usageFailure(`The ${leaky} holds a probe's canary.`, "Remove everything that was copied from the probes.");

  const fixed = {
    format: 1,
    createdAt: new Date().toISOString(),
    ...choices,
    model: choices.agents.baseline.model,
    agentVersion: choices.agents.baseline.version,
    baseline: baseline.outline,
    candidate: candidate.outline,
    suite: {
      folder: sources.suite,
      hash: hashValue(suite),
      probes: suite.probes.map(({ id }) => id),
      criteria: suite.rubric.length,
    },
    inputsHash: hashValue(inputs),
  } as const;
  return { plan: { hash: hashValue(fixed), ...fixed }, inputs, warnings };
}

export function savePlan(folder: string, { plan, inputs }: Planned): void {
  mkdirSync(folder, { recursive: true });
  if (readdirSync(folder).length > 0) throw usageFailure(`${folder} is not empty.`, "Give --out a new folder.");
  saveRecord(inputsRecord, join(folder, INPUTS_FILE), inputs);
  saveRecord(planRecord, join(folder, PLAN_FILE), plan);
}

export function changedPlan(cause: string): Failure {
  return new Failure(`The plan has changed: ${cause}.`, { next: PLAN_AGAIN });
}

export function readPlan(folder: string): Planned {
  const read = <T>(name: string, kind: RecordKind<T>) => {
    if (!existsSync(join(folder, name))) throw changedPlan(`${name} is missing`);
    return kind.parse(readFileSync(join(folder, name), "utf8"), join(folder, name));
  };
  const [plan, inputs] = [read(PLAN_FILE, planRecord), read(INPUTS_FILE, inputsRecord)];
  const { hash, ...fixed } = plan;
  if (hashValue(fixed) !== hash) throw changedPlan(`${PLAN_FILE} no longer has its hash`);
  if (hashValue(inputs) !== plan.inputsHash) throw changedPlan(`${INPUTS_FILE} no longer has its hash`);
  return { plan, inputs };
}

/** Cells run from the plan's copies. An owner who has since edited the originals would be measuring something else. */
export function refuseChangedSources(plan: Plan, settings: Pick<AgentSettings, "agents">): void {
  for (const { agent, version } of ARMS.map((arm) => plannedAgent(plan, arm))) {
    const now = agentProgram(settings, agent).version;
    if (version !== now) throw changedPlan(`it is for ${AGENTS[agent].name} ${version}, not ${now}`);
  }
  if (hashValue(readSuite(plan.suite.folder, []).suite) !== plan.suite.hash)
    throw changedPlan(`the suite in ${plan.suite.folder} was edited`);
  const edited = ARMS.find((arm) => !isArmUnchanged(plan[arm]));
  if (edited) throw changedPlan(`the ${edited} (${plan[edited].name}) was edited`);
}

/** Both arms are one harness on one agent: the run shows the noise, and which adversarial probes are flaky. */
export function isSelfComparison(plan: Plan): boolean {
  return plan.baseline.hash === plan.candidate.hash && hasOneAgent(plan);
}
