import { createHash } from "node:crypto";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { BEGIN, cloneWith, makeHome } from "../checkout/test-rig.ts";
import { chooseBranches, countUncommitted } from "./branches.ts";
import { describeForOwner, writeNews } from "./describe.ts";
import { openBoxOf } from "./test-rig.ts";

const commit = (file: string, text = "owner") => `echo ${text} >${file}; git add -f ${file}; git commit -qm ${text};`;
/** All of the agent's work: its branches, HEADs, index and files. */
const WORK = `git for-each-ref refs/heads refs/stash; git worktree list --porcelain; git ls-files -s
  find . -name .git -prune -o -type f -print | sort | xargs cksum`;

describe("the box's branch", () => {
  test("is fast-forwarded with its files, and a second push changes nothing", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(commit("a"));
    box.inBox("echo notes >untracked");
    const first = await box.push();
    expect(first).toMatchObject({ sent: 1, change: "fast-forwarded", isNew: true, ref: "walledbox-owner/main" });
    expect(box.inBox("cat a untracked; git status --porcelain; git fsck 2>&1")).toBe("owner\nnotes\n?? untracked\n");
    expect(writeNews(first.placed)).toEqual([expect.stringContaining("The branch main was fast-forwarded.")]);
    const second = await box.push();
    expect(second).toMatchObject({ sent: 0, change: "up-to-date", isNew: false });
    expect(writeNews(second.placed)).toEqual([]);
  });

  test("is created or moved when it is not checked out, whatever the files hold", async () => {
    const box = await openBoxOf(`${BEGIN} git branch old; git tag new`);
    box.asOwner(`${commit("a")} git branch -f old; git branch new; git branch 'é$(x)=;'`);
    box.inBox("echo agent >a");
    const { placed } = await box.push(["old", "refs/heads/new", "é$(x)=;", "old"]);
    expect(placed.map(({ change }) => change)).toEqual(["fast-forwarded", "created", "created"]);
    expect(box.inBox("git show old:a heads/new:a; cat a")).toBe("owner\nowner\nagent\n");
  });

  test("is created with its files in a box that began empty", async () => {
    const box = await openBoxOf("git init -q -b main repo; cd repo");
    box.asOwner(commit("a"));
    expect(await box.push()).toMatchObject({ change: "created" });
    expect(box.inBox("cat a; git status --porcelain --branch")).toBe("owner\n## main\n");
  });

  test.each([
    ["a commit of the agent's", commit("b", "agent"), "diverged"],
    ["an edit", "echo agent >b", "uncommitted"],
    ["a staged file", "echo agent >c; git add c", "uncommitted"],
    ["a new file of the same name", "echo agent >new", "refused"],
    ["an ignored file of the same name", "echo new >>.git/info/exclude; echo agent >new", "refused"],
    ["an edit that git is told to overlook", "git update-index --assume-unchanged a; echo agent >a", "refused"],
    ["another worktree", "git switch -q --detach; git worktree add -q ../tree main", "worktree"],
    ["a rebase", "git rebase -x false HEAD~ >/dev/null 2>&1 || true", "operation"],
    ["a bisect", "git bisect start >/dev/null; git checkout -q HEAD~", "operation"],
    [
      "a merge",
      `git switch -qc side; ${commit("b", "agent")} git switch -q main; git merge -s ours --no-commit side`,
      "operation",
    ],
    ["a session", "", "session"],
  ])("stays where it is because of %s, and the commits still arrive", async (_, work, reason) => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(`${commit("a")} ${commit("new")}`);
    const before = box.inBox(`(${work || ":"}) >/dev/null; ${WORK}`);
    const pushed = await box.push([], { isSessionRunning: reason === "session" });
    expect(pushed).toMatchObject({ change: "not-moved", reason });
    expect(box.inBox(WORK)).toBe(before);
    expect(box.inBox("git show walledbox-owner/main:new")).toBe("owner\n");
    expect(writeNews(pushed.placed).join()).toMatch(/walledbox-owner\/main\. .* was not moved, because .* git merge/);
  });

  test("moves when the push is repeated after the session", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(commit("a"));
    await box.push([], { isSessionRunning: true });
    // The owner is told that the next session is asked, whether or not an earlier one was.
    expect(writeNews((await box.push([], { isSessionRunning: true })).placed)).toHaveLength(1);
    const again = await box.push();
    expect(again).toMatchObject({ sent: 0, isNew: false, change: "fast-forwarded" });
    expect(writeNews(again.placed)).toHaveLength(1);
  });

  test("keeps a commit that the owner amended or took back, and both are told", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(commit("a"));
    const { commit: first } = await box.push();
    box.asOwner("git commit -q --amend -m better");
    const amended = await box.push();
    expect(amended).toMatchObject({ reason: "diverged", replaces: first });
    for (const text of [describeForOwner(amended), ...writeNews([amended])]) expect(text).toContain(first.slice(0, 12));
    box.asOwner("git reset -q --hard HEAD~");
    expect(await box.push()).toMatchObject({ change: "contained", replaces: amended.commit });
    expect(box.inBox(`git rev-parse main; git for-each-ref --contains ${amended.commit} | wc -l`)).toBe(
      `${first}\n1\n`,
    );
  });

  test("whose name clashes with another is not created, and the owner's ref still is", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(`git switch -qc fix; ${commit("a")}`);
    await box.push();
    box.asOwner(`git branch -m fix/a; ${commit("b")}`);
    expect(await box.push()).toMatchObject({ reason: "refused", detail: expect.stringContaining("refs/heads/fix") });
    expect(box.inBox("git show walledbox-owner/fix/a:b")).toBe("owner\n");
  });

  test("is moved without the agent's hooks and merge options", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(commit("a"));
    box.inBox(`git config branch.main.mergeOptions '--no-ff --squash'; mkdir .git/hooks
      printf '#!/bin/sh\\nexit 1' >.git/hooks/reference-transaction; chmod +x .git/hooks/*`);
    const { commit: tip } = await box.push();
    expect(box.inBox("git rev-parse HEAD")).toBe(`${tip}\n`);
  });
});

