import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cloneWith } from "../../../checkout/test-rig.ts";
import { syncMirror } from "../../job/mirror.ts";
import { readMirror } from "../../job/mirror-read.ts";
import { lfsObjectName } from "../../lfs.ts";
import { stateFromReport } from "./from-report.ts";
import { checkBranchName, makeLocalBranch } from "./local-branch.ts";
import { listFirstCommits, refuseUnrelated } from "./shared-history.ts";
import { makeProject } from "./test-rig.ts";

vi.setConfig({ testTimeout: 120_000 });

const commit = (subject) => `echo ${subject} >>a; git commit -qam ${subject};`;
const SUBMODULES = `git clone -q . ../inner; git clone -q . ../lib
  (cd ../lib; git submodule -q add ~/inner inner; git commit -qm inner)
  git submodule -q add ../lib lib; git submodule -q update --init --recursive; git commit -qm lib;`;

test("a detached HEAD, every stash, a worktree, notes and uncommitted files are pulled, and nothing else changes", async () => {
  const box = await makeProject("git tag ours; git tag moved");
  box.inBox(`for n in 1 2; do echo $n >b; git stash -qm $n; done; git notes add -m note
    git switch -q --detach; ${commit("loose")} git tag -f moved; echo staged >b; git add b; echo later >b; echo x >draft
    git worktree add -q --detach ../root/tree; cd ../root/tree; ${commit("beside")} echo x >other`);
  const own = () => box.asOwner("git status -sb; git show-ref --heads --tags; git stash list; cat .git/config");
  const before = own();
  const { text } = await box.pull();
  expect(box.subjects()).toEqual([
    "@detached loose",
    "@ref-notes%2Fcommits Notes added by 'git notes add'",
    "@staged Staged files in the box",
    "@stash-0 On main: 2",
    "@stash-1 On main: 1",
    "@tags/moved loose",
    "@uncommitted Uncommitted files in the box",
    "@worktree-tree-detached beside",
    "@worktree-tree-uncommitted Uncommitted files in the box",
    "main two",
  ]);
  expect([box.asOwner("git show box/@staged:b box/@uncommitted:b"), own()]).toEqual(["staged\nlater\n", before]);
  expect(text).toMatch(/^new {2}box\/@detached {2}\w{12}\n +\w{7} loose\n +a +\| \+1 -0\n +1 file changed, \+1 -0$/m);
  const named = `Not committed in ${box.copy}: b, draft. Fetched as box/@uncommitted.`;
  expect(text).toContain(named);
  expect((await box.pull()).text).toMatch(new RegExp(`^${named}\n.*other.*\nNothing is new`));
});

test.each([
  ["a mirror with a record", false],
  ["an earlier release's mirror", true],
])("from %s, plain names follow the box and old tips get a date", async (_, isOld) => {
  const box = await makeProject();
  async function pull() {
    const report = await syncMirror(box.copy, box.mirror);
    return box.pull(isOld ? { state: stateFromReport(new Map((await readMirror([], box.mirror)).refs), report) } : {});
  }
  box.inBox(`${commit("junk")} git branch side`);
  await pull();
  box.inBox(`git reset -q --hard HEAD~; git branch -qD side; ${commit("good")}`);
  expect((await pull()).text).toMatch(/^rewritten {2}box\/main .*^kept {2}box\/main@.*^gone {2}box\/side$/ms);
  box.inBox(commit("more"));
  await pull();
  expect(box.subjects()).toEqual(["main more", "main@DATE junk", "side@DATE junk"]);
  expect(box.inBox(`git --git-dir=${box.mirror} log -1 --format=%s main`)).toBe("junk\n");
});

test("names that an earlier release pulled are put right, and files that the box gave up lose their plain name", async () => {
  const box = await makeProject();
  box.inBox(`${commit("junk")} echo x >draft`);
  await box.pull();
  box.inBox(`git reset -q --hard HEAD~; rm draft; ${commit("good")}`);
  await box.sync();
  box.asOwner(`git fetch -q ${box.mirror} '+refs/heads/*:refs/remotes/box/*'`);
  await box.pull();
  expect(box.subjects()).toEqual(["@uncommitted@DATE Uncommitted files in the box", "main good", "main@DATE junk"]);
});

