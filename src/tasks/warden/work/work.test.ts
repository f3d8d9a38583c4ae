// Worktrees and checks against real git, with a temporary folder in place of the box.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { CommandFailure } from "../../../box/command-output.ts";
import { BEGIN, cloneWith, makeHome, sh } from "../../../checkout/test-rig.ts";
import { projectSchema } from "../../../config/project-settings.ts";
import { setupCause } from "../../../setup/protocol.ts";
import { newTask } from "../../new-task.ts";
import { taskSettingsSchema } from "../../settings.ts";
import { findCheck } from "./check.ts";
import { verifyTask } from "./verify.ts";
import { prepareWorktree, removeWorktree, saveWork } from "./worktree.ts";

vi.mock("../../../sessions/control/box-commands.ts", () => ({ endSessionProcesses: async () => true }));
vi.mock("../../../audit/warden/review-change.ts", () => ({
  reviewChange: async (_scope, _queue, { task }) => ({ approve: task.text !== "bad", reason: "So I say." }),
}));
vi.mock("../../../box/warden/box-command.ts", () => ({
  async runInBox({ warden: { home, workspace } }, args, { withinSeconds = 300 } = {}) {
    const local = args.map((word) =>
      word
        .replace(/^\/workspace$/, workspace)
        .replace(/^\/var\/lib\/walledbox/, home)
        .replace("https://github.com/team/app.git", `${home}/repo`)
        .replace("/run/walledbox-setup.lock", `${home}/setup.lock`),
    );
    const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
    const child = spawn("timeout", [String(withinSeconds), ...local], { env, stdio: ["ignore", "pipe", "pipe"] });
    const ended = new Promise((resolve) => child.on("close", resolve));
    const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
    return { code, stdout, stderr, isCut: false };
  },
}));

vi.setConfig({ testTimeout: 120_000 });

/** The workspace is where `script` ends. */
function makeBox(script = BEGIN, { project = {}, tasks = {}, url = "" } = {}) {
  const home = makeHome(`git config --global user.name t; git config --global user.email t@t.test
    ${script}\nprintf %s "$PWD" >~/workspace`);
  const workspace = sh(home, "cat workspace");
  const installed = {
    project: projectSchema.parse(project),
    tasks: taskSettingsSchema.parse(tasks),
    git: { name: "", email: "" },
    walls: { repository: { url } },
  };
  const causes = [];
  const warden = { home, workspace, installed: async () => installed, alerts: { causes: () => causes } };
  const scope = { warden, signal: new AbortController().signal };
  const draft = (fields = {}, id = "t1") =>
    newTask({ text: "Work", source: { type: "owner" }, branch: id, ...fields }, id, 1, new Date());
  return {
    scope,
    draft,
    installed,
    causes,
    has: (path) => existsSync(`${home}/tasks/${path}`),
    inWorkspace: (line) => sh(workspace, line, home).trim(),
    inTask: (line, id = "t1") => sh(`${home}/tasks/${id}`, line, home).trim(),
    async start(fields = {}, id = "t1") {
      const task = draft(fields, id);
      return { ...task, ...(await prepareWorktree(scope, task)) };
    },
  };
}

