// A partial clone lacks objects that its remote has, so `git fetch` cannot copy from it. This copies what it has.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { AS_PARTIAL, git, gitStream, HARMLESS_FAULTS } from "./mirror-git.ts";

export function hasPromisorPack(objects: string): boolean {
  const folder = `${objects}/pack`;
  return existsSync(folder) && readdirSync(folder).some((name) => name.endsWith(".promisor"));
}

type Transfer = { mirror: string; source: string; objectFormat: string; held: string[]; shallow: string[] };

/** Throws unless the objects pass git's checks, and every commit before the tips is in the mirror. */
export async function copyPartialHistory({ mirror, source, objectFormat, held, shallow }: Transfer, tips: string[]) {
  // Objects wait here until they are checked. It is on the mirror's volume, so that they can then be moved.
  const incoming = `${mirror}/incoming`;
  rmSync(incoming, { recursive: true, force: true });
  mkdirSync(incoming);
  try {
    await git(incoming, ["init", "--quiet", "--bare", "--template=", `--object-format=${objectFormat}`]);
    const range = [...tips, ...held.map((tip) => `^${tip}`)];
    // Only an object that the remote has promised may be missing. One that the agent made and lost fails the copy.
    const walk = [...AS_PARTIAL, "rev-list", "--objects", "--missing=allow-promisor", "--ignore-missing", "--stdin"];
    const objects = gitStream([`--git-dir=${source}`, ...walk], `${range.join("\n")}\n`);
    const packing = ["pack-objects", "--quiet", "--stdout", "--delta-base-offset"];
    const pack = gitStream([`--git-dir=${source}`, ...packing], objects);
    await text(gitStream([`--git-dir=${incoming}`, "index-pack", "--stdin", "--promisor"], pack));
    const allowed = HARMLESS_FAULTS.flatMap((fault) => ["-c", `fsck.${fault}=ignore`]);
    // `git fetch` refuses these too, and `git fsck` only warns of them.
    const refused = ["hasDot", "hasDotdot", "hasDotgit", "fullPathname", "emptyName", "nullSha1", "nulInCommit"];
    const strict = refused.flatMap((fault) => ["-c", `fsck.${fault}=error`]);
    await git(incoming, [...AS_PARTIAL, ...allowed, ...strict, "fsck", "--strict", "--no-dangling"]);

    if (shallow.length > 0) {
      writeFileSync(`${incoming}/shallow`, `${shallow.join("\n")}\n`, { flush: true });
      renameSync(`${incoming}/shallow`, `${mirror}/shallow`);
    }
    // Git sees a pack once its index is there.
    const names = readdirSync(`${incoming}/objects/pack`).sort(
      (a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx")),
    );
    for (const name of names) renameSync(`${incoming}/objects/pack/${name}`, `${mirror}/objects/pack/${name}`);
    await git(mirror, ["rev-list", "--quiet", "--stdin"], range);
  } finally {
    rmSync(incoming, { recursive: true, force: true });
  }
}
