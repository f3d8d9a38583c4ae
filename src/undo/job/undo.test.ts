import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { MAX_CONTROL_LINE_BYTES } from "../../box/warden-protocol.ts";
import { cloneWith } from "../../checkout/test-rig.ts";
import { planUndo } from "./plan.ts";
import { findCheckpoints, listCheckpoints, readCheckpoint, storeCheckpoint } from "./store.ts";
import { makeBox } from "./test-rig.ts";

const SLOW = { timeout: 120_000 };

/** All that an undo promises, as git and the file system show it. */
const LOOK = `look() {
  git for-each-ref refs/heads refs/tags refs/notes; git symbolic-ref -q HEAD || git rev-parse HEAD
  git stash list --format='%H %gs'; git ls-files --stage -v; git status --untracked-files=all; git config --local --list
  }
  look; git worktree list --porcelain; git fsck --connectivity-only --no-dangling >&2
  for inner in $(find . -mindepth 2 -name .git ! -path '*/.git/*' | sort); do (cd $inner/..; look); done
  find . -name .git -prune -o -type l -printf '%p -> %l\\n' -o -type f -printf '%p %m ' -exec cksum {} \\; | sort`;

const DIRTY = `git tag -a -m one v1; git branch side HEAD~; echo s >a; git stash -q; echo t >a; git stash push -qm second
  echo staged >b; git add b; echo unstaged >>b; echo new >untracked; rm web/w; echo i >intended; git add -N intended`;
const CONFLICT = `git checkout -qb side HEAD~; echo side >a; git commit -qam side; git checkout -q main`;
const SUBMODULE = "git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib";

const CASES: Record<string, [before: string, session: string]> = {
  "commits, branches, tags and stashes": [
    DIRTY,
    `git add -A; git commit -qm all; git branch -qD side; git branch side/x; git tag -d v1; git tag v2
    git stash drop -q; echo x >a; git stash -q; git notes add -m note; git checkout -q --detach; echo more >more`,
  ],
  "history that was rewritten and pruned": [
    DIRTY,
    `git stash clear; git tag -d v1; git checkout -q --orphan other; git commit -qam only; git branch -qD main side
    git reflog expire --expire=now --all; git gc -q --prune=now`,
  ],
  "files that changed their kind, mode or have odd names": [
    "ln -s a link; printf x >\"$(printf 'caf\\351 \\n:x')\"",
    `rm -r a web link caf*; mkdir a link; echo in >a/in; echo in >link/in; echo file >web; chmod +x b
    mv api ../outside; ln -s ../outside api; echo y >':(top)*'`,
  ],
  "a merge that the session left half done": [CONFLICT, "git merge side || true; touch .git/index.lock"],
  "a rebase that the session left half done": [CONFLICT, "git rebase side || true"],
  "a merge that the session finished": [`${CONFLICT}; git merge side || true`, "echo both >a; git commit -qam merged"],
  "the first commit": ["git init -q -b main ../new; cd ../new; echo a >a", "git add a; git commit -qm first"],
  "line ends that git converts": [
    "echo '* text eol=crlf' >.gitattributes; git add .; git commit -qm crlf; rm a b; git checkout -q .",
    "printf '3\\r\\n' >a; git rm -q b; git commit -qam three",
  ],
  "git's settings": ["git remote add origin https://origin.invalid/r", "git remote remove origin; git config a.b c"],
  "a sparse checkout": ["git sparse-checkout set web", "echo 3 >web/w; git commit -qam three"],
  "a shallow clone": [cloneWith("--depth=1"), "echo 3 >a; git commit -qam three"],
  "work in a submodule": [SUBMODULE, "cd lib; echo 3 >a; git commit -qam in; echo u >u; cd ..; git commit -qam bump"],
  "a submodule that was removed": [SUBMODULE, "git rm -q lib; git commit -qm gone; rm -rf .git/modules"],
  "a submodule that was added": ["", SUBMODULE],
  "worktrees that were added, changed and removed": [
    "git worktree add -q ../one; git worktree add -q .trees/two; echo u >.trees/two/u",
    "git worktree add -q .trees/new; echo n >.trees/new/n; git worktree remove -f .trees/two; git -C ../one commit -q --allow-empty -m in",
  ],
};

