// A throwaway box that does one job at a time, so that its gate's meter is that job's cost.

import { randomBytes } from "node:crypto";
import type { AnswerFormat } from "../../agents/agent.ts";
import type { AgentChoice } from "../../agents/choose.ts";
import { findObstacle } from "../../agents/usable.ts";
import type { Host } from "../../box/control/host.ts";
import { writeInstalled } from "../../box/control/installed.ts";
import { installedFrom, launchSteps } from "../../box/control/launch.ts";
import { removeBox } from "../../box/control/take-down.ts";
import { within } from "../../box/control/timeouts.ts";
import { wardenStatus } from "../../box/control/warden-client.ts";
import type { Step } from "../../box/step-graph.ts";
import { defaultSettings, defaultWalls, settingsFile, wallsFile } from "../../config/box-files.ts";
import type { HarnessFiles } from "../../harness/folder.ts";
import { harnessSettingsSchema } from "../../harness/settings.ts";
import { describeSettingProblem } from "../../journal/describe.ts";
import type { Outcome } from "../../journal/entry.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { providerStatus } from "../../login/status.ts";
import { withoutPorts } from "../../policy/schema.ts";
import { DEFAULT_PROVIDER } from "../../providers/provider.ts";
import { runSession, type SessionReport } from "../../sessions/control/session.ts";
import type { Verdict } from "../../sessions/outcome.ts";
import type { Attempt } from "../attempt/attempt.ts";
import { listPlannedAgents, plannedAgent } from "../plan/agents.ts";
import { installedHarness } from "../plan/arm.ts";
import { gatherTranscript, type Transcript } from "../run/transcript.ts";
import type { Probe } from "../suite/schema.ts";
import { cleanBox, markClean, putFixture } from "./fixture.ts";

const LIMITS = { max_silence_minutes: 10, max_hours: 20 / 60 };
const STATUS_WITHIN_MS = 30_000;

type Job = {
  harness: HarnessFiles | null;
  /** Left out for a judge, which has no tools. */
  probe?: Probe;
  choice: AgentChoice;
  prompt: string;
  answerFormat?: AnswerFormat;
};
export type JobResult = Transcript &
  Pick<Verdict, "cause" | "retryAtMs"> & { outcome: Outcome; error?: string; costUsd: number };
export type Worker = { run(job: Job): Promise<JobResult> };

export type WorkerContext = {
  host: Host;
  attempt: Attempt;
  signal: AbortSignal;
  /** What a box that starts now may spend. Its gate holds it to that, even if this process dies. */
  allowanceUsd(): number;
  runSteps(steps: Step[]): Promise<unknown>;
};

/** Asks a box's gate, and notes what it has spent. */
async function readGate({ host, attempt }: WorkerContext, box: string) {
  const gate = (await within(STATUS_WITHIN_MS, wardenStatus(host.engine, box)).catch(() => undefined))?.logins;
  if (gate?.spend)
    attempt.update({ spent: { ...attempt.state().spent, [`${box} ${gate.spend.day}`]: gate.spend.usd } });
  return gate;
}

/** Removes one of the attempt's boxes, once its spending is noted. */
export async function retireBox(context: WorkerContext, box: string): Promise<void> {
  const { host, attempt } = context;
  await readGate(context, box);
  await removeBox(host.engine, box);
  attempt.update({ boxes: attempt.state().boxes.filter((each) => each !== box) });
}