describe("a worktree", () => {
  test("starts from HEAD without its uncommitted files, several at once, and is kept when asked for again", async () => {
    const box = makeBox(`${BEGIN} echo dirty >a; touch new`, {
      project: { on_create: ["echo x >>~/runs; touch made"] },
    });
    const tasks = await Promise.all(["t1", "t2", "t3", "t1"].map((id) => box.start({}, id)));
    expect(new Set(tasks.map(({ baseCommit }) => baseCommit))).toEqual(
      new Set([box.inWorkspace("git rev-parse HEAD")]),
    );
    expect(box.inTask("cat a; ls new 2>/dev/null || git status --short", "t3")).toBe("2");
    box.inTask("echo 3 >a; git commit -qam three; touch draft; rm .git");
    box.inWorkspace("git commit -qam moved");
    expect((await box.start()).baseCommit).toBe(tasks[0].baseCommit);
    expect(box.inTask("cat a ~/runs; git status --short")).toBe("3\nx\nx\nx\n?? draft");
  });

  test("starts from the commit of the task before, or from the base, and names a base that is missing", async () => {
    const box = makeBox();
    const first = box.inWorkspace("git tag v1 HEAD~; git rev-parse v1");
    expect(await prepareWorktree(box.scope, box.draft({ base: "main" }), first)).toEqual({ baseCommit: first });
    expect((await box.start({ base: "v1" }, "t2")).baseCommit).toBe(first);
    await expect(box.start({ base: "nope" }, "t3")).rejects.toThrow('no branch or commit "nope"');
    await expect(box.start({ branch: "main" }, "t4")).rejects.toBeInstanceOf(CommandFailure);
  });

  test("follows GitHub only where the box's branch is merely behind", async () => {
    const box = makeBox(
      `${BEGIN} git clone -q . ../other; git commit -q --allow-empty -m merged; git branch side; cd ../other`,
      {
        url: "https://github.com/team/app.git",
      },
    );
    const [local, merged] = box.inWorkspace("git rev-parse HEAD; git -C ../repo rev-parse HEAD").split("\n");
    expect((await box.start()).baseCommit).toBe(merged);
    expect((await box.start({ base: local }, "t2")).baseCommit).toBe(local);
    expect((await box.start({ base: "side" }, "t3")).baseCommit).toBe(merged);
    expect(box.inWorkspace("git rev-parse HEAD; git for-each-ref refs/walledbox-task")).toBe(local);
    const own = box.inWorkspace("git commit -q --allow-empty -m own; git rev-parse HEAD");
    expect((await box.start({}, "t4")).baseCommit).toBe(own);
    box.inWorkspace("git reset -q --hard HEAD~; mv ../repo ../gone");
    expect((await box.start({}, "t5")).baseCommit).toBe(local);
  });

  test("can be made in a repository with no commit", async () => {
    const box = makeBox("git init -q repo; cd repo");
    expect((await box.start()).baseCommit).toBe((await box.start({}, "t2")).baseCommit);
    expect(await findCheck(box.scope, box.draft())).toBeUndefined();
  });

  test("keeps what the set-up left out of the task's commits, and out of no other checkout's", async () => {
    const setUp =
      "mkdir deps tests; for n in $(seq 101); do touch deps/$n; done; touch 'tests/[x] y' lock; echo set >b";
    const box = makeBox(BEGIN, { project: { on_create: [setUp] } });
    const task = await box.start();
    box.inTask("touch tests/mine deps/late; git add -A; git commit -qm mine; touch left");
    await removeWorktree(box.scope, task);
    expect(box.inWorkspace("git diff --name-only main t1; touch lock; git status --short")).toBe(
      "left\ntests/mine\n?? lock",
    );
    expect([box.has("t1"), box.inWorkspace("git worktree list | wc -l")]).toEqual([false, "1"]);
  });

  test("names a set-up command that fails, and is made afresh the next time", async () => {
    const box = makeBox(BEGIN, { project: { on_create: ["touch half; echo no network >&2; exit 3"] } });
    await expect(box.start()).rejects.toMatchObject({
      message: expect.stringMatching(/`touch half.*exit 3/),
      output: "no network",
    });
    await saveWork(box.scope, box.draft());
    box.installed.project.on_create = [];
    await box.start();
    expect(box.inTask("git status --short --ignored; git diff main")).toBe("");
  });

  test("is made in spite of a set-up command that is known to fail in the workspace too, but of no other", async () => {
    const box = makeBox(BEGIN, { project: { on_create: ["touch half; exit 3", "touch later"] } });
    box.causes.push(setupCause("another command"));
    await expect(box.start()).rejects.toThrow("exit 3");
    box.causes.push(setupCause("touch half; exit 3"));
    await box.start();
    expect(box.inTask("git status --short --ignored")).toBe("!! half");
  });

  test("whose set-up failed starts from the commit that mends it, unless the branch was the owner's", async () => {
    const box = makeBox(`${BEGIN} git branch own`, { project: { on_create: ["cat mended"] } });
    const old = box.inWorkspace("git rev-parse HEAD");
    await expect(box.start()).rejects.toThrow("cat mended");
    await expect(box.start({ branch: "own" }, "t2")).rejects.toThrow("cat mended");
    await removeWorktree(box.scope, box.draft());
    const mended = box.inWorkspace("touch mended; git add mended; git commit -qm mended; git rev-parse HEAD");
    expect((await box.start()).baseCommit).toBe(mended);
    await expect(box.start({ branch: "own" }, "t2")).rejects.toThrow("cat mended");
    expect(box.inWorkspace("git rev-parse t1 own")).toBe(`${mended}\n${old}`);

    // The warden ended before it could store where the branch starts.
    box.inWorkspace("git commit -q --allow-empty -m later");
    expect((await box.start()).baseCommit).toBe(mended);
  });

  test("whose save was cut short loses none of the work that follows", async () => {
    const box = makeBox();
    const task = await box.start();
    box.inTask(`touch first; git add first
      tip=$(git rev-parse HEAD); work=$(git commit-tree -m saved -p HEAD $(git write-tree))
      echo forward $tip $work >~/repo/.git/worktrees/t1/walledbox-pending`);
    await prepareWorktree(box.scope, task);
    box.inTask("touch second; git add second; git commit -qm second; touch third");
    await saveWork(box.scope, task);
    expect(box.inWorkspace("git diff --name-only main t1 | xargs")).toBe("first second third");
  });

  test("that cannot be made because the box has lost git is the box's fault, not the task's", async () => {
    const box = makeBox();
    box.inWorkspace("mkdir ~/bin; ln -s $(command -v timeout bash) ~/bin");
    vi.stubEnv("PATH", `${box.scope.warden.home}/bin`);
    const error = await box.start().catch((error) => error);
    vi.unstubAllEnvs();
    expect([error.message, error instanceof CommandFailure]).toEqual([expect.stringContaining("exit 127"), false]);
  });

  test("that git has lost track of is set aside", async () => {
    const box = makeBox();
    await box.start();
    box.inTask("echo precious >draft");
    box.inWorkspace("rm -r .git/worktrees");
    await box.start();
    expect(box.inTask("git status --short; cat ../t1.kept-*/draft")).toBe("precious");
  });

  test("whose removal was cut short leaves nothing in git's folder after the next", async () => {
    const box = makeBox();
    const task = await box.start();
    await box.start({}, "t11");
    box.inWorkspace("touch ~/tasks/t1.new; rm -rf ~/tasks/t1 .git/worktrees/t1/gitdir");
    await removeWorktree(box.scope, task);
    expect(box.inWorkspace("ls .git/worktrees")).toBe("t11");
  });

  test("of a sparse, partial clone is sparse too, and saves a file outside the patterns", async () => {
    const box = makeBox(`${BEGIN} ${cloneWith("--filter=blob:none --sparse")}
      git remote set-url origin file://$HOME/repo; git sparse-checkout set api`);
    const task = await box.start({ base: "HEAD~", check: "cat api/a.txt" });
    expect(box.inTask("ls; mkdir docs; touch docs/new")).toBe("a\napi\nb");
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "passed", output: "api/a.txt" });
    expect(box.inWorkspace("git diff --name-only main~ t1")).toBe("docs/new");
  });

  test("has the workspace's submodules, whose new commits outlast it", async () => {
    const box = makeBox(`git init -q lib; (cd lib; echo 1 >l; git add l; git commit -qm l); ${BEGIN}
      git submodule -q add ../lib lib; git commit -qm lib; rm -rf ../lib`);
    const task = await box.start({ check: "cat lib/l" });
    box.inTask("echo 2 >>lib/l");
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "passed", output: "1\n2" });
    await removeWorktree(box.scope, task);
    expect(box.has("t1")).toBe(false);
    expect(box.inWorkspace("git status --short; cat lib/l; git -C lib rev-parse t1")).toBe(
      `1\n${box.inWorkspace("git rev-parse t1:lib")}`,
    );
  });

  test("stays if it holds a repository that its branch cannot", async () => {
    const box = makeBox();
    const task = await box.start();
    box.inTask("git init -q inner; touch inner/file outer");
    await removeWorktree(box.scope, task);
    expect([box.has("t1/inner/file"), box.inWorkspace("git diff --name-only main t1")]).toEqual([true, "outer"]);
  });
});