describe("the owner's checkout", () => {
  test.each([
    ["git switch -q --detach", [], "HEAD is detached"],
    ["git switch -q --orphan new", [], "has no commits yet"],
    ["git tag v1", ["main", "v1"], 'no branch named "v1"'],
    [":", ["--all"], 'no branch named "--all"'],
    [":", Array(101).fill("main"), "At most 100"],
  ])("after `%s`, a push is refused (%#)", async (script, names, cause) => {
    const checkout = join(makeHome(`${BEGIN} ${script}`), "repo");
    await expect(chooseBranches(checkout, names)).rejects.toThrow(cause);
  });

  test("of another project is refused, but a rewritten history and an orphan branch are not", async () => {
    const box = await openBoxOf(BEGIN);
    box.asOwner(`git clone -q . ../clone; git init -q ../stranger; cd ../stranger; ${commit("x")}
      cd ../clone; git remote remove origin; git switch -q --orphan pages; ${commit("y")}`);
    const objects = box.inBox("git count-objects -v");
    await expect(box.push([], { from: "stranger" })).rejects.toThrow(/stranger shares no history with .*"shop".*repo/);
    expect(box.inBox("git count-objects -v")).toBe(objects);
    expect(await box.push([], { from: "clone" })).toMatchObject({ name: "pages", change: "created" });
    box.asOwner(`rm -rf .git; git init -q -b main; ${commit("z")}`);
    expect(await box.push()).toMatchObject({ reason: "diverged" });
  });

  test("keeps its uncommitted changes, which are counted", async () => {
    const box = await openBoxOf(`${BEGIN} echo x >.git/info/exclude`);
    box.asOwner(`${commit("a")} echo secret | tee a c x; git add c`);
    await box.push();
    expect(await countUncommitted(box.checkout)).toBe(2);
    expect(box.inBox("git cat-file --batch-all-objects --batch")).not.toContain("secret");
  });

  test("may be shallow, with a gap that a later push closes", async () => {
    const box = await openBoxOf(`${BEGIN} ${cloneWith("--depth=1")}`);
    const fetch = (how: string) => `git fetch -q ${how} file://$HOME/repo main; git reset -q --hard FETCH_HEAD;`;
    box.asOwner(commit("b"));
    expect(await box.push(["main"])).toMatchObject({ sent: 1, change: "fast-forwarded" });
    box.asOwner(`(cd ../repo; git pull -q ../other main; ${commit("c")} ${commit("d")}); ${fetch("--depth=1")}`);
    expect(await box.push()).toMatchObject({ sent: 1, reason: "diverged" });
    box.inBox("git fsck");
    box.asOwner(fetch("--unshallow"));
    expect(await box.push()).toMatchObject({ change: "fast-forwarded" });
    expect(box.inBox("git fsck; git rev-parse --is-shallow-repository; git rev-list --count HEAD")).toBe("false\n5\n");
  });

  test("may have a branch that is older than a shallow box's history", async () => {
    const box = await openBoxOf(`${BEGIN} ${cloneWith("--depth=1")}`);
    box.asOwner(`cd ../repo; git switch -qc old HEAD~; ${commit("c")}`);
    expect(await box.push([], { from: "repo" })).toMatchObject({ sent: 2, change: "created" });
    expect(box.inBox("git fsck; git show old~:a")).toBe("a\n");
  });

  test.each(["blob:none", "tree:0"])(
    "may be a partial clone (%s), which fetches nothing for the push",
    async (filter) => {
      const box = await openBoxOf(`${BEGIN} ${cloneWith(`--filter=${filter}`)}`);
      box.asOwner(`(cd ../repo; ${commit("b", "passing")} ${commit("b", "kept")})
      git -c url.file://$HOME/.insteadOf=https://origin.invalid/ pull -q; ${commit("c")}`);
      expect(await box.push()).toMatchObject({ sent: 3, change: "fast-forwarded" });
      expect(box.inBox("git fsck 2>/dev/null; cat b c")).toBe("kept\nowner\n");
    },
  );

  test("sends the LFS objects of the branch, and no others", async () => {
    const box = await openBoxOf(BEGIN);
    const store = (text: string) => {
      const id = createHash("sha256").update(text).digest("hex");
      const folder = `.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}`;
      return `mkdir -p ${folder}; printf ${text} >${folder}/${id}
        printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:${id}\\nsize 6\\n' >big; git add big; git commit -qm big;`;
    };
    box.asOwner(`git switch -qc private; ${store("secret")} git switch -q main; ${store("public")}`);
    await box.push();
    expect(box.inBox("cat .git/lfs/objects/*/*/*")).toBe("public");
  });
});

