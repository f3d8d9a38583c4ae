import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { BEGIN, makeHome, sh } from "../../checkout/test-rig.ts";
import { formatPointer, lfsObjectName } from "../lfs.ts";
import { syncMirror } from "./mirror.ts";
import { readBoxState } from "./mirror-read.ts";

vi.setConfig({ testTimeout: 120_000 });

/** A box whose volumes are the folder that `script` starts in. */
function makeBox(script) {
  const home = makeHome(`${BEGIN} ${script}`);
  const [workspace, mirror] = [join(home, "repo"), join(home, "../mirror")];
  const volumes = { root: "", folders: [home] };
  const sync = async (options = {}) => (await syncMirror(workspace, mirror, { volumes, ...options })).state;
  const inMirror = (line) => sh(mirror, line);
  const changes = (commit) => inMirror(`git diff-tree -r --name-status --no-commit-id ${commit}`);
  return { home, workspace, mirror, sync, inMirror, changes, inBox: (line) => sh(workspace, line) };
}

const ownCheckout = (state) => state.repositories[0].checkout;
const reasons = ({ left }) => Object.fromEntries(left.map(({ path, reason }) => [path, reason]));
const LFS_ID = "2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae";
/** As Git LFS leaves it: a pointer in git, and the content, "foo", in the work tree and in its store. */
const LFS = `echo '*.bin filter=lfs' >.gitattributes; printf '${formatPointer(LFS_ID, 3)}' >big.bin; git add .; git commit -qm lfs
  mkdir -p .git/lfs/${dirname(lfsObjectName(LFS_ID))}; printf foo | tee big.bin >.git/lfs/${lfsObjectName(LFS_ID)};`;
const SUBMODULE = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib;";

test("staged, unstaged and untracked files become commits, which stay the same until the files change", async () => {
  const box = makeBox(`echo staged >a; git add a; echo later >a; rm b; chmod +x web/w; ln -s /etc/passwd link
    echo ignored >.gitignore; echo x >ignored; echo x >"$(printf 'odd\\n\\351')"; rm -r api; echo x >api`);
  const fingerprint = () => box.inBox("git --no-optional-locks status --short; cksum .git/index; find .git | sort");
  const before = fingerprint();
  const state = await box.sync();
  const { staged, uncommitted, fileCount } = ownCheckout(state);
  expect(box.changes(uncommitted)).toBe(
    'A\t.gitignore\nM\ta\nA\tapi\nD\tapi/a.txt\nD\tb\nA\tlink\nA\t"odd\\n\\351"\nM\tweb/w\n',
  );
  expect(box.inMirror(`git gc -q --prune=now; git show ${staged}:a ${uncommitted}:a ${uncommitted}:link`)).toBe(
    "staged\nlater\n/etc/passwd",
  );
  expect([fileCount, state.left, readBoxState(box.mirror), fingerprint()]).toEqual([8, [], state, before]);

  const refs = box.inMirror("git for-each-ref");
  box.inBox("touch a");
  expect(ownCheckout(await box.sync())).toEqual(ownCheckout(state));
  expect(box.inMirror("git for-each-ref")).toBe(refs);
  box.inBox("echo again >a");
  expect(box.inMirror(`git show ${ownCheckout(await box.sync()).uncommitted}:a`)).toBe("again\n");
});

test.each([
  ["nothing special", ""],
  ["a sparse checkout", "git sparse-checkout set web"],
  ["a sparse index", "git sparse-checkout set --sparse-index web"],
  ["a split index", "git update-index --split-index"],
  ["core.autocrlf", "git config core.autocrlf true; rm a; git checkout -q a"],
  [
    "an eol attribute",
    "echo '* text eol=crlf' >.gitattributes; git add .; git commit -qm eol; rm a; git checkout -q a",
  ],
  ["core.filemode off", "git config core.filemode false; chmod +x a"],
  ["excluded files", "echo x >.git/info/exclude; echo y >../more; git config core.excludesFile $HOME/more; touch x y"],
  ["a Git LFS file", LFS],
  ["a submodule", SUBMODULE],
  ["a worktree inside it", "git worktree add -q inner"],
])("a clean tree with %s has nothing uncommitted", async (_, script) => {
  const box = makeBox(`${script}\nfind . -name .git -prune -o -type f -exec touch -d tomorrow {} +`);
  const state = await box.sync();
  const index = box.inBox("git rev-parse HEAD^{tree}").trim();
  expect([ownCheckout(state), state.left]).toMatchObject([{ index, staged: null, uncommitted: null }, []]);
});

