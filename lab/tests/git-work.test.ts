// All that the agent makes in git comes out of a real box, through the real commands.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { lfsObjectName } from "../../src/backups/lfs.ts";
import { git } from "../git.ts";
import { bash, requestsWith, waitUntilDone } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { LIST_TIPS, randomGitWork } from "../support/git-work.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";

const box = boxNamed();
const checkout = sampleRepository();
const remote = `walledbox-${box.name}`;
const sh = (script) => succeeds(box.sh(`set -e\n${script}`));
const pull = (...args) => box.cli(["pull", ...args], { cwd: checkout });
const subject = (name) => git(checkout, "log", "-1", "--format=%s", `${remote}/${name}`);

beforeAll(async () => {
  const library = sampleRepository({ "lib.txt": "A library\n" });
  git(checkout, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library, "lib");
  git(checkout, "commit", "-qm", "Add a library");
  await startBox({ name: box.name, repo: checkout });
});
afterAll(() => box.cli(["destroy", "--yes"]));

test("a detached HEAD, a submodule, LFS objects, worktrees and an uncommitted file are named and pulled", async () => {
  const digest = await sh(`exec 3>&1 >&2
    git switch -q --detach; git -C lib commit -q --allow-empty -m Inner
    git lfs track '*.bin'; echo large >big.bin; git add -A; git commit -qm Detached; touch big.bin; echo draft >draft.txt
    for at in /root /tmp /opt; do git worktree add -q --detach $at/in-\${at#/} main; echo $at >$at/in-\${at#/}/note; done
    git init -q --ref-format=reftable tables; git -C tables commit -q --allow-empty -m Tables
    git -C tables worktree add -q --detach /srv/more; git -C /srv/more commit -q --allow-empty -m More
    echo x >tables/x; git -C tables stash -qu; git add tables; git commit -qm Tables
    sha256sum big.bin >&3`);
  const printed = await succeeds(pull("--branch", "review"));
  expect(printed).toMatch(/@detached.* Detached\n.*big\.bin +\| \+3 -0.*In the submodule lib:.* Inner\n/s);
  expect(printed).toMatch(/In the submodule tables, which you have not checked out:.* More\n.*@stash-0/s);
  expect(printed).toContain(`Not committed in /workspace: draft.txt. Fetched as ${remote}/@uncommitted.`);
  expect(printed).toMatch(/Left behind:\n +\/opt\/in-opt, because [^\n]+\nYou can/);
  const files = ["@uncommitted:draft.txt", "@worktree-in-root-uncommitted:note", "@worktree-in-tmp-uncommitted:note"];
  expect(git(checkout, "show", ...files.map((file) => `${remote}/${file}`))).toBe("draft\n/root\n/tmp");
  expect(git(join(checkout, "lib"), "log", "-1", "--format=%s", git(checkout, "rev-parse", "review:lib"))).toBe(
    "Inner",
  );
  expect(readFileSync(join(checkout, ".git/lfs", lfsObjectName(digest.slice(0, 64))), "utf8")).toBe("large\n");
});

test("`done` and `destroy` name the uncommitted file, and `destroy` says what `pull` would leave", async () => {
  await hosts.model.play({ match: "Leave a draft", steps: [bash("walledbox done Finished"), { text: "Over." }] });
  await succeeds(box.cli(["run", "Leave a draft"]));
  await waitUntilDone(box);
  const named = "1 change in /workspace is not committed: draft.txt.";
  expect(await requestsWith(named)).not.toEqual([]);
  expect((await reported(box, "inbox")).done).toContain(named);
  const { stderr } = await box.cli(["destroy"]);
  expect(stderr).toMatch(/1 uncommitted change \(draft\.txt\).*no ignored files.*leave behind: \/opt\/in-opt\./s);
});

test("a checkout that shares no history gets nothing, unless --into names it", async () => {
  const other = sampleRepository({ "other.txt": "Another project\n" });
  const contents = () => [git(other, "for-each-ref"), git(other, "count-objects", "-v")];
  const before = contents();
  expect(await box.cli(["pull"], { cwd: other })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("shares no history"),
  });
  expect(contents()).toEqual(before);
  expect((await reported(box, "pull", "--into", other)).branches).toMatchObject([{ ref: `${remote}/main` }]);
});

test("`pull` says if the mirror refused a ref or could not be updated, and still fetches the rest", async () => {
  await sh(`git switch -qf main; git worktree remove --force /opt/in-opt; mv tables /srv
    git commit -q --allow-empty -m Sound; echo ${"1".repeat(40)} >.git/refs/heads/broken`);
  expect(await pull()).toMatchObject({ code: 1, stderr: expect.stringContaining("refs/heads/broken") });
  expect(subject("main")).toBe("Sound");
  await sh("rm .git/refs/heads/broken; mv .git /srv/moved");
  const stale = await pull("--json");
  expect(stale).toMatchObject({ code: 0, stderr: expect.stringContaining("could not be brought up to date") });
  expect(JSON.parse(stale.stdout).isFresh).toBe(false);
  await sh("mv /srv/moved .git");
});

test("after a restore, the branch's name follows the box, and the work that was given up gets a date", async () => {
  const { id } = await reported(box, "snapshot");
  const junk = await sh("git commit -q --allow-empty -m Junk; git rev-parse HEAD");
  await succeeds(pull());
  await reported(box, "restore", id);
  await sh("git commit -q --allow-empty -m Good");
  const [, kept] = /^rewritten .*\/main .*^kept +\S+\/(main@\S+)/ms.exec(await succeeds(pull()));
  expect([subject("main"), subject(kept)]).toEqual(["Good", "Junk"]);
  expect(await sh("git -c safe.directory='*' --git-dir=/walledbox/mirror rev-parse main")).toBe(junk);
});

test("every commit of random work that a sync saw is in the checkout after `pull`", async () => {
  const seen = new Set();
  // This seed amends, detaches, edits, resets, stashes, tags, rebases, deletes main, commits and branches.
  for (const step of randomGitWork(202, 10, "/root")) {
    for (const id of (await sh(`${step}\n${LIST_TIPS}`)).split("\n").filter(Boolean)) seen.add(id);
    await reported(box, "mirror", "sync");
  }
  await succeeds(pull());
  const reached = new Set(git(checkout, "rev-list", "--all", "--objects", "--no-object-names").split("\n"));
  expect(seen.size).toBeGreaterThan(5);
  expect([...seen].filter((id) => !reached.has(id))).toEqual([]);
});
