// Boxes made from checkouts of this project. src/checkout/copy.test.ts has the many other shapes of checkout.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { stringify } from "smol-toml";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { conflictsAmong, pushCommit } from "../../src/audit/deliver.ts";
import { guestCopy } from "../../src/audit/environment.ts";
import { git, writeFiles } from "../git.ts";
import { CHECKOUT } from "../layout.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { importDebian12 } from "../support/debian-12.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

// The stacks that this project suggests would need an image that the lab does not have.
// The lab cannot serve its dependencies either, or a Node for the Debian 12 image.
const SETTINGS = { stacks: [], project: { on_create: [] }, toolchains: { from_project: false } };
let origin;

beforeAll(() => {
  // These commits give a partial or shallow clone something to lack, even if the project's checkout has no history.
  origin = join(scratchFolder(), "origin");
  git(CHECKOUT, "clone", "--quiet", "--no-local", CHECKOUT, origin);
  git(origin, "switch", "--quiet", "--force-create", "work");
  git(origin, "config", "uploadpack.allowFilter", "true");
  for (const text of ["Old advice.\n", "Advice for the docs folder alone.\n"]) {
    writeFiles(origin, { "docs/CLAUDE.md": text });
    git(origin, "add", "--all");
    git(origin, "commit", "--quiet", "--message=Advise");
  }
});

/** A clone whose remote is out of reach, so that nothing missing can be fetched unnoticed. */
function clone(...options) {
  const checkout = join(scratchFolder(), "walledbox");
  git(origin, "clone", "--quiet", ...options, `file://${origin}`, checkout);
  git(checkout, "remote", "set-url", "origin", "https://origin.invalid/walledbox.git");
  return checkout;
}

async function boxFrom(repo, settings = SETTINGS) {
  const box = await startBox({ repo, settings });
  onTestFinished(box.destroy);
  return box;
}

/** Has Claude Code commit every change in the checkout, and sees that `pull` brings back its one edit and no more. */
async function completeTask(box, checkout) {
  const state = "git status --porcelain=v2 --branch; git submodule status";
  expect(await succeeds(box.sh(state))).toBe(git(checkout, "-c", `alias.state=!${state}`, "state"));
  const task = `Sign the README ${box.name}`;
  const sign = 'echo "Signed in $PWD" >>/workspace/README.md && git add -A && git commit -m Sign';
  await hosts.model.play({ match: task, steps: [bash(sign), { text: "It is signed." }] });
  const session = await reported(box, "run", task, "--once");
  expect(session).toMatchObject({ outcome: "success", commits: [{ subject: "Sign" }] });

  const { isFresh, branches } = await reported(box, "pull", "--into", checkout);
  const { commit } = branches.find(({ ref }) => ref.endsWith("/work"));
  expect([isFresh, commit]).toEqual([true, session.commits[0].id]);
  expect(git(checkout, "diff", "--name-status", "HEAD", commit)).toBe("M\tREADME.md");
  return { task, signature: git(checkout, "show", `${commit}:README.md`).split("\n").at(-1) };
}

/** What an audit or a wave needs of the warden to run its commands. */
const runContextIn = (box, repository?) => ({
  id: "test",
  repository,
  exec: (command) => box.cli(["exec", "--", ...command]),
});

test("a whole clone", async () => {
  const checkout = clone();
  expect((await completeTask(await boxFrom(checkout), checkout)).signature).toBe("Signed in /workspace");
});

test("a shallow clone", async () => {
  const checkout = clone("--depth=1");
  await completeTask(await boxFrom(checkout), checkout);
});

