// Makes the copy that a box gets of the owner's checkout, and never writes to the checkout.
import { existsSync, realpathSync, renameSync, rmdirSync } from "node:fs";
import { join, posix } from "node:path";
import { fromLatin1 } from "../lib/latin1.ts";
import { type Config, fileOptions, lastValue, remoteNames, writeConfig } from "./config.ts";
import { initCopy, openCopy, readOriginal } from "./copy.ts";
import { writeFilteredFiles } from "./filters.ts";
import { findCheckoutRoot, pathIn } from "./git.ts";
import { findHooks } from "./hooks.ts";
import { listLfsObjects } from "./lfs.ts";
import { listUnusedModules } from "./modules.ts";
import { copyHistory, copyIndex, objectFolders } from "./objects.ts";
import { copyOperation } from "./operation.ts";
import { type FileList, listTree } from "./pack.ts";
import { copyPatterns, GLOBAL_ATTRIBUTES } from "./patterns.ts";
import { copyRefs } from "./refs.ts";
import { listWorkTree } from "./work-tree.ts";

type Places = {
  checkout: string;
  /** An empty folder on this machine, for the files that the checkout does not have. */
  scratch: string;
  /** Where the copy will be unpacked. */
  destination: string;
};

/** `warnings` name each way in which the copy differs from the checkout. */
type Staged = { files: FileList; warnings: string[] };

async function isRepository(folder: string): Promise<boolean> {
  return existsSync(join(folder, ".git")) && (await findCheckoutRoot(folder)) === realpathSync(folder);
}

async function stageHistory(repository: string, scratch: string, signal?: AbortSignal) {
  const original = await readOriginal(repository);
  await initCopy(original, scratch);
  const [copy, borrowing] = [openCopy(scratch, signal), openCopy(scratch, signal, objectFolders(original))];
  const refWarnings = await copyRefs(original, borrowing);
  await copyHistory(original, borrowing, await copyOperation(original, copy));
  return { original, copy, borrowing, refWarnings };
}

/** Puts each repository where `git submodule update` looks for it. Gives warnings. */
async function stageUnusedModules(from: string, to: string, signal?: AbortSignal): Promise<string[]> {
  const warnings = [];
  for (const { path, canOpen } of await listUnusedModules(from)) {
    const [source, target] = [join(from, path), join(to, path)];
    if (!canOpen) {
      warnings.push(`The submodule repository ${source} was not copied, because its work tree has been deleted.`);
      continue;
    }
    const { original, copy } = await stageHistory(source, `${target}.new`, signal);
    await writeConfig(original, copy);
    renameSync(copy.gitFolder, target);
    rmdirSync(copy.folder);
    warnings.push(...(await stageUnusedModules(source, target, signal)));
  }
  return warnings;
}

/** Lists all that the box gets: the history and working files of the checkout, and of each repository inside it. */
export async function stageCheckout({ checkout, scratch, destination }: Places, signal?: AbortSignal): Promise<Staged> {
  const { original, copy, borrowing, refWarnings } = await stageHistory(checkout, scratch, signal);
  await copyPatterns(original, copy);
  const attributes = join(copy.gitFolder, GLOBAL_ATTRIBUTES);
  const options = [...fileOptions(original.config), "-c", `core.attributesFile=${attributes}`];
  await copyIndex(original, copy, borrowing, options);

  const hooks = await findHooks(original);
  const workTree = await listWorkTree(checkout, copy, options, hooks.files);
  const filtered = await writeFilteredFiles(original, copy, workTree.files, options);
  const lfsObjects = await listLfsObjects(original, copy);
  const moduleWarnings = await stageUnusedModules(original.gitFolder, copy.gitFolder, signal);
  const paths: Config = hooks.path ? [["core.hookspath", hooks.path]] : [];
  if (existsSync(attributes)) paths.push(["core.attributesfile", posix.join(destination, ".git", GLOBAL_ATTRIBUTES)]);
  // Last, because with this config git would try to fetch what a partial clone lacks.
  const config = await writeConfig(original, copy, paths);

  const under = (folder: string, names: string[]) => names.map((name) => [name, pathIn(folder, name)] as const);
  const files = new Map([
    ...under(checkout, [...workTree.folders, ...workTree.files]),
    ...under(scratch, filtered.files),
    ...listTree(scratch, ".git"),
    ...lfsObjects,
  ]);
  const offline = remoteNames(config).filter((name) => lastValue(config, `remote.${name}.url`) === undefined);
  const warnings = [
    ...refWarnings,
    ...moduleWarnings,
    ...offline.map(
      (name) =>
        `The remote "${name}" of ${checkout} has no web address, so the box cannot fetch from it or push to it.`,
    ),
    ...filtered.filters.map(
      (name) =>
        `The git filter "${name}" does not run in the box, so the files that use it appear there as git stores them.`,
    ),
    ...hooks.leftBehind.map((hook) => `The hook ${hook} is outside the work tree, so the agent's git does not run it.`),
  ];

  for (const name of workTree.folders) {
    const folder = fromLatin1(name);
    const places = {
      checkout: join(checkout, folder),
      scratch: join(scratch, folder),
      destination: posix.join(destination, folder),
    };
    if (!(await isRepository(places.checkout))) continue;
    const inner = await stageCheckout(places, signal);
    for (const [file, path] of inner.files) files.set(`${name}/${file}`, path);
    warnings.push(...inner.warnings);
  }
  return { files, warnings };
}
