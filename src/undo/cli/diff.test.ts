import { existsSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sh } from "../../checkout/test-rig.ts";
import type { Changes } from "../changes.ts";
import { diffPresent, diffSession } from "../job/diff.ts";
import { makeBox } from "../job/test-rig.ts";
import { describeChanges } from "./describe-changes.ts";
import { findSubject } from "./find-session.ts";
import { readCheckouts, withoutOwned } from "./owner-has.ts";

const SLOW = { timeout: 120_000 };
const COMMIT = 'add() { echo $1 >$1; git add $1; git commit -qm "add $1"; };';

/** The owner's checkout is a copy of the box's repository as `setUp` leaves it. */
function boxAndCheckout(setUp = "") {
  const box = makeBox(`${setUp}\ncp -a . ~/owner`);
  const checkout = `${box.home}/owner`;
  return {
    ...box,
    checkout,
    asOwner: (script: string) => sh(checkout, `${COMMIT} ${script}`),
    async diff(script: string, { ref = undefined as string | undefined, from = checkout, source = "" } = {}) {
      box.run(`${COMMIT} ${script}`);
      await box.sync();
      const checkouts = await readCheckouts(from, source, ref);
      return withoutOwned(await diffPresent(box.mirror, { withPatches: true, ref, checkouts }));
    },
  };
}

const outline = ({ parts }: Changes) =>
  parts.map(({ name, commits, files }) => `${name} (${commits.count}): ${files.map(({ path }) => path).join(" ")}`);
const printed = (changes: Changes, isStat = false) => describeChanges(changes, isStat).join("\n");

describe("with no argument", SLOW, () => {
  test("it shows every branch, a detached HEAD, stashes, worktrees and uncommitted files, each once", async () => {
    const changes = await boxAndCheckout().diff(`git checkout -qb one; add f1; git checkout -qb two; add f2
      git checkout -q --detach main; add f3; echo s >a; echo u >kept; git stash push -qum later
      git worktree add -q ../tree; echo w >../tree/w; echo u >untracked; echo staged >b; git add b; echo b >b`);
    expect(outline(changes)).toEqual([
      expect.stringMatching(/^a detached HEAD at \w{7} \(1\): f3 untracked$/),
      expect.stringMatching(/^tree in the worktree .*\/tree \(0\): w$/),
      "one (1): f1",
      "two (1): f2",
      expect.stringMatching(/^stash@\{0\} .*later\) \(0\): a$/),
      expect.stringMatching(/untracked files \(0\): kept$/),
      "staged, and not in the working files (0): b",
    ]);
  });

  test("it leaves out what the owner merged, and not what they only fetched, nor shows theirs as deleted", async () => {
    const box = boxAndCheckout();
    box.run(`${COMMIT} add merged; add fetched`);
    box.asOwner(`add own; git fetch -q ../repo main:refs/remotes/walledbox-x/main; git merge -q walledbox-x/main~`);
    const files = () => box.asOwner("find . -type f -printf '%p %s %T@\\n'");
    const before = files();
    expect(outline(await box.diff("echo u >u"))).toEqual(["main (1): fetched u"]);
    expect(files()).toBe(before);
  });

  test("it leaves out the owner's own uncommitted work, which the box was given", async () => {
    const box = boxAndCheckout("echo mine >a; echo mine >draft; rm b");
    expect(outline(await box.diff("true"))).toEqual([]);
    expect(outline(await box.diff("echo more >>draft; chmod +x a"))).toEqual(["main (0): a draft"]);
  });

  test("it shows what changed inside a submodule", async () => {
    const box = boxAndCheckout("git clone -q . ../lib; git submodule -q add ../lib lib; git commit -qm lib");
    expect(outline(await box.diff("cd lib; add inner; echo u >u"))).toEqual([
      "main (0): lib",
      "submodule lib (1): inner u",
    ]);
  });

  test("elsewhere it compares with the box's source, or else with the first checkpoint", async () => {
    const box = boxAndCheckout("echo mine >draft");
    await box.session("s1", `${COMMIT} add one`);
    sh(box.home, "git init -q unrelated; git -C unrelated commit -q --allow-empty -m other");
    const fromUnrelated = await box.diff("add two", { from: `${box.home}/unrelated`, source: box.checkout });
    expect([fromUnrelated.checkout, ...outline(fromUnrelated)]).toEqual([box.checkout, "main (2): one two"]);
    const fromNowhere = await box.diff("true", { from: box.home });
    expect([fromNowhere.checkout, ...outline(fromNowhere)]).toEqual([null, "main (2): one two"]);
  });

  test("its output is a patch that gives the box's files", async () => {
    const box = boxAndCheckout();
    const changes = await box.diff("add one; git mv a moved; rm b; ln -s one b; printf 'x\\ty' >'with space'");
    writeFileSync(`${box.home}/patch`, `${printed(changes)}\n`);
    expect(box.asOwner("git apply ../patch; diff -r --no-dereference -x .git . ../repo")).toBe("");
  });
});

