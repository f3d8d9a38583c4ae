import { rmSync, writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import type { Preparation } from "../job-task.ts";
import { renumber } from "../renumber.ts";

/** Runs in a fresh container, before any of the box's files are in it. The work comes from the warden. */
export async function main(): Promise<void> {
  const { deletions, accounts } = (await json(process.stdin)) as Preparation;
  if (accounts && accounts.users.length + accounts.groups.length > 0)
    for (const folder of ["/etc", "/usr", "/opt"]) renumber(folder, accounts);
  for (const [name, text] of Object.entries(accounts?.files ?? {})) writeFileSync(`/etc/${name}`, text);
  for (const path of deletions) rmSync(path, { recursive: true, force: true });
}
