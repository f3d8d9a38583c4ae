// Real checkouts for tests, and the copies that a box would get of them.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { packFiles } from "./pack.ts";
import { stageCheckout } from "./stage.ts";

const SETTINGS = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "file",
  GIT_EDITOR: "true",
  GIT_AUTHOR_NAME: "t",
  GIT_AUTHOR_EMAIL: "t@t.test",
  GIT_COMMITTER_NAME: "t",
  GIT_COMMITTER_EMAIL: "t@t.test",
};

/** Runs a script with none of the machine's git settings. Without `home` it has none of the owner's either, as in a box. */
export function sh(cwd: string, script: string, home?: string): string {
  const env = { PATH: process.env.PATH, HOME: home, ...SETTINGS };
  return execFileSync("sh", ["-euc", script], { cwd, env, encoding: "latin1", stdio: "pipe" });
}

/** Makes `repo`, with two commits, and enters it. */
export const BEGIN = `git init -q -b main repo; cd repo; mkdir web api; for f in a b web/w api/a.txt; do echo $f >$f; done
  git add .; git commit -qm one; echo 2 >a; echo 2 >api/a.txt; git commit -qam two;`;

/** Clones `repo` to `other`, with these options, and enters it. Its origin is then out of reach, as it is for the mirror. */
export const cloneWith = (options: string) => `git config uploadpack.allowFilter true
  git clone -q ${options} file://$PWD ../other; cd ../other; git remote set-url origin https://origin.invalid/repo;`;

/** Runs `script` in a new folder, which is also the owner's home. */
export function makeHome(script: string): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "walledbox-test-")));
  const home = join(folder, "home");
  mkdirSync(home);
  for (const [name, value] of Object.entries({
    HOME: home,
    XDG_CONFIG_HOME: undefined,
    GIT_CONFIG_GLOBAL: undefined,
    GIT_SSH_COMMAND: undefined,
    GIT_CONFIG_NOSYSTEM: "1",
  }))
    vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  });
  sh(home, script, home);
  return home;
}

/** Copies the checkout that `script` ends in. Throws if that changes anything in the owner's home. */
export async function copyCheckout(script: string) {
  const home = makeHome(`${script}\nprintf %s "$PWD" >~/checkout`);
  const checkout = sh(home, "cat checkout");
  const [scratch, archive, copy] = [join(home, "../scratch"), join(home, "../copy.tgz"), join(home, "../workspace")];
  const fingerprint = () => sh(home, "find . -printf '%p %s %T@\\n'").split("\n");
  const before = new Set(fingerprint());
  const { files, warnings } = await stageCheckout({ checkout, scratch, destination: copy });
  await writeFile(archive, packFiles(files));
  const changed = fingerprint().filter((line) => !before.has(line));
  if (changed.length > 0) throw new Error(`The copy wrote to the owner's files:\n${changed.join("\n")}`);
  sh(join(home, ".."), "rm -r scratch; mkdir workspace; tar -xzof copy.tgz -C workspace");
  return {
    home,
    checkout,
    copy,
    warnings,
    /** The names in the archive, but for git's own. */
    files: [...files.keys()].filter((name) => !/(^|\/)\.git(\/|$)/.test(name)).sort(),
    asOwner: (line: string) => sh(checkout, line, home),
    inBox: (line: string) => sh(copy, line),
  };
}