test("uncommitted files that the box has since committed leave no name behind", async () => {
  const box = await makeProject();
  box.inBox("echo x >draft");
  await box.pull();
  box.inBox(`git add draft; git commit -qm draft; ${commit("more")}`);
  await box.pull();
  expect(box.subjects()).toEqual(["main more"]);
});

test("awkward branch names are all pulled", async () => {
  const box = await makeProject("git config core.ignorecase true");
  const long = "x".repeat(245);
  for (const subject of ["first", "second"]) {
    box.inBox(
      `git switch -q --detach main; ${commit(subject)} for name in Fix fix @uncommitted ${long}; do git branch -f $name; done`,
    );
    await box.pull();
  }
  const plain = box.subjects().filter((line) => !line.includes("@"));
  expect(plain).toEqual(["%40uncommitted second", "Fix second", "fix%3 second", "main two", `${long} second`]);
  expect((await box.pull()).text).toContain("Nothing is new");
});

test("the commits and uncommitted files of nested submodules arrive in the owner's submodules", async () => {
  const box = await makeProject(SUBMODULES);
  expect((await box.pull()).text).not.toContain("submodule");
  box.inBox(`(cd lib/inner; ${commit("deep")} echo x >draft); (cd lib; git switch -q --detach; ${commit("passing")})
    git commit -qam bump; (cd lib; git switch -q --detach HEAD~; ${commit("final")}); git commit -qam again`);
  const { text, left } = await box.pull();
  expect([text, left]).toEqual([expect.stringMatching(/In the submodule lib\/inner:.* deep.*inner: draft/s), []]);
  // The first bump names a commit that was at no ref of the submodule at any sync.
  const follow = (ref) =>
    `git checkout -q ${ref}; git submodule -q update --recursive --no-fetch; tail -qn1 lib/a lib/inner/a`;
  expect(box.asOwner(`${follow("box/main~")}; ${follow("box/main")}`)).toBe("passing\ndeep\nfinal\ndeep\n");
  expect(box.asOwner("git -C lib/inner show box/@uncommitted:draft")).toBe("x\n");
  expect(box.subjects()).toEqual(["main again"]);
});

test("a submodule that the owner lacks is pulled into the checkout, even after the box has removed it", async () => {
  const box = await makeProject();
  box.inBox(`git clone -q . ../root/lib; git submodule -q add "$PWD/../root/lib" new/lib; git commit -qm add
    (cd new/lib; ${commit("inside")}); git submodule -q deinit -f new/lib 2>&1`);
  expect((await box.pull()).text).toContain("In the submodule new/lib, which you have not checked out:");
  expect(box.subjects()).toContain("@submodules/new%2Flib/main inside");
  box.inBox("rm -rf .git/modules");
  await box.pull();
  expect(box.subjects()).toEqual(["@submodules/new%2Flib/main@DATE inside", "main add"]);
});

test("Git LFS objects arrive if they match their hash, and any other is named", async () => {
  const box = await makeProject();
  const [id] = box.inBox("echo '*.bin filter=lfs' >.gitattributes; echo large >big.bin; sha256sum big.bin").split(" ");
  const held = join(box.mirror, "lfs", lfsObjectName(id));
  await box.sync();
  box.inBox(`echo rot >${held}`);
  expect((await box.pull()).text).toContain(`Left behind:\n    Git LFS object ${id}`);
  box.inBox(`rm ${held}`);
  expect(await box.pull()).toMatchObject({ lfsObjects: 1, left: [] });
  expect(box.asOwner(`cat .git/lfs/${lfsObjectName(id)}`)).toBe("large\n");
});

test.each(["--depth 1", "--filter=blob:none --sparse", "--filter=tree:0", "--filter=blob:none --sparse --depth 1"])(
  "commits and uncommitted files are pulled into a clone made with %s",
  async (options) => {
    const box = await makeProject(cloneWith(options));
    const address = [
      `--upload-pack=git -c 'uploadpack.packObjectsHook=pack() { "$@" --missing=allow-any --no-thin; }; pack' upload-pack`,
      box.mirror,
    ];
    for (const subject of ["first", "second"]) {
      box.inBox(`${commit(subject)} echo ${subject} >draft`);
      expect(await box.pull({ address })).toMatchObject({ left: [], text: expect.stringMatching(/ a +\| \+1 -0/) });
      expect(box.asOwner("git show box/@uncommitted:draft; git fsck --no-dangling")).toBe(`${subject}\n`);
    }
  },
);

