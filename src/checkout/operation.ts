// The state of a merge, rebase, cherry-pick, revert, am or bisect that is under way.
import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Copy, Original } from "./copy.ts";
import { tryGitOutput } from "./git.ts";

const FILES =
  /^(MERGE_(HEAD|MSG|MODE)|SQUASH_MSG|BISECT_(START|LOG|NAMES|TERMS|ANCESTORS_OK|FIRST_PARENT)|rebase-(merge|apply)|sequencer)$/;
/** With the reftable format these are not files, so git is asked for them. */
const REFS = ["CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_AUTOSTASH", "BISECT_HEAD", "BISECT_EXPECTED_REV"];
/** These outlast their operation, and may then name a commit that the owner has thrown away. */
const LASTING_REFS = ["ORIG_HEAD", "REBASE_HEAD", "AUTO_MERGE"];

function readAll(path: string): string {
  if (!statSync(path).isDirectory()) return readFileSync(path, "latin1");
  return readdirSync(path)
    .map((name) => readAll(join(path, name)))
    .join("\n");
}

/** Copies the state, and gives each word in it that may be the id of an object that the operation needs. */
export async function copyOperation({ checkout, gitFolder }: Original, copy: Copy): Promise<string[]> {
  const files = readdirSync(gitFolder).filter((name) => FILES.test(name));
  // The box has no key to sign with.
  const filter = (path: string) => basename(path) !== "gpg_sign_opt";
  for (const name of files) cpSync(join(gitFolder, name), join(copy.gitFolder, name), { recursive: true, filter });

  async function copyRef(name: string): Promise<void> {
    const id = await tryGitOutput(checkout, "rev-parse", "--quiet", "--verify", name);
    if (id) writeFileSync(join(copy.gitFolder, name), `${id}\n`);
  }
  const copied = () =>
    [...files, ...REFS, ...LASTING_REFS].map((name) => join(copy.gitFolder, name)).filter(existsSync);
  await Promise.all(REFS.map(copyRef));
  if (copied().length > 0) await Promise.all(LASTING_REFS.map(copyRef));
  return [...new Set(copied().flatMap((path) => readAll(path).match(/\b[0-9a-f]{4,64}\b/g) ?? []))];
}