describe("submodules", () => {
  const add = (path: string) =>
    `git submodule -q add --name ${path}-name $HOME/library ${path}; git commit -qm ${path};`;
  const LIBRARY = `git init -q -b main library; (cd library; ${commit("code", "first")});`;
  const bump = (text: string) => `(cd lib; ${commit("code", text)}); git commit -qam ${text};`;

  test("get their commits and follow the branch, and a new one is checked out", async () => {
    const box = await openBoxOf(`${LIBRARY} ${BEGIN} ${add("lib")}`);
    box.asOwner(`${bump("dropped")} git -C lib reset -q --hard HEAD~; ${bump("second")} ${add("new")}
      cd lib; git switch -qc private; ${commit("code", "secret")}`);
    expect(await box.push()).toMatchObject({ change: "fast-forwarded", detail: null, warnings: [] });
    expect(box.inBox("git status --porcelain; cat lib/code new/code")).toBe("second\nfirst\n");
    expect(box.inBox("git -C lib show $(git rev-parse HEAD~2:lib):code")).toBe("dropped\n");
    expect(box.inBox("git -C lib cat-file --batch-all-objects --batch")).not.toContain("secret");
    // `pull` would report any other ref as the agent's work.
    expect(box.inBox("git -C lib for-each-ref --format='%(refname)'")).toMatch(/^(refs\/(heads|remotes)\/.*\n)+$/);
  });

  test("inside submodules do too", async () => {
    const nested = `git init -q middle; (cd middle; ${add("lib")}); ${BEGIN} git submodule -q add $HOME/middle;`;
    const box = await openBoxOf(`${LIBRARY} ${nested} git commit -qm add; git submodule -q update --init --recursive`);
    box.asOwner(`(cd middle; ${bump("second")}); git commit -qam bump`);
    await box.push();
    expect(box.inBox("git status --porcelain; cat middle/lib/code")).toBe("second\n");
  });

  test.each([
    ["a commit", commit("code", "agent")],
    ["an edit", "echo agent >code"],
  ])("with %s of the agent's hold the branch back", async (_, work) => {
    const box = await openBoxOf(`${LIBRARY} ${BEGIN} ${add("lib")} git config submodule.lib-name.ignore all`);
    box.asOwner(`(cd lib; ${commit("code")}); git update-index lib; git commit -qm bump`);
    box.inBox(`cd lib; ${work}`);
    expect(await box.push()).toMatchObject({ reason: "uncommitted" });
    expect(box.inBox("cat lib/code; git -C lib show $(git rev-parse walledbox-owner/main:lib):code")).toBe(
      "agent\nowner\n",
    );
  });

  test("whose commit the owner lacks are named", async () => {
    const box = await openBoxOf(`${LIBRARY} ${BEGIN} ${add("lib")}`);
    box.asOwner(`git update-index --cacheinfo 160000,${"1".repeat(40)},lib; git commit -qm bump`);
    const pushed = await box.push();
    expect(pushed.warnings).toEqual([expect.stringContaining("lacks 1 commit of the submodule lib")]);
    expect(describeForOwner(pushed)).toContain("a submodule is still at its old commit");
  });
});

