import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Changes } from "../changes.ts";
import { diffPresent, diffSession, diffTask } from "./diff.ts";
import { bringTaskBack, checkBranches, planTaskUndo, takeTaskBack } from "./task-branch.ts";
import { makeBox } from "./test-rig.ts";

const ADD = 'add() { echo $1 >$1; git add $1; git commit -qm "add $1"; };';
/** t1 is in review, t2 builds on it and is at work, and so is t3. The owner has a change of their own. */
const TASKS = `${ADD} git checkout -qb t1; add one; git checkout -q main; echo mine >a
  git worktree add -qb t2 ../t2 t1; (cd ../t2; add two; echo loose >loose)
  git worktree add -qb t3 ../t3 main; (cd ../t3; add three; echo draft >draft)`;

async function boxWithTasks() {
  const box = makeBox();
  await box.session("round", TASKS);
  const commit = (name: string) => box.run(`git rev-parse ${name}`).trim();
  const work = (id: string, base: string) => ({
    ref: `refs/heads/${id}`,
    folder: `${box.home}/${id}`,
    baseCommit: commit(base),
  });
  return { ...box, commit, t1: work("t1", "main"), t2: work("t2", "t1") };
}
const outline = ({ parts }: Changes) =>
  parts.map(({ name, commits, files }) => `${name.split(" ")[0]} ${commits.count}: ${files.map(({ path }) => path)}`);

describe("a task's work", { timeout: 120_000 }, () => {
  test("diff shows each task's own, with its uncommitted files", async () => {
    const box = await boxWithTasks();
    expect(outline(await diffTask(box.mirror, box.t1, true))).toEqual(["t1 1: one"]);
    expect(outline(await diffTask(box.mirror, box.t2, true))).toEqual(["t2 1: loose,two"]);
    const all = ["main 0: a", "t1 1: one", "t2 1: loose,two", "t3 1: draft,three"];
    expect(outline(await diffPresent(box.mirror, { withPatches: false, checkouts: [] })).sort()).toEqual(all);
    expect(outline(await diffSession(box.mirror, { id: "round" }, false)).sort()).toEqual(all);
  });

  test("diff spans the sessions of a task of run", async () => {
    const box = makeBox();
    for (const name of ["s1", "s2", "s3", "s4"]) await box.session(name, `${ADD} add ${name}`);
    expect(outline(await diffSession(box.mirror, { id: "s2", lastId: "s3" }, false))).toEqual(["main 2: s2,s3"]);
  });

  test("an undo takes that alone, and it comes back after the box has dropped it", async () => {
    const box = await boxWithTasks();
    const rest = () => box.run("git rev-parse main t1 t3; git status --porcelain; git -C ../t3 status --porcelain");
    const before = rest();
    const { saved, commits, files } = await planTaskUndo(box, box.t2);
    expect([commits.count, files.map(({ path }) => path)]).toEqual([1, ["loose", "two"]]);
    await takeTaskBack(box, box.t2);
    expect([box.commit("t2"), existsSync(box.t2.folder), rest()]).toEqual([box.t2.baseCommit, false, before]);
    expect(box.run("git worktree list")).not.toContain("/t2");

    box.run("git reflog expire --expire=now --all; git gc -q --prune=now");
    await box.sync();
    expect(await planTaskUndo(box, box.t2)).toMatchObject({ saved: null });
    await bringTaskBack(box, box.t2, saved);
    expect([box.run("git fsck --no-dangling; git show t2:loose t2:two"), rest()]).toEqual(["loose\ntwo\n", before]);
  });

  test("the plan names the branches that build on it or have merged it", async () => {
    const box = await boxWithTasks();
    box.run("git merge -q --no-ff t1");
    await box.sync();
    expect((await planTaskUndo(box, box.t1)).alsoOn).toEqual(["main", "t2"]);
  });

  test("a branch is not moved under /workspace, nor over commits that were not saved", async () => {
    const box = await boxWithTasks();
    box.run(`${ADD} cd ../t2; add unsaved`);
    await expect(takeTaskBack(box, box.t2)).rejects.toThrow();
    expect(box.run("cat ../t2/unsaved; git show t2:unsaved")).toBe("unsaved\nunsaved\n");
    box.run("git checkout -q t1");
    await box.sync();
    await expect(planTaskUndo(box, box.t1)).rejects.toThrow("is checked out in");
    await expect(bringTaskBack(box, box.t2, box.commit("t3"))).rejects.toThrow("has new commits");
  });

  test("after an undo of the round, and of that undo, the branches say what became of each task", async () => {
    const box = await boxWithTasks();
    const questions = [box.t1, box.t2].map((work) => ({ ...work, commit: box.commit("t1") }));
    const ask = async () => (await checkBranches(box, questions)).map((answer) => Object.values(answer).join());
    const { undo } = await box.undo("round");
    expect(await ask()).toEqual(["false,false,false", "false,false,false"]);
    await box.undo(undo);
    expect(await ask()).toEqual(["true,true,false", "true,true,true"]);
  });
});
