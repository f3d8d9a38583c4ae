import { isAbsolute, resolve } from "node:path";
import type { Command } from "commander";
import { openBox } from "../../box/cli/open-box.ts";
import { gitRemoteName } from "../../box/names.ts";
import { findCheckoutRoot, git } from "../../checkout/git.ts";
import { wasInterrupted } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say, sayJson, sayTable } from "../../cli/output.ts";
import { refuseWhileKilled } from "../../kill/control/permit.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { askRecovery } from "./ask-recovery.ts";

/** Nothing but the refs that are named, and their objects. The mirror has checked those. */
const FETCH = [
  ...["fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc"],
  ...["--no-recurse-submodules", "--no-write-commit-graph", "--refmap="],
];

async function chooseCheckout(into: string | undefined, source: string): Promise<string> {
  const folders = into === undefined ? [".", ...(isAbsolute(source) ? [source] : [])] : [into];
  for (const folder of folders) {
    const checkout = await findCheckoutRoot(resolve(folder)).catch(() => undefined);
    if (checkout) return checkout;
  }
  const next = "Run this in your checkout, or name it with --into.";
  throw usageFailure(`${resolve(into ?? ".")} is not a git checkout.`, next);
}

async function tipsIn(checkout: string, remote: string): Promise<Map<string, string>> {
  const format = "--format=%(refname:lstrip=2) %(objectname)";
  const listed = await git(checkout, ["for-each-ref", format, `refs/remotes/${remote}/`]);
  return new Map([...listed.toString().matchAll(/^([^ \n]+) (\w+)$/gm)].map(([, name = "", id = ""]) => [name, id]));
}

async function pull(options: BoxOptions & { into?: string }): Promise<void> {
  const opened = await openBox(options);
  const { name, source } = opened.box;
  refuseWhileKilled(opened.home);
  const checkout = await chooseCheckout(options.into, source);
  const isFresh = await askRecovery(opened, { type: "mirror" }).then(
    () => true,
    (error) => {
      if (wasInterrupted()) throw error;
      note(`The mirror could not be brought up to date, so the latest commits may be missing. ${errorMessage(error)}`);
      return false;
    },
  );

  const remote = gitRemoteName(name);
  const before = await tipsIn(checkout, remote);
  const farEnd = [process.execPath, resolve(process.argv[1] ?? ""), "mirror", "upload-pack", `--box=${name}`];
  await git(checkout, [
    ...["-c", "protocol.file.allow=always", ...FETCH, `--upload-pack=${farEnd.map(shellWord).join(" ")}`],
    ...["/walledbox/mirror", `+refs/heads/*:refs/remotes/${remote}/*`],
  ]).catch((error) => {
    throw new Failure("The mirror's branches could not be fetched.", {
      output: error instanceof Failure ? error.output : errorMessage(error),
      next: "See what the mirror holds with `walledbox mirror`. If the box was made from a partial or shallow clone, run `git fetch` here and pull again.",
    });
  });

  const branches = [...(await tipsIn(checkout, remote))].map(([ref, commit]) => ({
    ref,
    commit,
    change: !before.has(ref) ? "new" : before.get(ref) === commit ? "none" : "updated",
  }));
  if (options.json) return sayJson({ name, checkout, isFresh, branches });
  const changed = branches.filter(({ change }) => change !== "none");
  sayTable(changed.map(({ change, ref, commit }) => [change, ref, commit.slice(0, 12)]));
  say(`${changed.length === 0 ? "Nothing is new. " : ""}The box's branches are under ${remote}/ in ${checkout}.`);
}

export function define(command: Command): void {
  command
    .option("--into <folder>", "the checkout (default: this one, or the one that the box was made from)")
    .action(pull);
}