const commit = (file, text = file) => `echo ${text} >${file}; git add -A; git commit -qm ${file};`;

test.each([
  ["on its branch", "", "left"],
  ["with stale locks", 'touch "$(git rev-parse --git-dir)/index.lock" ~/repo/.git/refs/heads/t1.lock;', "left"],
  ["detached", `git checkout -q --detach; ${commit("x")}`, "left x"],
  ["on a new branch", `${commit("x")} git checkout -qb side main; ${commit("y")}`, "left x y"],
  ["at an older commit", `${commit("x")} git checkout -q main~;`, "left x"],
  ["on another task's branch", `${commit("x")} git checkout -q other;`, "left x"],
  ["on an orphan branch", "git checkout -q --orphan fresh;", "left"],
  ["in mid-rebase", `${commit("x")} ${commit("b", "mine")} ${commit("y")} ! git rebase other;`, "b left theirs x y"],
  ["at the first conflict of a rebase", `${commit("b", "mine")} ${commit("y")} ! git rebase other;`, "b left y"],
  ["in mid-merge", `${commit("b", "mine")} ! git merge other; echo mine >b;`, "b left theirs"],
])("work that the agent left %s is saved, whatever the hooks say", async (_, agent, files) => {
  const box = makeBox(`${BEGIN} git checkout -qb other; touch theirs; ${commit("b", "theirs")} git checkout -q main`);
  const task = await box.start();
  const other = box.inWorkspace("git rev-parse other");
  box.inTask(`${agent} touch left; cd ~/repo/.git; mkdir -p hooks; git config commit.gpgSign true
    for hook in pre-commit prepare-commit-msg reference-transaction post-checkout; do ln -s /bin/false hooks/$hook; done`);
  await saveWork(box.scope, task);
  const saved = box.inWorkspace("git rev-parse t1");
  await saveWork(box.scope, task);
  expect(box.inWorkspace("git diff --name-only main t1 | xargs")).toBe(files);
  expect(box.inTask("cat b")).toBe(files.startsWith("b") ? "mine" : "b");
  expect(box.inTask("git status; git rev-parse HEAD other")).toBe(
    `On branch t1\nnothing to commit, working tree clean\n${saved}\n${other}`,
  );
});