test.each(Object.entries(CASES))("undoes %s, and then its own undo", SLOW, async (_, [setUp, script]) => {
  const box = makeBox(setUp);
  const before = box.run(LOOK);
  await box.session("s1", script);
  const after = box.run(LOOK);
  expect(after).not.toBe(before);
  const { undo, notes } = await box.undo("s1");
  expect([box.run(LOOK), notes]).toEqual([before, []]);
  expect((await box.undo("s1")).plan).toMatchObject({ isNeeded: false, lastUndo: { id: undo, isFinished: true } });
  await box.undo(undo);
  expect(box.run(LOOK)).toBe(after);
});

test.each([
  "rm -rf .git",
  "rm -rf .git/objects/*",
  "echo junk >.git/index",
  "echo junk >.git/HEAD",
  "echo '[' >.git/config",
  "echo junk >.git/refs/heads/main",
  "rm -rf .git; git init -q",
  "rm -rf .git; echo junk >.git",
  "rm -rf .git ./* .gitmodules",
])("recovers from `%s`, and saves the files first", SLOW, async (wreck) => {
  const box = makeBox(`${SUBMODULE}; ${DIRTY}; git remote add origin https://origin.invalid/r`);
  const before = box.run(LOOK);
  await box.session("s1", `${wreck}; echo precious >late`);
  const { undo } = await box.undo("s1");
  expect(box.run(LOOK)).toBe(before);
  await box.undo(undo);
  expect(box.run("cat late")).toBe("precious\n");
});

test.each(["refs/heads/side", "index", "HEAD"])(
  "undoing an undo that repaired .git/%s brings back the session's commits and stashes",
  SLOW,
  async (name) => {
    const box = makeBox("git branch side");
    const work = "echo 3 >a; git commit -qam three; git tag v3; echo s >a; git stash -q; echo u >u";
    await box.session("s1", `${work}; (${LOOK}) >../look; echo junk >.git/${name}`);
    const { plan, undo } = await box.undo("s1");
    expect([plan.damage, box.run("git log --all --format=%s")]).toEqual([expect.any(String), "two\none\n"]);
    await box.undo(undo);
    expect(box.run(LOOK)).toBe(box.run("cat ../look"));
  },
);

test("a config that keeps git waiting counts as damage", SLOW, async () => {
  const box = makeBox();
  await box.session("s1", "echo 3 >a; mkfifo .git/p; git config include.path p");
  expect((await box.undo("s1")).plan.damage).toBe("git cannot read it (it took too long)");
  expect(box.run("git status --porcelain; cat a")).toBe("2\n");
});

test("with more unsaved paths than are listed, now or then, an undo is refused before it begins", SLOW, async () => {
  const box = makeBox();
  const nested = `mkdir -p $(seq -f n%g/.git/objects 1001) $(seq -f n%g/.git/refs 1001)
    for each in n*; do echo 'ref: refs/heads/main' >$each/.git/HEAD; done`;
  await box.session("s1", `echo 3 >a; ${nested}`);
  await expect(planUndo(box, { id: "s1" })).rejects.toThrow("cannot take 1001 paths");
  await expect(box.sync({ id: box.newUndoId(), at: "before" })).rejects.toThrow("cannot take 1001 paths");
  await box.session("s2", "rm -r n*");
  await expect(box.undo("s2")).rejects.toThrow("before the session s2 is incomplete");
  expect((await box.undo("s1")).plan.lastUndo).toBeNull();
});

test("a plan with long paths fits in the warden's reply", SLOW, async () => {
  const box = makeBox();
  const folder = `$(printf '${`${"\\001".repeat(250)}/`.repeat(8)}')`;
  await box.session("s1", `mkdir -p "${folder}"; cd "${folder}"; touch $(seq 200)`);
  const plan = await planUndo(box, { id: "s1" });
  expect(plan.files).toHaveLength(200);
  expect(JSON.stringify(plan).length).toBeLessThan(MAX_CONTROL_LINE_BYTES / 2);
});

