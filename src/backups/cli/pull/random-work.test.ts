import { expect, test } from "vitest";
import { LIST_TIPS, randomGitWork } from "../../../../lab/support/git-work.ts";
import { makeProject } from "./test-rig.ts";

const lines = (text) => text.split("\n").filter(Boolean);

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  "no commit of random work is lost, with seed %i",
  { timeout: 300_000 },
  async (seed) => {
    const box = await makeProject();
    const seen = new Set();
    for (const [at, step] of randomGitWork(seed, 20, "../root").entries()) {
      for (const id of lines(box.inBox(`${step}\n${LIST_TIPS}`))) seen.add(id);
      // Some seeds pull often, and some only at the end.
      await (at % (seed * 3) === seed * 3 - 1 ? box.pull() : box.sync());
    }
    expect((await box.pull()).left).toEqual([]);
    const reached = new Set(
      lines(box.asOwner("git rev-list --all --objects --no-object-names; git fsck --no-dangling")),
    );
    expect(seen.size).toBeGreaterThan(5);
    expect([...seen].filter((id) => !reached.has(id))).toEqual([]);

    const branches = lines(box.inBox("git for-each-ref --format='%(refname:lstrip=2) %(objectname)' refs/heads"));
    const pulled = lines(box.asOwner("git for-each-ref --format='%(refname:lstrip=3) %(objectname)' refs/remotes/box"));
    const plain = pulled.filter((line) => !line.includes("@")).map((line) => line.replace("%40", "@"));
    expect(plain.sort()).toEqual(branches.sort());
    expect((await box.pull()).text).toContain("Nothing is new.");

    const [head, files] = lines(box.inBox("git rev-parse HEAD^{tree}; git add -A; git write-tree"));
    const uncommitted = box.asOwner("git for-each-ref --format='%(tree)' refs/remotes/box/@uncommitted");
    expect(uncommitted.trim()).toBe(files === head ? "" : files);
  },
);
