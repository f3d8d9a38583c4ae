// What a session asks of the box besides the agent. The box may answer anything, or never.
import { nodeInBox } from "../../box/container-spec.ts";
import { aroundPauses, within } from "../../box/control/timeouts.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import type { ExecSpec } from "../../engine/exec.ts";
import { type Baseline, listCommitsCommand, parseCommits } from "../commits.ts";

const ANSWER_WITHIN_MS = 20_000;
const MAX_TIPS = 5000;

/** The command's output, or undefined unless it succeeded in time and all of it was kept. */
async function ask(engine: Engine, box: string, spec: ExecSpec, input?: string): Promise<string | undefined> {
  const attempt = () => {
    const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
    return within(ANSWER_WITHIN_MS, engine.box(box).exec(spec, { input, signal }));
  };
  const answer = await aroundPauses(engine, box, attempt).catch(() => undefined);
  return answer?.exitCode === 0 && !answer.isCut ? answer.stdout : undefined;
}

/**
 * Ends what sessions left running, and resolves to whether all of it was seen to be gone. To end `only` one session,
 * it needs that session's wrapper: root in the box cannot read the variables of another user's process.
 */
export async function endSessionProcesses(engine: Engine, box: string, only?: { session: string; wrapper: string[] }) {
  const sweep = nodeInBox([`${PATHS.program}/sweep.js`]);
  const spec = only ? { ...sweep, command: [...only.wrapper, ...sweep.command, only.session] } : sweep;
  return (await ask(engine, box, spec)) !== undefined;
}

/** The newest commits that refs point at, or undefined if git could not say. */
export async function refTips(engine: Engine, box: string, folder: string = PATHS.workspace) {
  const output = await ask(engine, box, { command: ["git", "-C", folder, "rev-list", "--no-walk", "--all"] });
  return output === undefined ? undefined : (output.match(/^[0-9a-f]{40,64}$/gm) ?? []).slice(0, MAX_TIPS);
}

/** Oldest first, or undefined if the box could not say. */
export async function commitsSince(engine: Engine, box: string, baseline: Baseline) {
  const { command, input } = listCommitsCommand(baseline);
  const output = await ask(engine, box, { command }, input);
  return output === undefined ? undefined : parseCommits(output);
}