test("what is printed is bounded, and a subject or a name cannot add a line or steer the terminal", async () => {
  const box = await makeProject();
  box.inBox(`for n in $(seq 30); do touch "$(printf "$n\\nLeft\\033[2J")"; git add .; git commit -qm "$(printf '\\033[2J\\r%0999d' $n)"; done
    git init -q "$(printf 'nested\\033')"`);
  const { text } = await box.pull();
  expect(text).toMatch(/and 10 more commits.*and 10 more files\n +30 files changed.*nested\\x1b, because/s);
  expect(text.split("\n").filter((line) => line.length > 300 || /\p{Cc}|^Left\\/u.test(line))).toEqual([]);
});

test("a local branch is made or moved forward, and never moved otherwise", async () => {
  const box = await makeProject();
  const branch = async (name) => makeLocalBranch(box.checkout, name, (await box.pull()).state.repositories[0]);
  box.inBox(`git branch side HEAD~; ${commit("first")}`);
  expect(await branch("work")).toMatchObject({ change: "new", from: "main" });
  expect(await branch("side")).toMatchObject({ change: "new", from: "side" });
  box.inBox(commit("second"));
  expect(await branch("work")).toMatchObject({ change: "updated" });
  await expect(branch("main")).rejects.toThrow("it is checked out");
  await expect(branch("work/more")).rejects.toThrow("could not be written");
  for (const change of ["git reset -q --hard HEAD~", commit("other")]) {
    box.inBox(change);
    await expect(branch("work")).rejects.toThrow("has commits that the box's does not");
  }
  expect(box.asOwner("git branch --format='%(refname:short) %(subject)'")).toBe("main two\nside one\nwork second\n");
  for (const name of ["", "-f", "HEAD", "a..b"])
    await expect(checkBranchName(box.checkout, name)).rejects.toThrow("cannot be");
});

test("a checkout must share history with the box, however shallow either is", async () => {
  const box = await makeProject(`git clone -q --depth 1 file://$PWD ../shallow; git init -q ../empty
    git init -q ../other; git -C ../other commit -q --allow-empty -m other`);
  box.inBox(commit("more"));
  await box.sync();
  async function check(name, mirror = box.mirror) {
    const checkout = join(box.home, name);
    const first = await listFirstCommits(checkout);
    return refuseUnrelated(checkout, { name: "box", source: "/elsewhere" }, first, await readMirror(first, mirror));
  }
  await syncMirror(join(box.home, "shallow"), `${box.mirror}-shallow`);
  for (const [name, mirror] of [["repo"], ["shallow"], ["repo", `${box.mirror}-shallow`]]) await check(name, mirror);
  for (const name of ["other", "empty"]) await expect(check(name)).rejects.toThrow("shares no history");
});

test("a branch whose name cannot be written arrives under a short name, and the others move", async () => {
  const box = await makeProject();
  const names = { long: "x".repeat(300), escaped: `@${"x".repeat(249)}`, under: "main/under" };
  const pack = ([subject, name]) =>
    `echo $(git commit-tree -p HEAD -m ${subject} HEAD^{tree}) refs/heads/${name} >>.git/packed-refs;`;
  box.inBox(`${commit("moved")} touch .git/packed-refs; sed -i '/^#/d' .git/packed-refs
    ${Object.entries(names).map(pack).join("")}`);
  expect((await box.pull()).text).toMatch(/Left behind:\n +refs\/heads\/x+…, because its name is too long/);
  expect(box.subjects().map((line) => line.replace(/-\w{12}/, ""))).toEqual(
    expect.arrayContaining(["@commit long", "@commit escaped", "@commit under", "main moved"]),
  );
});

test("a shallow clone that was made after the project moved on is known by its remote", async () => {
  const box = await makeProject();
  await box.sync();
  box.asOwner(`${commit("later")} git clone -q --depth 1 file://$PWD ../shallow
    git -C ../shallow remote set-url origin https://origin.invalid/repo`);
  const checkout = join(box.home, "shallow");
  const first = await listFirstCommits(checkout);
  const contents = await readMirror(first, box.mirror);
  const check = (source) => refuseUnrelated(checkout, { name: "box", source }, first, contents);
  await check("https://origin.invalid/repo");
  await expect(check("https://origin.invalid/other")).rejects.toThrow("shares no history");
});
