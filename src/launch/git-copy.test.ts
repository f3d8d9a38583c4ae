import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { stageCheckout } from "./git-copy.ts";

const identity = {
  GIT_AUTHOR_NAME: "t",
  GIT_AUTHOR_EMAIL: "t@t.test",
  GIT_COMMITTER_NAME: "t",
  GIT_COMMITTER_EMAIL: "t@t.test",
};
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", ...identity };
const sh = (cwd, script) => execFileSync("sh", ["-euc", script], { cwd, env, encoding: "utf8", stdio: "pipe" });
const BEGIN =
  "git init -q -b main repo; cd repo; echo 1 >a; echo 1 >b; git add .; git commit -qm one; echo 2 >a; git commit -qam two;";
const STATE =
  "git status --porcelain=v2 --branch; git diff; git diff --cached; git log --all --format=%H%d; git fsck --no-dangling";

/** Makes a checkout by `script`, and beside it the copy that a box would get. */
async function copyOf(script, checkoutName = "repo") {
  const folder = mkdtempSync(join(tmpdir(), "walledbox-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  sh(folder, script);
  const [checkout, copy] = [join(folder, checkoutName), join(folder, "copy")];
  const fingerprint = () => sh(folder, "find . -path ./copy -prune -o -type f -printf '%p %s %T@\\n' | sort");
  const before = fingerprint();
  const files = await stageCheckout(checkout, copy);
  expect(fingerprint()).toBe(before);
  const onlyItself = (name) => (from) => from === join(checkout, name);
  for (const name of files) {
    cpSync(join(checkout, name), join(copy, name), {
      recursive: true,
      verbatimSymlinks: true,
      filter: onlyItself(name),
    });
  }
  return { checkout, copy, files };
}

test.each([
  [
    "staged, unstaged, deleted and new files",
    `${BEGIN} git tag v1; git switch -qc side; echo 3 >a; git add a; echo 4 >a; rm b; echo n >'-new file'`,
  ],
  ["a detached head that no branch holds", `${BEGIN} git switch -q --detach; echo 3 >a; git commit -qam three`],
  ["no commit yet", "git init -q -b trunk repo; cd repo; echo 1 >a; git add a"],
  ["a conflict", `${BEGIN} git switch -qc side HEAD~; echo 3 >a; git commit -qam three; git merge main || true`],
  [
    "a submodule",
    `${BEGIN} git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm lib; echo 5 >lib/a`,
  ],
])("git sees the same in the copy, and the checkout is untouched: %s", async (_name, script) => {
  const { checkout, copy } = await copyOf(script);
  expect(sh(copy, STATE)).toBe(sh(checkout, STATE));
});

test.each([
  ["a worktree", `${BEGIN} git worktree add -q -b side ../other`, "side 2"],
  ["a shallow clone", `${BEGIN} git clone -q --depth 1 file://$PWD ../other`, "main 1"],
  ["a clone that borrows its objects", `${BEGIN} git clone -q --shared . ../other`, "main 2"],
])("the copy of %s stands alone", async (_name, script, expected) => {
  const { copy } = await copyOf(script, "other");
  const state = sh(
    copy,
    'rm -rf ../repo ../other; git fsck; echo "$(git branch --show-current) $(git rev-list --count HEAD)"',
  );
  expect(state.trim()).toBe(expected);
});

test("ignored files, config, hooks and credentials stay behind", async () => {
  const { copy, files } = await copyOf(`${BEGIN}
    echo .env >.gitignore; echo secret >.env; echo notes >.git/info/exclude; echo secret >notes
    git remote add origin https://me:secret@example.com/app.git; git config http.extraHeader secret
    echo secret >.git/hooks/pre-commit`);
  expect(files.toSorted()).toEqual([".gitignore", "a", "b"]);
  expect(sh(copy, "grep -rl secret . || true")).toBe("");
  expect(readFileSync(join(copy, ".git/config"), "utf8")).toContain("url = https://example.com/app.git");
});

test("a link is copied as a link, and never followed out of the checkout", async () => {
  const { files } = await copyOf(`mkdir private; echo secret >private/key; ${BEGIN}
    mkdir keys; echo sample >keys/key; git add .; git commit -qm keys; rm -r keys; ln -s ../private keys`);
  expect(files.toSorted()).toEqual(["a", "b", "keys"]);
});