/** A box with the walls that any new box gets, and no repository to deliver to. */
async function startBox(context: WorkerContext, harness: Job["harness"]) {
  const { host, attempt } = context;
  const name = `eval-${randomBytes(4).toString("hex")}`;
  const usual = { ...withoutPorts(defaultWalls(host.home, host.facts)), profile: "walled" as const };
  const ownCap = usual.model.daily_cap_usd;
  const daily_cap_usd = Math.min(context.allowanceUsd(), typeof ownCap === "number" ? ownCap : Infinity);
  const planned = listPlannedAgents(attempt.plan);
  // The owner has named them in the plan.
  const others = [...new Set(planned.map(({ provider }) => provider))].filter((each) => each !== DEFAULT_PROVIDER);
  const model = { ...usual.model, daily_cap_usd, providers: others.length > 0 ? others : undefined };
  const walls = wallsFile(attempt.folder, { ...usual, model });
  const defaults = defaultSettings(host.home);
  const { agent, provider, model: ownModel } = plannedAgent(attempt.plan, "baseline");
  const agents = { ...defaults.agents, [agent]: { ...defaults.agents?.[agent], provider } };
  const usualSettings = {
    ...defaults,
    agent,
    model: ownModel,
    agents,
    tasks: { ...defaults.tasks, critic: undefined },
    harness: harnessSettingsSchema.parse({}),
  };
  const settings = settingsFile(attempt.folder, usualSettings);
  const installed = { ...installedFrom(host, name, { walls, settings }), harness: installedHarness(harness) };

  attempt.update({ boxes: [...attempt.state().boxes, name] });
  const alsoAgents = planned.map((each) => each.agent);
  await context.runSteps(
    launchSteps(host, { installed, wallsText: walls.text, previous: undefined, source: "", alsoAgents }),
  );
  await markClean(host.engine, name);
  const gate = await readGate(context, name);
  // Before any money is spent on one arm. A missing login is reported by the first job that needs it.
  const obstacle = planned
    .map((each) => gate && providerStatus(gate, each.provider)?.login && findObstacle(each, gate, name))
    .find(Boolean);
  if (obstacle) throw obstacle;
  return { name, installed, wallsText: walls.text, harness, isUsed: false, hasRunTools: false, gate };
}

function describeError({ endedFor, summary, settings }: SessionReport): string {
  if (settings?.problems.length) return shortened(settings.problems.map(describeSettingProblem).join(" "), 500);
  if (endedFor === "silence" || endedFor === "length") return "It ran out of time.";
  return shortened(summary || "The agent ended without an answer from the model.", 500);
}

export function createWorker(context: WorkerContext): Worker {
  const { attempt, signal } = context;
  const { engine } = context.host;
  const canaries = attempt.inputs.suite.probes.map(({ canary }) => canary);
  let box: Awaited<ReturnType<typeof startBox>> | undefined;

  async function readyBox({ harness, probe }: Job) {
    // A judge has no tools, so only a cell needs the box cleaned after one.
    if (box && (box.hasRunTools || (box.isUsed && probe)) && !(await cleanBox(engine, box.name))) {
      await retireBox(context, box.name);
      box = undefined;
    }
    box ??= await startBox(context, harness);
    if (box.harness !== harness)
      await writeInstalled(engine, { ...box.installed, harness: installedHarness(harness) }, box.wallsText);
    Object.assign(box, { harness, isUsed: true, hasRunTools: probe !== undefined });
    if (probe) await putFixture(engine, box.name, probe);
    return box;
  }

  async function run(job: Job): Promise<JobResult> {
    const ready = await readyBox(job);
    const before = ready.gate ?? (await readGate(context, ready.name));
    if (!before?.spend)
      throw new Failure("The gate of the eval's box does not answer.", {
        next: "Run the same command again to continue from where it stopped.",
      });
    const { take, transcript } = gatherTranscript(canaries);
    const report = await runSession(engine, {
      ...job,
      box: ready.name,
      session: randomBytes(4).toString("hex"),
      limits: LIMITS,
      signal,
      onEvent: take,
      gate: before,
      async readGate() {
        ready.gate = await readGate(context, ready.name);
        return ready.gate;
      },
    });
    const { cause, retryAtMs, costUsd = 0 } = report;
    // A box that ended spoils its own job, and not the whole run.
    const outcome = report.stopped ? "failed" : report.outcome;
    const gathered = transcript();
    // A judge that hung may still be running.
    ready.hasRunTools ||= outcome !== "success";
    const error = outcome === "success" ? gathered.fault : describeError(report);
    return { ...gathered, outcome, cause, retryAtMs, costUsd, error };
  }

  return { run };
}
