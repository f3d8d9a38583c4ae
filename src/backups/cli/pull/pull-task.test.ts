import { expect, test } from "vitest";
import { findPulledRef, formatTaskPull } from "./pull-task.ts";
import { makeProject } from "./test-rig.ts";

const onBranch = (name: string, subject: string) =>
  `git checkout -q ${name} 2>/dev/null || git checkout -qb ${name} main; git commit -qm ${subject} --allow-empty; git checkout -q main`;

test("only the task's branch is fetched or moved, and what an undo took keeps a name", {
  timeout: 120_000,
}, async () => {
  const project = await makeProject();
  const work = { ref: "refs/heads/task/t1", folder: "/none", baseCommit: project.inBox("git rev-parse HEAD").trim() };
  project.inBox(`${onBranch("task/t1", "first")}; ${onBranch("task/t10", "other")}; echo new >a`);
  const pulled = await project.pull({}, work);
  expect(project.subjects()).toEqual(["task/t1 first"]);
  expect(formatTaskPull(pulled, { id: "t1", ...work }, findPulledRef(pulled, "box", work))).toContain(
    "To merge it, run `git merge box/task/t1` there.",
  );

  await project.pull();
  const others = project.subjects().filter((line) => !line.startsWith("task/t1 "));
  project.inBox(`git branch -f task/t1 main; git branch -qD task/t10; git commit -qam later`);
  await project.pull({}, work);
  expect(project.subjects().sort()).toEqual([...others, "task/t1 two", "task/t1@DATE first"].sort());
});
