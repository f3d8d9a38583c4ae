import { chmodSync, lchownSync, lstatSync, readdirSync } from "node:fs";
import { PATHS } from "../box/paths.ts";
import type { Accounts } from "./job-task.ts";

/** Gives an image's files, at `path` and below, the ids that their owners have after the accounts were merged. */
export function renumber(path: string, accounts: Accounts): void {
  if (path === PATHS.managed) return;
  const stats = lstatSync(path);
  const [user, group] = [new Map(accounts.users).get(stats.uid), new Map(accounts.groups).get(stats.gid)];
  if (user !== undefined || group !== undefined) {
    lchownSync(path, user ?? stats.uid, group ?? stats.gid);
    // A change of owner clears the set-id bits.
    if (!stats.isSymbolicLink()) chmodSync(path, stats.mode);
  }
  if (stats.isDirectory()) for (const name of readdirSync(path)) renumber(`${path}/${name}`, accounts);
}
