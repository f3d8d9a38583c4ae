import { commandFor, openBox } from "../../box/cli/open-box.ts";
import { runSteps } from "../../box/cli/run-steps.ts";
import type { Host } from "../../box/control/host.ts";
import { prepareSteps } from "../../box/control/program-steps.ts";
import { downloadEnvironment } from "../../box/outbound.ts";
import { interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { editSettings } from "../../config/cli/edit-settings.ts";
import { requireInstalled } from "../../config/cli/installed-files.ts";
import { playDemo } from "../../demo/cli/play.ts";
import { describeCheck } from "../../demo/cli/verdict.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { Failure } from "../../lib/failure.ts";
import { findLatestVersion } from "../download.ts";
import { AGENTS } from "../index.ts";
import { type AgentProgram, agentProgram, describeProgram } from "../programs.ts";
import type { AgentRelease } from "./options.ts";

/** Throws unless that version gets through a scripted session. */
async function tryOut(host: Host, program: AgentProgram, old: AgentProgram): Promise<void> {
  note(`Trying ${describeProgram(program)} on a scripted session, in a box of its own...`);
  const transcript: string[] = [];
  const checks = await playDemo(host, program, (text) => transcript.push(text));
  if (checks.every(({ passed }) => passed)) return;
  throw new Failure(`${describeProgram(program)} failed its trial session, so the box keeps ${old.version}.`, {
    output: [...transcript, ...checks.map(describeCheck)].join("\n"),
    next: "Name another version, or wait for a walledbox that supports this one.",
  });
}

/** Moves one box to another version of an agent. A session that is running finishes with the old one. */
export async function upgradeAgent({ agent, version: named }: AgentRelease, options: BoxOptions): Promise<void> {
  const { engine, home, box } = await openBox(options);
  refuseWhileKilled(home);
  const installed = await requireInstalled(engine, box.name);
  const old = agentProgram(installed, agent);
  const download = { env: downloadEnvironment(installed, home.cache), signal: interruption() };
  const version = named ?? (await findLatestVersion(AGENTS[agent], download));
  // A registry's mirror can be behind, and only the owner's word moves a box back.
  const changed = named ? version !== old.version : version.localeCompare(old.version, "en", { numeric: true }) > 0;
  const program = changed ? agentProgram({ agents: { [agent]: { version } } }, agent) : old;

  const host = { engine, home, facts: await engine.facts(), mayInstall: false };
  await runSteps(prepareSteps(host, [], { agents: [program], outbound: installed, withoutGh: true }));
  if (changed) {
    await tryOut(host, program, old);
    await editSettings({ ...options, box: box.name }, (settings) => ({
      ...settings,
      agents: { ...settings.agents, [agent]: { ...settings.agents?.[agent], version } },
    }));
  }
  if (options.json) return sayJson({ name: box.name, agent, from: old.version, version: program.version, changed });
  if (!changed) return say(`The box "${box.name}" already has ${describeProgram(old)}.`);
  say(`The box "${box.name}" uses ${describeProgram(program)} from its next session.`);
  say(`To go back, run ${commandFor(box.name, `upgrade --agent ${agent}@${old.version}`)}.`);
}
