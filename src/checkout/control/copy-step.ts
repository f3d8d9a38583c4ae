import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FILLED_RECORD } from "../../backups/state.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { sourceOf } from "../../box/source.ts";
import type { Step, StepContext } from "../../box/step-graph.ts";
import type { Engine } from "../../engine/client.ts";
import type { Input } from "../../engine/streams.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { packFiles } from "../pack.ts";
import { stageCheckout } from "../stage.ts";

const INCOMING = `${PATHS.workspace}/.walledbox-incoming`;

// The lock waits out a copy that an interrupted start left running. Nothing that is there already is replaced,
// and .git comes last, so that its presence means that all arrived.
const fillScript = (fetch: string) => `
  exec 9>/run/walledbox-incoming.lock
  flock 9
  rm -rf ${INCOMING}
  [ ! -e ${PATHS.workspace}/.git ] || { cat >/dev/null; exit 0; }
  mkdir ${INCOMING}
  cd ${INCOMING}
  ${fetch}
  find . -mindepth 1 -maxdepth 1 ! -name .git ! -exec test -e ../{} -o -L ../{} ';' -exec mv -t .. {} +
  mv .git ..
  cd ..
  rm -rf ${INCOMING}
  git update-index -q --refresh >/dev/null || true`;

export async function isWorkspaceFilled(engine: Engine, box: string): Promise<boolean> {
  return (await engine.box(box).warden.readFile(FILLED_RECORD)) !== undefined;
}

type Fill = (fetch: string, options?: { args?: string[]; input?: Input; next?: string }) => Promise<void>;

/** Gives the ways in which the copy differs from the checkout. */
async function copyFolder(checkout: string, fill: Fill, context: StepContext): Promise<string[]> {
  const scratch = mkdtempSync(join(tmpdir(), "walledbox-copy-"));
  try {
    context.onOutput("reading the history\n");
    const { files, warnings } = await stageCheckout(
      { checkout, scratch, destination: PATHS.workspace },
      context.signal,
    );
    context.onOutput(`sending ${files.size} files\n`);
    await fill("tar -xzo; cat >/dev/null", { input: packFiles(files) });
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
    const fill: Fill = async (fetch, { args = [], input, next } = {}) => {
      const command = ["sh", "-euc", fillScript(fetch), "fill", ...args];
      const env = { ...BOX_ENVIRONMENT, GIT_TERMINAL_PROMPT: "0" };
      const { exitCode } = await engine.box(box).exec({ command, env }, { ...context, input });
      if (exitCode !== 0) throw new Failure(`It failed in the box (exit ${exitCode}).`, { next });
    };
    const source = location === "" ? undefined : await sourceOf(location);
    if (!source) await fill("git init --quiet");
    else if (source.kind === "folder") {
      for (const warning of await copyFolder(location, fill, context)) onWarning?.(warning);
    } else {
      const next = `Check the address. For a private GitHub repository, run \`walledbox login github --repo ${shellWord(location)}\`, then start again.`;
      await context.overNetwork(() =>
        fill('git clone --progress --recurse-submodules -- "$1" .', { args: [location], next }),
      );
    }
    const command = ["sh", "-c", `cat >${FILLED_RECORD}`];
    const marked = await engine.box(box).warden.exec({ command }, { input: JSON.stringify({ format: 1 }) });
    if (marked.exitCode !== 0) throw new Failure("The copy could not be recorded.", { output: marked.stderr });
    return undefined;
  };
  return {
    id: "repository",
    title: location === "" ? "Make an empty repository" : "Copy the repository in",
    needs,
    run,
  };
}
