// Sends the objects of the owner's commits as an archive. The owner's git never talks to the box, and never writes to the checkout.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { promisorRemotes } from "../checkout/config.ts";
import { type Copy, initCopy, type Original, openCopy } from "../checkout/copy.ts";
import { joinRecords } from "../checkout/git.ts";
import { listLfsObjects } from "../checkout/lfs.ts";
import { objectFolders, packHistory } from "../checkout/objects.ts";
import { type FileList, packFiles } from "../checkout/pack.ts";
import { counted } from "../lib/plain-text.ts";
import type { RunInBox } from "./protocol.ts";
import receiveScript from "./receive.sh?raw";
import { parseSurvey, type Selection, selectCommits } from "./select.ts";
import { listSubmodules, openSubmodule, type Submodule } from "./submodules.ts";

export type Sending = {
  inBox: RunInBox;
  /** An empty folder on this machine. */
  scratch: string;
  signal?: AbortSignal;
  onProgress(text: string): void;
  onWarning(text: string): void;
};

/** One of the owner's repositories, and what its twin in the box has. `way` leads to it through submodules. */
export async function openTransfer(sending: Sending, original: Original, way: Submodule[] = []) {
  const folder = mkdtempSync(join(sending.scratch, "repository-"));
  await initCopy(original, folder);
  const route = way.flatMap(({ name, path }) => [name, path]);
  return {
    original,
    way,
    route,
    copy: openCopy(folder, sending.signal),
    borrowing: openCopy(folder, sending.signal, objectFolders(original)),
    survey: parseSurvey(await sending.inBox(receiveScript, ["survey", ...route])),
  };
}

export type Transfer = Awaited<ReturnType<typeof openTransfer>>;

const pathOf = (way: Submodule[]) => posix.join(...way.map(({ path }) => path));

/** The files that receive.sh reads. */
async function stage({ original, copy, borrowing }: Transfer, tips: string[], selection: Selection): Promise<FileList> {
  const pack = await packHistory(original, borrowing, [], selection.revisions);
  // The scratch repository holds that pack alone, so these are the LFS objects of the new commits.
  const files = await listLfsObjects(original, copy);
  if (pack) files.set("pack", Buffer.from(`${pack}.pack`));
  const { shallow, deepened } = selection;
  const lists = { tips, shallow, deepened, ...(promisorRemotes(original.config).length > 0 && { partial: [] }) };
  for (const [name, commits] of Object.entries(lists)) {
    writeFileSync(join(copy.folder, name), joinRecords(commits, "\n"));
    files.set(name, Buffer.from(join(copy.folder, name)));
  }
  return files;
}

/** Those of `commits` that the others do not lead to. */
async function newestOf(borrowing: Copy, commits: string[]): Promise<string[]> {
  const input = joinRecords([...commits, ...commits.map((commit) => `${commit}^!`)], "\n");
  // At the edge of a shallow clone, git cannot name the parents.
  const listed = await borrowing.git(["rev-list", "--stdin"], input).then(String, () => commits.join("\n"));
  return listed.match(/^\w+$/gm) ?? [];
}

async function sendSubmodule(sending: Sending, outer: Transfer, submodule: Submodule): Promise<void> {
  const way = [...outer.way, submodule];
  const original = await openSubmodule(outer.original, submodule);
  const transfer = original && (await openTransfer(sending, original, way));
  const present = (await transfer?.borrowing.findObjects([...submodule.commits])) ?? [];
  const missing = [...submodule.changed].filter(
    (id) => !present.includes(id) && !transfer?.survey.commits.includes(id),
  );
  if (missing.length > 0) {
    const commits = counted(missing.length, "commit");
    sending.onWarning(
      `Your checkout lacks ${commits} of the submodule ${pathOf(way)}, so the box must fetch that itself. To send it, run \`git submodule update --init --recursive\` and push again.`,
    );
  }
  if (transfer && present.length > 0) await sendCommits(sending, transfer, present);
}

/** Sends what the box lacks of the history of `tips`, and resolves to the number of commits. */
export async function sendCommits(sending: Sending, transfer: Transfer, tips: string[]): Promise<number> {
  const { original, borrowing, way, route, survey } = transfer;
  const selection = await selectCommits(original, borrowing, tips, survey);
  // First, so that a repository never has a commit whose submodules are still on their way.
  for (const submodule of await listSubmodules(borrowing, tips, selection.commits))
    await sendSubmodule(sending, transfer, submodule);
  const { length } = selection.commits;
  if (length === 0) return 0;
  sending.onProgress(
    `Sending ${counted(length, "commit")}${way.length > 0 ? ` of the submodule ${pathOf(way)}` : ""}...`,
  );
  const files = await stage(transfer, await newestOf(borrowing, tips), selection);
  await sending.inBox(receiveScript, ["receive", ...route], packFiles(files));
  return length;
}