test("a file that the index says is unchanged is not read", async () => {
  // Only the index's record of the file can make it look unchanged, since git would convert it differently now.
  const box = makeBox(`printf 'x\\r\\n' >a; touch -d yesterday a; git -c core.autocrlf=input commit -qam crlf 2>&1`);
  expect(ownCheckout(await box.sync()).uncommitted).toBe(null);
  box.inBox("touch a");
  expect(ownCheckout(await box.sync()).files).toEqual(["a"]);
});

test("a conflict, a branch with no commit, and what a rebase put aside are recorded", async () => {
  const box = makeBox(`git switch -qc side HEAD~; echo 3 >a; git commit -qam three; echo aside >b
    git rebase --autostash main >/dev/null 2>&1 || true`);
  const { hasConflicts, uncommitted, autostash, branch } = ownCheckout(await box.sync());
  expect([hasConflicts, branch]).toEqual([true, null]);
  expect(box.inMirror(`git show ${uncommitted}:a ${autostash}:b`)).toMatch(/^<<<<<<<.*aside\n$/s);
  box.inBox("git rebase --abort 2>&1; git checkout -q --orphan fresh");
  expect(ownCheckout(await box.sync())).toMatchObject({ branch: "refs/heads/fresh", commit: null, fileCount: 4 });
});

test("worktrees are read wherever they are, and one outside the volumes is named", async () => {
  const box = makeBox(`git worktree add -q --detach ../near; git worktree add -q --detach ../../far
    for tree in ../near ../../far; do git -C $tree commit -q --allow-empty -m $tree; echo x >$tree/new; done`);
  const state = await box.sync();
  const [far, near] = state.repositories[0].worktrees;
  expect(box.inMirror(`git show -s --format=%s ${far.commit} ${near.commit}`)).toBe("../../far\n../near\n");
  expect([box.changes(near.uncommitted), far.uncommitted]).toEqual(["A\tnew\n", null]);
  expect(reasons(state)).toEqual({ [join(box.home, "../far")]: expect.stringContaining("outside the box's volumes") });
});

test("what cannot be taken is named, and the rest is still taken", async () => {
  const box = makeBox(`git init -q nested; git init -q web; truncate -s 101M huge; rm b; mkfifo b; touch .GIT new
    echo '*.key filter=crypt' >.git/info/attributes; git config filter.crypt.clean cat; echo plain >my.key
    git update-index --assume-unchanged a; echo hidden >a; mkdir many; cd many; seq 20001 | xargs touch`);
  const state = await box.sync();
  expect(box.changes(ownCheckout(state).uncommitted)).toBe("A\tnew\n");
  expect(Object.keys(reasons(state)).sort()).toEqual([
    ".GIT",
    "a",
    "b",
    "huge",
    "many/",
    "my.key",
    "nested",
    "web/.git",
  ]);
});

test("no program that the box's config names is run, and no link leads out of the volumes", async () => {
  const box = makeBox(`${SUBMODULE} git init -q ../../outside; git -C ../../outside commit -q --allow-empty -m secret
    echo secret >../../outside/w; rm -r web; ln -s ../../outside web
    mkdir other; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),other; ln -s ../../../outside/.git other/.git
    for at in . lib; do (cd $at; echo '* filter=x' >.gitattributes; echo changed >a
      for key in core.fsmonitor filter.x.clean diff.external core.alternateRefsCommand; do git config $key "touch $HOME/ran; cat"; done)
    done`);
  const state = await box.sync();
  expect(existsSync(join(box.home, "ran"))).toBe(false);
  expect(box.inMirror("git cat-file --batch-all-objects --batch")).not.toContain("secret");
  expect(reasons(state).other).toContain("outside the box's volumes");
});

