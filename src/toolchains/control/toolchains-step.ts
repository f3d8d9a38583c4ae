import { createReadStream } from "node:fs";
import { bash } from "../../box/command-output.ts";
import { askBox } from "../../box/control/ask-box.ts";
import { failIfEngineStops } from "../../box/control/engine-stopped.ts";
import type { Host } from "../../box/control/host.ts";
import { BOX_ENVIRONMENT, inProjectEnvironment } from "../../box/environment.ts";
import { downloadEnvironment } from "../../box/outbound.ts";
import { PATHS } from "../../box/paths.ts";
import { describeFailure } from "../../box/step-event.ts";
import { type Step, type StepContext, StepWarning } from "../../box/step-graph.ts";
import type { Input } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { foldersToSurvey } from "../../setup/guess.ts";
import { fetchMise, MISE_VERSION } from "../mise.ts";
import { findNpmPackage, formatToolchain, planToolchains, type Toolchain } from "../plan.ts";
import { survey } from "../survey.ts";
import script from "./toolchains.sh?raw";

/** A box that does not answer must not hold up a change to its walls for long. */
const ANSWER_WITHIN_MS = 45_000;
const KEPT_OUTPUT = 1000;

const toolchainId = (toolchain: Toolchain) => shortHash(formatToolchain(toolchain));
const scriptCommand = (...args: string[]) => bash(script, PATHS.toolchains, MISE_VERSION, ...args);
const describe = (toolchain: Toolchain) => `${formatToolchain(toolchain)} (${toolchain.from})`;

/** Installs the toolchains that box.toml and the project ask for. The box is usable without them, so it only warns. */
export function toolchainsStep({ engine, home, facts }: Host, installed: Installed, needs: string[]): Step {
  const { name, project, toolchains: settings } = installed;
  const box = engine.box(name);
  const next = `The box is usable, with the versions that it had of its own. \`walledbox net --box ${shellWord(name)}\` shows any download that the walls refused. Correct the version or the walls, then run \`walledbox start --box ${shellWord(name)}\`.`;

  async function ask(command: string[], env = {}): Promise<string> {
    const answer = await askBox(box, { command, env: { ...BOX_ENVIRONMENT, ...env } }, ANSWER_WITHIN_MS);
    if (answer?.exitCode === 0) return answer.stdout;
    throw new StepWarning("The box's toolchains could not be looked at or changed.", {
      output: answer?.stderr.slice(-KEPT_OUTPUT),
      next: `\`walledbox doctor --box ${shellWord(name)}\` looks for the cause.`,
    });
  }

  async function work(context: StepContext, args: string[], input?: Input): Promise<void> {
    const spec = { command: inProjectEnvironment(scriptCommand(...args)), env: BOX_ENVIRONMENT };
    const { exitCode, stderr } = await box.exec(spec, { ...context, input });
    if (exitCode !== 0) throw new Failure(stderr.trim().slice(-KEPT_OUTPUT) || `It ended with code ${exitCode}.`);
  }

  async function addMise(context: StepContext): Promise<void> {
    context.onOutput(`Fetching mise ${MISE_VERSION}\n`);
    const env = downloadEnvironment(installed, home.cache);
    const tarball = await context.overNetwork(() => fetchMise(home.cache, facts.architecture, { ...context, env }));
    await work(context, ["add_mise"], createReadStream(tarball));
  }

  const run: Step["run"] = async (context) => {
    const folders = settings.from_project ? foldersToSurvey(project.folder ?? "") : [];
    let isAnyActive = true;
    const found = await survey(PATHS.workspace, folders, async (command) => {
      const both = scriptCommand("tell_if_unused", ...command);
      const output = await ask(inProjectEnvironment(both), { WALLEDBOX_WITHOUT_TOOLCHAINS: "1" });
      isAnyActive = !output.startsWith("unused\n");
      return output;
    });
    const { toolchains, problems } = planToolchains(settings.tools, found);
    // A package manager is installed with the project's Node, and then comes before that Node's own npm.
    const ordered = [...toolchains.filter((each) => !findNpmPackage(each)), ...toolchains.filter(findNpmPackage)];
    const ids = ordered.map(toolchainId);
    const activate = () => ask(scriptCommand("activate", ...ids));
    const ready = ids.length > 0 ? (await ask(scriptCommand("list_ready", ...ids))).split("\n") : [];
    if (ids.length > 0 || isAnyActive) await activate();

    let mise = ready.includes("mise") ? Promise.resolve() : undefined;
    const outputs: string[] = [];
    for (const toolchain of ordered.filter((each) => !ready.includes(toolchainId(each)))) {
      const npmPackage = findNpmPackage(toolchain);
      try {
        if (!npmPackage) {
          mise ??= addMise(context);
          await mise;
        }
        await work(context, [
          npmPackage ? "with_npm" : "with_mise",
          toolchainId(toolchain),
          npmPackage ?? formatToolchain(toolchain),
        ]);
        await activate();
      } catch (error) {
        if (context.signal.aborted || !(error instanceof Failure)) throw error;
        problems.push(`${describe(toolchain)} could not be installed.`);
        outputs.push(describeFailure(error));
      }
    }
    if (problems.length > 0) throw new StepWarning(problems.join(" "), { output: outputs.slice(-4).join("\n"), next });
    return ordered.map(describe).join(", ") || "none needed";
  };
  return { id: "toolchains", title: "Install the toolchains", needs, run: failIfEngineStops(engine, run) };
}
