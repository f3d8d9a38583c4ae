import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson } from "../../cli/output.ts";
import { resolveHome } from "../../config/home.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { locateEngine } from "../../engine/locate.ts";
import { isKilled } from "../../kill/control/permit.ts";
import { Failure } from "../../lib/failure.ts";
import { mainScript, packageRoot } from "../../lib/package-files.ts";
import { runProgram } from "../../lib/program.ts";

/** Moves a checkout forward on the branch that it is on. Gives whether there was anything new. */
async function pullForward(root: string): Promise<boolean> {
  const next = `Nothing was changed. Bring ${root} up to date yourself, then run \`walledbox upgrade --boxes-only\`.`;
  const git = async (...args: string[]) => String(await runProgram("git", ["-C", root, ...args], { next })).trim();
  const before = await git("rev-parse", "HEAD");
  note(`Fetching into ${root}...`);
  await git("pull", "--quiet", "--ff-only", "--no-rebase");
  return before !== (await git("rev-parse", "HEAD"));
}

async function upgrade(options: BoxOptions & { boxesOnly?: boolean }): Promise<void> {
  const root = packageRoot();
  const isCheckout = existsSync(join(root, ".git"));
  if (!isCheckout && !options.boxesOnly) {
    throw new Failure("This walledbox was installed by npm, so it must be upgraded with npm.", {
      next: "Install the new version the same way, then run `walledbox upgrade --boxes-only`.",
    });
  }
  const isNew = !options.boxesOnly && (await pullForward(root));
  const home = resolveHome(process.env);
  const { engine } = await locateEngine(home.engine);
  const boxes =
    engine && !isKilled(home)
      ? (await listBoxes(engine)).filter(({ state }) => state !== "stopped").map(({ name }) => name)
      : [];

  // The new program does the rest, and a checkout's builds itself first.
  const [command = "", ...first] = isCheckout ? [join(root, "walledbox")] : [process.execPath, mainScript()];
  const again = (...args: string[]) =>
    runProgram(command, [...first, ...args], {
      onOutput: (text) => process.stderr.write(text),
      next: "No box has lost data. Fix the cause, and run this again.",
    });
  const version = String(await again("--version")).trim();
  for (const name of boxes) await again("start", "--box", name, "--json");
  const outcome = isNew ? "is installed" : "is already up to date";
  if (options.json) sayJson({ version, changed: isNew, boxes });
  else say(`walledbox ${version} ${outcome}. Running boxes use it now, and stopped ones will when they start.`);
}

export function define(command: Command): void {
  command
    .option("--boxes-only", "skip the download, and update the running boxes to the installed version")
    .action(upgrade);
}