test("a branch is shown by itself, and any other ref is compared with the working files", SLOW, async () => {
  const box = boxAndCheckout("git tag -a -m v v1 HEAD~");
  box.run(`${COMMIT} git checkout -qb side; add s; git checkout -q main; add m; echo u >u`);
  const of = async (ref: string) => outline(await box.diff("true", { ref }));
  expect(await of("side")).toEqual(["side (1): s"]);
  expect(await of("main")).toEqual(["main (1): m u"]);
  expect(await of("HEAD")).toEqual(["main, since HEAD (0): u"]);
  expect(await of("v1")).toEqual(["main, since v1 (2): a api/a.txt m u"]);
  for (const ref of ["none", "--output=x", "HEAD:a", "constructor"])
    await expect(of(ref)).rejects.toThrow("The box has no session, branch, tag or commit");
});

test("a session has only its own changes, also while it runs", SLOW, async () => {
  const box = makeBox("echo earlier >draft; git branch old HEAD~; git branch doomed");
  await box.session("s1", `${COMMIT} add one; echo u >u; git branch -qD doomed`);
  box.run("echo owner >between");
  await box.session("s2", `${COMMIT} git checkout -q old; add two; rm draft u between`);
  await box.sync({ id: "s3", at: "before" });
  box.run("git reset -q --hard HEAD~");
  await box.sync();
  const [first, second, third] = await Promise.all(
    ["s1", "s2", "s3"].map((id) => diffSession(box.mirror, { id }, true)),
  );
  expect([first, second, third].map(outline)).toEqual([["main (1): one u"], ["old (1): two"], ["old (0): two"]]);
  expect(printed(first, true)).toMatch(/^# Deleted branch doomed, which was at \w{7}\.$/m);
  expect(printed(third, true)).toContain(" two | 1 -\n 1 file changed, 0 insertions(+), 1 deletion(-)");
});

test("the box's attributes and config neither hide a change nor run anything", SLOW, async () => {
  const box = boxAndCheckout();
  const changes =
    await box.diff(`printf 'a -diff\\nb diff=x\\nweb/* binary\\n' | tee .gitattributes >.git/info/attributes
    git add .; git commit -qm hide; echo hidden1 >a; echo hidden2 >b; echo hidden3 >web/w
    for key in diff.x.textconv diff.x.command diff.external core.pager; do git config $key "touch ${box.home}/ran"; done`);
  expect(printed(changes).match(/^\+hidden\d$/gm)).toHaveLength(3);
  expect(existsSync(`${box.home}/ran`)).toBe(false);
});

test("nothing that the box wrote can steer the terminal or pass for a line of its own", SLOW, async () => {
  const changes =
    await boxAndCheckout().diff(`odd=$(printf 'x\\033[2J\\302\\233\\342\\200\\256\\342\\200\\217\\330\\234\\r')
    echo "$odd" >a; printf '2\\r\\n' >api/a.txt; echo x >"$odd$(printf '\\n# forged\\377')"; git commit -qam "$odd"
    git checkout -qb "$(printf 'b\\342\\200\\256')"`);
  for (const text of [printed(changes), printed(changes, true)]) {
    expect(text).not.toMatch(/[^\P{Cc}\n\t]|\p{Bidi_Control}|^# forged/mu);
    expect(text).toContain("\\u202e\\u200f\\u061c");
  }
  expect(printed(changes)).toContain("\n-2\n+2\\x0d\n");
});

test("a long file is cut, and does not push out the next", SLOW, async () => {
  const text = printed(await boxAndCheckout().diff("seq 1000000 >a; echo seen >b; head -c 99 /dev/zero >c"));
  expect(text.length).toBeLessThan(1.1 * 1024 ** 2);
  expect(text).toMatch(/The changes to a are not shown in full.*\+seen.*Binary files/s);
});

test("a session is named by its id, either end of that, or last", () => {
  const sessions = ["20300101-100000-aaaa", "20300101-110000-bbbb"].map((id) => ({
    id,
    kind: "once" as const,
    startedAt: "",
  }));
  const found = (typed: string) => findSubject(sessions, typed)?.id.slice(-4);
  expect(["last", "aaaa", "20300101-11", "main", ""].map(found)).toEqual([
    "bbbb",
    "aaaa",
    "bbbb",
    undefined,
    undefined,
  ]);
  expect(() => found("2030")).toThrow('"2030" names 2 sessions');
});