test("whatever the box answers, it gets only the objects of the named branch", async () => {
  const box = await openBoxOf(BEGIN);
  box.asOwner(`${commit("a")} git switch -qc private; ${commit("b", "secret")} ${commit("c", "secret")} git switch -q main
    git replace main private; git notes add -m secret; git tag -am secret v1`);
  const secrets = box.asOwner("git rev-parse private private~ private:b v1").trim().split("\n");
  const odd = [
    "--all",
    "--not",
    "private",
    "^main",
    "\x1b[2J",
    ...secrets.flatMap((id) => [`^${id}`, `shallow ${id}`]),
  ];
  const around = (inBox) => (script, args, input) =>
    args[0] === "survey" ? odd.join("\n") : inBox(script, args, input);
  expect(await box.push([], { around })).toMatchObject({ sent: 3, change: "fast-forwarded" });
  expect(box.inBox("git cat-file --batch-all-objects --batch")).not.toContain("secret");
});

test("an archive that is cut short changes nothing, and the push can be repeated", async () => {
  const box = await openBoxOf(BEGIN);
  box.asOwner(commit("a"));
  const state = () => box.inBox("find .git -type f | sort");
  const before = state();
  const around = (inBox) => async (script, args, input) =>
    inBox(script, args, input && Readable.from([(await buffer(input)).subarray(0, -9)]));
  await expect(box.push([], { around })).rejects.toThrow();
  expect(state()).toBe(before);
  expect(await box.push()).toMatchObject({ sent: 1, change: "fast-forwarded" });
});

test("the news of many branches fits in a briefing", () => {
  const placed = { commit: "1".repeat(40), isNew: true, change: "created" };
  const news = writeNews(Array.from({ length: 30 }, (_, at) => ({ ...placed, name: `b${at}`, ref: `o/b${at}` })));
  expect([news.length, news.at(-1)]).toEqual([4, expect.stringContaining("27 more branches")]);
});
