import { AGENTS } from "../../agents/index.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { BOX_ENVIRONMENT, inProjectEnvironment } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { type Step, type StepContext, StepWarning } from "../../box/step-graph.ts";
import type { Project } from "../../config/project-settings.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { adviseOn, describeFailed, type FailedCommand, SETUP_ENDED } from "../protocol.ts";
import script from "./commands.sh?raw";
import { followCommand, MAY_BE_A_SERVER } from "./progress.ts";

export const COMMANDS_STEP = "commands";
export const CREATED_MARKS = "/var/lib/walledbox/created";
const STARTED_MARKS = "/run/walledbox-started";
const NOTES = Object.values(AGENTS).map(({ notesFolder }) => `${notesFolder}/walledbox-setup.md`);

export const hasCommands = (project: Project | undefined) =>
  project !== undefined && project.on_create.length + project.on_start.length > 0;

const logPath = (line: string) => `/var/log/walledbox-setup/${shortHash(line)}.log`;

/** The command's output stays in its log, since a package's words must not pass for the owner's instructions. */
const noteForAgent = (failed: FailedCommand) =>
  [
    `${describeFailed(failed)} It ran in ${PATHS.workspace}, and its output is in ${logPath(failed.line)}.`,
    "Any later set-up commands did not run, so dependencies may be missing, in a task's worktree too.",
    "The owner has been told. Install what your work needs yourself, if you can.",
  ].join(" ");

/** Runs those of the project's commands that have not succeeded yet, up to the first that fails. */
export function commandsStep(engine: Engine, { name, project }: Installed, needs: string[]): Step {
  const box = engine.box(name);
  const env = { ...BOX_ENVIRONMENT, DEBIAN_FRONTEND: "noninteractive" };
  const call = (context: StepContext, ...args: string[]) =>
    box.exec({ command: inProjectEnvironment(["sh", "-euc", script, "walledbox", ...args]), env }, context);

  async function findFailed(context: StepContext) {
    const commands = [
      ...project.on_create.map((line) => ({ line, marks: CREATED_MARKS, hint: undefined })),
      ...project.on_start.map((line) => ({ line, marks: STARTED_MARKS, hint: MAY_BE_A_SERVER })),
    ];
    for (const { line, marks, hint } of commands) {
      const progress = followCommand(line, context.onOutput, hint);
      const args = [`${marks}/${shortHash(line)}`, logPath(line), PATHS.workspace, line];
      const ran = await call({ ...context, onOutput: progress.onOutput }, "run_once", ...args).finally(progress.stop);
      if (ran.exitCode !== 0)
        return { line, exitCode: ran.exitCode, output: `${ran.stdout}${ran.stderr}`.slice(-4000) };
    }
    return undefined;
  }

  const run: Step["run"] = async (context) => {
    const before = await box.state();
    const failed = await findFailed(context);
    const after = await box.state();
    // A command that ended with the box has not failed.
    if (!after?.isRunning || after.startedAt !== before?.startedAt) throw new Failure("The box stopped meanwhile.");
    await call(context, "leave_note", failed ? noteForAgent(failed) : "", ...NOTES);
    await callWarden(engine, name, SETUP_ENDED, { failed }, context.signal);
    if (failed) throw new StepWarning(describeFailed(failed), { output: failed.output, next: adviseOn(failed, name) });
    return undefined;
  };
  return { id: COMMANDS_STEP, title: "Run the project's commands", needs, run };
}