test("a file whose line ends git converts is not shown as changed afterwards", SLOW, async () => {
  const box = makeBox("echo '* text eol=crlf' >.gitattributes; git add .; git commit -qm crlf");
  await box.session("s1", "echo 3 >a");
  await box.undo("s1");
  expect(box.run("git status --porcelain; cat a")).toBe("2\r\n");
});

test("makes the .git of a partial clone again", SLOW, async () => {
  const box = makeBox(cloneWith("--filter=blob:none"));
  await box.session("s1", "rm -rf .git a");
  await box.undo("s1");
  expect(box.run("git status --porcelain; git log --format=%s; cat a")).toBe("two\none\n2\n");
});

describe("ignored files", SLOW, () => {
  test("are left alone, even if the session stopped ignoring them", async () => {
    const box = makeBox(
      "printf '.env\\nout/\\n' >.gitignore; git add .; git commit -qm ignore; echo key >.env; mkdir out; echo o >out/o",
    );
    await box.session("s1", "git rm -q .gitignore; git add -A; git commit -qm all");
    await box.undo("s1");
    expect(box.run("git status --porcelain; cat .env out/o")).toBe("key\no\n");
  });

  test("that only the session ignored are named, and a second undo does not take them", async () => {
    const box = makeBox();
    await box.session("s1", "echo deps >.gitignore; mkdir deps; echo d >deps/d");
    expect((await box.undo("s1")).notes).toEqual([expect.stringMatching(/ignored until now.*\/deps"/)]);
    await box.undo("s1");
    expect(box.run("git status --porcelain")).toBe("?? deps/\n");
  });

  test("that are in the way are moved, and not written over", async () => {
    const box = makeBox("echo old >notes");
    await box.session("s1", "printf 'notes\\nb/\\n' >.gitignore; echo new >notes; rm b; mkdir b; echo kept >b/in");
    const { undo, notes } = await box.undo("s1");
    expect(notes).toEqual([expect.stringContaining(`moved to ${box.workspace}/.git/walledbox-undo/${undo}/files`)]);
    expect(box.run(`cat notes b; cd .git/walledbox-undo/${undo}/files; cat notes b/in`)).toBe("old\nb\nnew\nkept\n");
  });
});

test("names a nested repository, and leaves it", SLOW, async () => {
  const box = makeBox();
  await box.session("s1", "git clone -q . nested; echo 3 >a");
  expect((await box.undo("s1")).notes).toEqual([expect.stringMatching(/^"nested" is left as it is, because/)]);
  expect(box.run("git status --porcelain")).toBe("?? nested/\n");
});

test("gives a Git LFS file its content, and not its pointer", SLOW, async () => {
  const box = makeBox("echo '*.bin filter=lfs' >.gitattributes; echo large >x.bin");
  await box.session("s1", "echo other >x.bin");
  await box.undo("s1");
  expect(box.run("cat x.bin")).toBe("large\n");
});

test("runs no hook, filter or monitor of the box's, and rewrites no file that did not change", SLOW, async () => {
  const box = makeBox(`printf '#!/bin/sh\\ntouch %s/ran\\n' ~ >~/mark; chmod +x ~/mark; touch -d 2001-01-01 b
    for hook in reference-transaction post-checkout post-index-change; do cp ~/mark .git/hooks/$hook; done
    echo 'a filter=mark' >.gitattributes; git config filter.mark.smudge ~/mark; git config core.fsmonitor ~/mark`);
  await box.session("s1", `echo 3 >a; git commit -qam three; rm ${box.home}/ran`);
  await box.undo("s1");
  expect(existsSync(`${box.home}/ran`)).toBe(false);
  expect(box.run("cat a; date -ur b +%Y")).toBe("2\n2001\n");
});

test(
  "an undo that was cut short is finished by the next, which leads back to the state before both",
  SLOW,
  async () => {
    const box = makeBox(DIRTY);
    const before = box.run(LOOK);
    await box.session("s1", "git add -A; git commit -qm all; echo late >late");
    const after = box.run(LOOK);
    const first = box.newUndoId();
    await box.sync({ id: first, at: "before" });
    box.run("git update-ref refs/heads/main HEAD~; rm late; touch .git/HEAD.lock");
    const { undo } = await box.undo("s1");
    expect([undo, box.run(LOOK)]).toEqual([first, before]);
    await box.undo(undo);
    expect(box.run(LOOK)).toBe(after);
  },
);

test("the plan has the work of later sessions, and that of its own undo has it coming back", SLOW, async () => {
  const box = makeBox();
  await box.session("s1", "echo 3 >a; git commit -qam three");
  await box.session("s2", "git checkout -qb next; echo 3 >b; git commit -qam four; echo u >u");
  const { plan, undo } = await box.undo("s1");
  expect(plan).toMatchObject({
    commits: { count: 2, newest: [{ subject: "four" }, { subject: "three" }] },
    files: [{ path: "a" }, { path: "b" }, { path: "u" }],
    refs: [{ ref: "refs/heads/main" }, { ref: "refs/heads/next", from: null }],
    others: ["HEAD goes back from next to main."],
  });
  expect((await box.undo(undo)).plan).toMatchObject({ commits: { count: 0 }, returning: plan.commits });
});

describe("checkpoints", SLOW, () => {
  test("one that is missing, late or damaged is refused", async () => {
    const box = makeBox();
    await box.sync({ id: "late", at: "before", notAfterMs: 1 });
    await expect(box.undo("late")).rejects.toThrow("There is no checkpoint from before the session late.");
    await box.session("s1", "echo 3 >a");
    await expect(box.undo("s2")).rejects.toMatchObject({ next: expect.stringContaining("Choose the session s1,") });
    writeFileSync(findCheckpoints(box.mirror, { id: "s1" }).before.path, "{");
    await expect(box.undo("s1")).rejects.toThrow("The checkpoint is damaged.");
  });

  test("a session of a wave has the wave's, and never an earlier wave's", async () => {
    const box = makeBox();
    await box.session("run-1", "echo 3 >a");
    const [before, after] = listCheckpoints(box.mirror);
    expect(findCheckpoints(box.mirror, { id: "s", inRunAtMs: before.timeMs }).before).toEqual(before);
    expect(() => findCheckpoints(box.mirror, { id: "s", inRunAtMs: after.timeMs + 1 })).toThrow("no checkpoint");
  });

  test("names count towards the size, and only git's own folders are entered", async () => {
    const box = makeBox("mkdir .git/MERGE_MSG; touch .git/MERGE_MSG/inner");
    for (const name of ["rebase-merge", "rebase-apply", "sequencer"]) {
      const folder = `${box.workspace}/.git/${name}`;
      mkdirSync(folder);
      for (let at = 0; at < 2000; at++) writeFileSync(`${folder}/${"\x01".repeat(250)}${at}`, "");
    }
    await box.sync({ id: "s1", at: "before" });
    const [{ files }] = readCheckpoint(listCheckpoints(box.mirror)[0]).gitFolders;
    expect(JSON.stringify(files).length).toBeLessThan(8 * 1024 ** 2);
    expect(["config" in files, "MERGE_MSG/inner" in files]).toEqual([true, false]);
  });

  test("the first and the newest are kept", async () => {
    const box = makeBox();
    await box.session("first", "true");
    const checkpoint = readCheckpoint(listCheckpoints(box.mirror)[0]);
    const store = (id, kept) => storeCheckpoint(box.mirror, { id, at: "before" }, checkpoint, kept);
    for (let at = 0; at < 12; at++) store(`s${at}`, { files: 8, bytes: 1e9 });
    expect(readdirSync(`${box.mirror}/checkpoints`)).toHaveLength(10);
    store("last", { files: 8, bytes: 1 });
    expect(
      listCheckpoints(box.mirror)
        .map(({ id }) => id)
        .join(" "),
    ).toBe("first first s7 s8 s9 s10 s11 last");
  });
});
