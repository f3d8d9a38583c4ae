import { createReadStream, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runProgram } from "../config/program.ts";
import { readText } from "../engine/archive.ts";
import type { Engine } from "../engine/client.ts";
import { runExec } from "../engine/exec.ts";
import type { Input } from "../engine/streams.ts";
import { Failure } from "../messages/failure.ts";
import { FORMAT } from "../messages/format.ts";
import { shellWord } from "../messages/plain-text.ts";
import { FILLED_RECORD } from "../messages/recovery-state.ts";
import { partName } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";
import { BOX_ENVIRONMENT } from "./box-environment.ts";
import { stageCheckout } from "./git-copy.ts";
import type { Step, StepContext } from "./graph.ts";
import { sourceOf } from "./source.ts";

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
  find . -mindepth 1 -maxdepth 1 ! -name .git -exec mv --update=none -t .. {} +
  mv .git ..
  rm -rf ${INCOMING}`;

export async function isWorkspaceFilled(engine: Engine, box: string): Promise<boolean> {
  return (await readText(engine, partName(box, "warden"), FILLED_RECORD)) !== undefined;
}

type Fill = (fetch: string, options?: { args?: string[]; input?: Input; next?: string }) => Promise<void>;

async function copyFolder(checkout: string, fill: Fill, context: StepContext): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), "walledbox-copy-"));
  try {
    const [history, files] = [join(scratch, "history"), join(scratch, "files.tgz")];
    mkdirSync(history);
    context.onOutput("reading the history\n");
    const names = await stageCheckout(checkout, history);
    context.onOutput(`packing ${names.length} files\n`);
    const tar = (args: string[], input?: Buffer) =>
      runProgram("tar", ["--no-xattrs", ...args], {
        input,
        signal: context.signal,
        env: { ...process.env, COPYFILE_DISABLE: "1", TAR_OPTIONS: "" },
      });
    const list = Buffer.from(names.map((name) => `./${name}\0`).join(""), "latin1");
    await tar(["-czf", files, "-C", checkout, "--no-recursion", "--null", "-T", "-"], list);
    const both = join(scratch, "both.tar");
    await tar(["-cf", both, "-C", scratch, "history", "files.tgz"]);
    context.onOutput("sending\n");
    // The files come last and compressed, so a stream cut short anywhere fails to unpack.
    const unpack = `
      parts=$(mktemp -d -p .)
      tar -xo -C $parts
      cat >/dev/null
      tar -xzof $parts/files.tgz
      cp -Rl $parts/history/. .
      rm -rf $parts
      git update-index -q --refresh >/dev/null || true`;
    await fill(unpack, { input: createReadStream(both) });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Puts the repository in a new box, once. `location` is a folder, an address, or empty for a new repository. */
export function repositoryStep(engine: Engine, box: string, location: string, needs: string[]): Step {
  const run: Step["run"] = async (context) => {
    if (await isWorkspaceFilled(engine, box)) return "already there";
    const fill: Fill = async (fetch, { args = [], input, next } = {}) => {
      const command = ["sh", "-euc", fillScript(fetch), "fill", ...args];
      const env = { ...BOX_ENVIRONMENT, GIT_TERMINAL_PROMPT: "0" };
      const { exitCode } = await runExec(engine, partName(box, "box"), { command, env }, { ...context, input });
      if (exitCode !== 0) throw new Failure(`It failed in the box (exit ${exitCode}).`, { next });
    };
    const source = location === "" ? undefined : await sourceOf(location);
    if (!source) await fill("git init --quiet");
    else if (source.kind === "folder") await copyFolder(location, fill, context);
    else {
      const next = `Check the address. For a private GitHub repository, run \`walledbox login github --repo ${shellWord(location)}\`, then start again.`;
      await context.overNetwork(() =>
        fill('git clone --progress --recurse-submodules -- "$1" .', { args: [location], next }),
      );
    }
    const command = ["sh", "-c", `cat >${FILLED_RECORD}`];
    const marked = await runExec(
      engine,
      partName(box, "warden"),
      { command },
      { input: JSON.stringify({ format: FORMAT }) },
    );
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