test("a clone with a submodule", async () => {
  const checkout = clone();
  git(checkout, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", origin, "vendor/inner");
  git(checkout, "commit", "--quiet", "--message=Add a submodule");
  const box = await boxFrom(checkout);
  expect(await succeeds(box.sh("git submodule status"))).toMatch(/^\w+ vendor\/inner/);
  await completeTask(box, checkout);
});

test("a sparse clone, started from a subfolder, in which sessions, launch and shell then start", async () => {
  const checkout = clone("--sparse");
  git(checkout, "sparse-checkout", "set", "docs");
  const box = boxNamed();
  onTestFinished(box.destroy);
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(join(box.folder, "box.toml"), stringify(SETTINGS));
  const started = await box.cli(["start", "--repo", "."], { cwd: join(checkout, "docs") });
  expect(started).toMatchObject({ code: 0, stderr: expect.stringContaining("the agent starts in /workspace/docs") });
  await succeeds(box.cli(["install", "--yes"]));

  const { task, signature } = await completeTask(box, checkout);
  expect(signature).toBe("Signed in /workspace/docs");
  expect((await requestsWith(task))[0]).toContain("Advice for the docs folder alone.");
  for (const command of ["shell", "launch"]) {
    const terminal = openTerminal([command, "--box", box.name]);
    await terminal.waitForText("/workspace/docs", 60_000).finally(terminal.close);
  }
  await succeeds(box.sh("mv docs elsewhere"));
  expect(await succeeds(box.cli(["shell"], { input: "pwd" }))).toBe("/workspace");
});

test("a partial clone, on a Debian 12 image, through a snapshot and into an audit's copy", async () => {
  const checkout = clone("--filter=blob:none", "--sparse");
  const project = { ...SETTINGS.project, image: await importDebian12() };
  const box = await boxFrom(checkout, { ...SETTINGS, project });
  expect(await succeeds(box.sh("cat /etc/debian_version; git rev-list --objects --missing=print HEAD"))).toMatch(
    /^12\.[\s\S]+\n\?/,
  );
  await completeTask(box, checkout);

  await reported(box, "snapshot");
  await succeeds(box.wreck("rm -rf /workspace/.git"));
  await reported(box, "restore", "latest", "--path", "/workspace", "--yes");
  expect(await succeeds(box.sh("git status --short; git log -1 --format=%s"))).toBe("Sign");

  await succeeds(box.cli(["cp", join(origin, ".git"), ":/srv/walledbox.git"]));
  await succeeds(box.sh("git config url.file:///srv/.insteadOf https://origin.invalid/"));
  const copy = await guestCopy(runContextIn(box), "copy", await succeeds(box.sh("git rev-parse HEAD")));
  expect(await succeeds(box.sh(`cat ${copy}/docs/CLAUDE.md`))).toBe("Advice for the docs folder alone.");
});

/** A program that copies one checkout to an archive, as `start` does. */
function copyProgram() {
  const contents = `import { packFiles } from "./pack.ts"; import { stageCheckout } from "./stage.ts";
    stageCheckout({ checkout: "/srv/owner", scratch: "/srv/scratch", destination: "/workspace" })
      .then(({ files }) => packFiles(files).pipe(require("fs").createWriteStream("/srv/copy.tgz")));`;
  const stdin = { contents, resolveDir: join(CHECKOUT, "src/checkout") };
  return buildSync({ stdin, bundle: true, platform: "node", write: false }).outputFiles[0].text;
}

// The lab's machine may have no Git LFS, and a git from before reftable. So the owner's side runs in the box too.
test("a reftable checkout with an LFS object that only the owner has, which a wave then pushes", async () => {
  const repository = `team-${randomBytes(3).toString("hex")}/assets`;
  const token = `github_pat_made_up_${randomBytes(12).toString("hex")}`;
  await hosts.github.addRepository(repository, { a: "1\n" }, { isPrivate: true });
  await hosts.github.grant(token, { repositories: [repository] });
  await succeeds(walledbox(["login", "github", "--repo", repository], { input: token }));
  onTestFinished(() => walledbox(["logout", "github", "--repo", repository]));
  const box = await boxFrom(`https://github.com/${repository}.git`);
  const sh = (lines, options?) => succeeds(box.wreck(`set -e; ${lines}`, options));

  const state = "git status; git for-each-ref; git stash list";
  const expected =
    await sh(`{ git clone -q --ref-format=reftable https://github.com/${repository}.git /srv/owner; cd /srv/owner
    git switch -qc side; echo 2 >a; git commit -qam two; git switch -q main; git lfs track '*.bin'
    echo unpushed >big.bin; echo 3 >a; git add .; git commit -qm three; echo 4 >a; git stash; ! git cherry-pick side; } >&2; ${state}`);
  expect(expected).toContain("You are currently cherry-picking");
  await sh("node -", { input: copyProgram() });
  expect(await sh(`rm -r /srv/owner; find . -mindepth 1 -delete; tar -xzof /srv/copy.tgz; ${state}`)).toBe(expected);
  expect(await sh("git cherry-pick --abort; rm big.bin; git checkout -q .; cat big.bin")).toBe("unpushed");

  const [main, side, base] = (await sh("git rev-parse main side origin/main")).split("\n");
  const fixes = [main, side, base].map((commit, issue) => ({ commit, issue, branch: `fix-${issue}` }));
  expect(await conflictsAmong(runContextIn(box), fixes)).toMatchObject([{ issues: [0, 1], files: ["a"] }]);
  expect(await sh("git worktree list | wc -l")).toBe("1");
  await pushCommit(runContextIn(box, repository), fixes[0]);
  const { refs, lfsObjects } = await hosts.github.repository(repository);
  expect([refs["refs/heads/fix-0"], lfsObjects.length]).toEqual([main, 1]);
});
