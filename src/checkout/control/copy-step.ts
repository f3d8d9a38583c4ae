import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { resolveSource } from "../../box/source.ts";
import type { Step, StepContext } from "../../box/step-graph.ts";
import type { Engine } from "../../engine/client.ts";
import type { Input } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { hostedRepository } from "../../policy/repository.ts";
import { packFiles } from "../pack.ts";
import { stageCheckout } from "../stage.ts";
import fillScript from "./fill.sh?raw";

export async function isWorkspaceFilled(engine: Engine, box: string): Promise<boolean> {
  return (await engine.box(box).warden.readFile(PATHS.filledMark)) !== undefined;
}

const UNCOMMITTED =
  "Your uncommitted changes are in the box, but a task starts from the last commit. To build a task on them, commit them, run `walledbox push`, and add the task with --base walledbox-owner/BRANCH.";

/** Asked of the copy, since git in the owner's checkout could run their filters, or fetch. */
async function hasUncommittedChanges(engine: Engine, box: string): Promise<boolean> {
  const command = ["git", "-C", PATHS.workspace, "--no-optional-locks", "status", "--porcelain", "--no-renames"];
  return (await engine.box(box).exec({ command, env: BOX_ENVIRONMENT })).stdout !== "";
}

type Fill = (how: "empty" | "unpack" | "clone", options?: { input?: Input; next?: string }) => Promise<void>;

/** Gives the ways in which the copy differs from the checkout. */
async function copyFolder(checkout: string, fill: Fill, context: StepContext): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), "walledbox-copy-"));
  try {
    context.onOutput("reading the history\n");
    const places = { checkout, scratch, destination: PATHS.workspace };
    const { files, warnings } = await stageCheckout(places, context.signal);
    context.onOutput(`sending ${files.size} files\n`);
    await fill("unpack", { input: packFiles(files) });
    return warnings;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Puts the repository in a new box, once. `location` is a folder, an address, or empty for a new repository. */
export function repositoryStep(
  engine: Engine,
  box: string,
  location: string,
  needs: string[],
  onWarning?: (text: string) => void,
): Step {
  const run: Step["run"] = async (context) => {
    if (await isWorkspaceFilled(engine, box)) return "already there";
    const fill: Fill = async (how, { input, next } = {}) => {
      const command = ["sh", "-euc", fillScript, "fill", PATHS.workspace, how, location];
      const env = { ...BOX_ENVIRONMENT, GIT_TERMINAL_PROMPT: "0" };
      const { exitCode } = await engine.box(box).exec({ command, env }, { ...context, input });
      if (exitCode !== 0) throw new Failure(`The command failed in the box (exit ${exitCode}).`, { next });
    };
    const source = location === "" ? undefined : await resolveSource(location);
    if (!source) await fill("empty");
    else if (source.kind === "folder") {
      for (const warning of await copyFolder(location, fill, context)) onWarning?.(warning);
      if (await hasUncommittedChanges(engine, box)) onWarning?.(UNCOMMITTED);
    } else {
      const next = hostedRepository(location)
        ? `Check the address. For a private repository, run \`walledbox login git --box ${shellWord(box)}\`, then start again.`
        : `Check the address. For a private GitHub repository, run \`walledbox login github --repo ${shellWord(location)}\`, then start again.`;
      await context.overNetwork(() => fill("clone", { next }));
    }
    const command = ["tee", PATHS.filledMark];
    const marked = await engine.box(box).warden.exec({ command }, { input: JSON.stringify({ format: 1 }) });
    if (marked.exitCode !== 0) throw new Failure("The copy could not be recorded.", { output: marked.stderr });
    return undefined;
  };
  const title = location === "" ? "Create an empty repository" : "Copy the repository into the box";
  return { id: "repository", title, needs, run };
}
