import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { PATHS } from "../../box/paths.ts";
import { BEGIN, makeHome, sh } from "../../checkout/test-rig.ts";
import { syncMirror } from "./mirror.ts";
import { openIndex } from "./mirror-index.ts";

vi.mock("./mirror-index.ts", { spy: true });
const real = await vi.importActual("./mirror-index.ts");

/** The box's root is `home`, and it has the worktree of a task. */
function makeBox() {
  const home = makeHome(BEGIN);
  const [workspace, worktree] = [join(home, "repo"), join(home, PATHS.tasks, "t1")];
  mkdirSync(join(home, PATHS.tasks), { recursive: true });
  sh(workspace, `git worktree add -q -b task ${worktree}; echo ${PATHS.tasks}/t1/.git >.git/worktrees/t1/gitdir`);
  const volumes = { root: home, folders: ["/repo", "/var"] };
  const sync = async () => (await syncMirror("/repo", join(home, "../mirror"), { volumes })).state;
  return { workspace, worktree, sync };
}

test("a worktree that is removed while it is read is no error, and its branch is kept", async () => {
  const { worktree, sync } = makeBox();
  vi.mocked(openIndex).mockImplementation(async (...args) => {
    const index = await real.openIndex(...args);
    if (index.folder === worktree) rmSync(worktree, { recursive: true });
    return index;
  });
  const { left, repositories } = await sync();
  expect([left, repositories[0].worktrees]).toEqual([[], []]);
  expect(repositories[0].refs).toHaveProperty(["refs/heads/task"]);
});

test("a task's worktree that cannot be read is an error, unless it is marked as half made", async () => {
  const { workspace, worktree, sync } = makeBox();
  sh(workspace, "echo torn >.git/worktrees/t1/index");
  expect((await sync()).left).toMatchObject([{ path: `${PATHS.tasks}/t1`, isError: true }]);
  sh(workspace, `touch ${worktree}.new`);
  expect((await sync()).left).toEqual([]);
});
