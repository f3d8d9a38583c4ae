import { lstatSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { runProgram } from "../../lib/program.ts";
import { readContent, tarEntries } from "../../lib/tar-entries.ts";
import { type Accounts, BOX_IN_JOB } from "../job-task.ts";
import { ACCOUNT_FILES } from "../layer-selection.ts";
import { renumber } from "../renumber.ts";
import type { Snapshot } from "../snapshot.ts";
import { mergeAccounts } from "./accounts.ts";
import { savedTar } from "./restic.ts";

const MAX_FILE_BYTES = 1024 * 1024;

async function savedAccounts({ layer }: Snapshot): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for await (const entry of layer ? tarEntries(savedTar(layer)) : []) {
    const name = ACCOUNT_FILES.find((each) => entry.path === `/etc/${each}`);
    if (name && entry.kind === "file" && entry.size <= MAX_FILE_BYTES) files[name] = await text(readContent(entry));
  }
  return files;
}

/**
 * The volume hides the image's /var, where a package that is new in the image keeps its state. Only a folder that
 * the volume lacks altogether is copied: no file is ever added to a database that exists.
 */
async function addMissingState(folder: string, depth: number, accounts: Accounts): Promise<void> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    const existing = lstatSync(`${BOX_IN_JOB}${path}`, { throwIfNoEntry: false });
    if (existing?.isDirectory() && entry.isDirectory() && depth > 1) await addMissingState(path, depth - 1, accounts);
    if (existing || entry.isFile()) continue;
    const draft = `${BOX_IN_JOB}${folder}/.walledbox-incoming`;
    rmSync(draft, { recursive: true, force: true });
    await runProgram("cp", ["-RP", "--preserve=mode,ownership,timestamps,links", path, draft]);
    renumber(draft, accounts);
    renameSync(draft, `${BOX_IN_JOB}${path}`);
  }
}

/** Runs in the fresh image, so its own /etc and /var are that image's. */
export async function carryAccounts(snapshot: Snapshot): Promise<Accounts> {
  const fresh = Object.fromEntries(ACCOUNT_FILES.map((name) => [name, readFileSync(`/etc/${name}`, "utf8")]));
  const accounts = mergeAccounts(await savedAccounts(snapshot), fresh);
  await addMissingState("/var", 2, accounts);
  return accounts;
}