test("files that cannot be read do not keep commits out of the mirror", async () => {
  const box = makeBox("echo garbage >.git/index");
  const state = await box.sync();
  expect([ownCheckout(state).index, state.left]).toMatchObject([null, [{ path: ".", isError: true }]]);
  box.inBox("rm .git/index; git reset -q; git commit -q --allow-empty -m three");
  expect(reasons(await box.sync({ deadline: AbortSignal.abort() }))["."]).toContain("took too long");
  expect(box.inMirror("git log -1 --format=%s main")).toBe("three\n");
});

test("a mirror that is nearly full takes commits, and names the uncommitted files that it leaves", async () => {
  const box = makeBox("head -c 800000 /dev/zero >log; echo x >draft");
  const state = await box.sync({ budgetBytes: 1_000_000 });
  expect([ownCheckout(state).files, reasons(state)]).toEqual([
    ["draft"],
    { log: expect.stringContaining("storage.budget") },
  ]);
});

test("a broken ref is refused, and is not taken for a deleted one", async () => {
  const box = makeBox("git branch lost; git branch garbled");
  await box.sync();
  box.inBox(`echo ${"1".repeat(40)} >.git/refs/heads/lost; echo x >.git/refs/heads/garbled`);
  expect(await syncMirror(box.workspace, box.mirror)).toMatchObject({
    refused: ["refs/heads/garbled", "refs/heads/lost"],
    deleted: [],
  });
});

test("Git LFS objects are kept only if they match their hash and fit, and a new file becomes a pointer", async () => {
  const forged = lfsObjectName("a".repeat(64));
  const box = makeBox(`${LFS} printf newer >new.bin; mkdir -p .git/lfs/${dirname(forged)}; echo x >.git/lfs/${forged}`);
  expect(reasons(await box.sync({ budgetBytes: 0 }))["new.bin"]).toContain("storage.budget");
  const state = await box.sync();
  const pointer = box.inMirror(`git show ${ownCheckout(state).uncommitted}:new.bin`);
  expect(pointer).toBe(formatPointer(box.inBox("sha256sum new.bin").slice(0, 64), 5));
  expect(box.inMirror("find lfs -type f -exec cat {} \\; -exec echo \\; | sort")).toBe("foo\nnewer\n");
  expect(reasons(state)).toEqual({ [`${box.workspace}/.git/lfs/${forged}`]: "its content does not match its hash" });
});

test("long names and messages stay out of the record, and their commits are kept", async () => {
  const long = `refs/heads/${"deep/".repeat(2000)}end`;
  const box = makeBox(`echo x >a; git stash -qm ${"m".repeat(900)}; id=$(git commit-tree -p HEAD -m far HEAD^{tree})
    printf '%s\\n' "$id ${long}" "${"1".repeat(40)} ${long}-lost" >.git/packed-refs`);
  const state = await box.sync();
  expect(JSON.stringify(state)).not.toMatch(/[^"]{501}/);
  expect(state.left).toMatchObject([
    { path: "1".repeat(40), isError: true },
    { path: expect.stringMatching(/^refs\/heads\/deep/), reason: expect.stringContaining("name is too long") },
    { reason: expect.stringContaining("name is too long") },
  ]);
  expect(box.inMirror("git for-each-ref --format='%(subject)' 'refs/work/commit-*'")).toBe("far\n");
});

test("a record that is too large is refused, and the last one and the new commits are kept", async () => {
  const box = makeBox("");
  const state = await box.sync();
  box.inBox("git commit -q --allow-empty -m three");
  await expect(box.sync({ maxStateBytes: 100 })).rejects.toThrow("too many to record");
  expect([readBoxState(box.mirror), box.inMirror("git log -1 --format=%s main")]).toEqual([state, "three\n"]);
});