describe("the check", () => {
  const withFiles = (files) =>
    `${BEGIN} ${Object.entries(files)
      .map(([name, content]) => `echo '${content}' >${name};`)
      .join(" ")} git add -A; git commit -qm files`;
  const node = (more = {}) => JSON.stringify({ scripts: { test: "node test.js" }, ...more });
  const needy = node({ devDependencies: { vitest: "4" } });

  test.each([
    [{ "package.json": node() }, {}, "npm test"],
    [{ "package.json": needy, "package-lock.json": "{}" }, {}, "npm ci && npm test"],
    [{ "package.json": needy }, { on_create: ["npm install"] }, "npm test"],
    [{ "package.json": node({ scripts: { test: "echo no test specified && exit 1" } }) }, {}, undefined],
    [{ "pyproject.toml": "" }, {}, "python3 -m pytest"],
    [{ "pyproject.toml": "" }, { on_create: ["poetry install --no-interaction"] }, "poetry run pytest"],
    [{ "package.json": "{", Makefile: "test:" }, {}, "make test"],
    [{ "web/go.mod": "", Makefile: "test:" }, { folder: "web" }, "go test ./..."],
    [{ Makefile: "test:" }, { folder: "web/" }, "cd .. && make test"],
  ])("of %j with %j is guessed as %s", async (files, project, command) => {
    const box = makeBox(withFiles(files), { project });
    expect((await findCheck(box.scope, box.draft()))?.command).toBe(command);
  });

  test("is the task's, else the box's, else a guess that the agent cannot change", async () => {
    const box = makeBox(withFiles({ Makefile: "test:" }));
    const task = await box.start();
    box.inTask(`git rm -q Makefile; ${commit("go.mod")}`);
    expect(await findCheck(box.scope, task)).toEqual({ command: "make test", commandFrom: "guess" });
    box.installed.tasks.check = "box";
    expect(await findCheck(box.scope, task)).toEqual({ command: "box", commandFrom: "box" });
    expect(await findCheck(box.scope, { ...task, check: "own" })).toEqual({ command: "own", commandFrom: "task" });
    expect(await findCheck(box.scope, { ...task, check: "" })).toBeUndefined();
    box.installed.tasks.check = "";
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "not-checked" });
  });

  test("sees uncommitted files once they are committed, and never ignored ones", async () => {
    const box = makeBox(withFiles({ ".gitignore": "deps/" }));
    const task = await box.start({ check: "touch litter; cat new deps/d" });
    box.inTask("echo new >new; mkdir deps; echo agent >deps/d");
    const verification = await verifyTask(box.scope, task);
    expect(verification).toMatchObject({
      result: "failed",
      exitCode: 1,
      commit: box.inWorkspace("git rev-parse t1"),
      output: expect.stringMatching(/^new\n.*ignored files of the worktree: deps\/.*project\.on_create/s),
    });
    box.installed.project.on_create = ["mkdir deps; echo set-up >deps/d"];
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "passed", output: "new\nset-up" });
    expect([box.has("t1-check"), box.has("t1/litter")]).toEqual([false, false]);
  });

  test("fails when it takes too long, or when the commit breaks the set-up", async () => {
    const box = makeBox(BEGIN, { project: { on_create: ["cat a"] }, tasks: { check_minutes: 0.05 } });
    const task = await box.start({ check: "sleep 60" });
    expect(await verifyTask(box.scope, task)).toMatchObject({
      result: "failed",
      output: expect.stringContaining("check_minutes"),
    });
    box.inTask("rm a");
    expect(await verifyTask(box.scope, task)).toMatchObject({
      result: "failed",
      output: expect.stringContaining("`cat a` failed"),
    });
  });

  test("of a branch with no change counts, unless it is a guess that was failing already", async () => {
    const box = makeBox(withFiles({ "package.json": node() }));
    const task = await box.start();
    const results = [];
    for (const check of [undefined, "false", "true"])
      results.push((await verifyTask(box.scope, { ...task, check })).result);
    expect(results).toEqual(["not-checked", "failed", "passed"]);
  });

  test("of a wave's task needs a change, and the critic's approval", async () => {
    const box = makeBox();
    const task = await box.start({ check: "true", source: { type: "wave", number: 1 } });
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "failed", output: "Nothing was changed." });
    box.inTask("touch fix");
    expect(await verifyTask(box.scope, task)).toMatchObject({ result: "passed", review: "So I say." });
    expect(await verifyTask(box.scope, { ...task, text: "bad" })).toMatchObject({
      result: "failed",
      output: "The critic turned it down: So I say.",
    });
  });
});
