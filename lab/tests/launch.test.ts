import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BASE, imageFor } from "../../src/box/control/image-steps.ts";
import { makeRepository } from "../git.ts";
import { boxNamed } from "../support/box.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { begin, CLI, docker, run, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

function newBox() {
  const box = boxNamed();
  onTestFinished(() => box.cli(["destroy", "--yes"]));
  return box;
}

const roles = async (box) => {
  const listed = await succeeds(
    docker(["ps", "-f", `label=walledbox.box=${box.name}`, "--format", '{{.Label "walledbox.role"}}']),
  );
  return listed
    .split("\n")
    .filter((role) => ["box", "gate", "warden"].includes(role))
    .sort();
};

test("Ctrl-C or a crash at any step leaves what the next start adopts", async () => {
  const box = newBox();
  const repo = sampleRepository();
  const cuts = [
    ["Create the volumes", "SIGKILL"],
    ["Apply the walls", "SIGINT"],
    ["Start the warden", "SIGKILL"],
    ["Start the box", "SIGINT"],
    ["Copy the repository in", "SIGKILL"],
  ];
  for (const [step, signal] of cuts) {
    const { child, output, result } = begin(CLI, ["start", "--box", box.name, "--repo", repo]);
    const cut = () => output.stderr.includes(`running  ${step}`) && child.stderr.off("data", cut) && child.kill(signal);
    child.stderr.on("data", cut);
    expect((await result).code, output.stderr).toBe(signal === "SIGINT" ? 130 : null);
  }
  await succeeds(box.cli(["start"]));
  expect(await succeeds(box.sh("ls -A; git status --porcelain; curl -fsSo /dev/null https://web.test/"))).toBe(
    ".git\nREADME.md",
  );
  expect(await roles(box)).toEqual(["box", "gate", "warden"]);
});

test("two starts at once make one box, from a path and files with awkward names", async () => {
  const box = newBox();
  const repo = makeRepository(join(scratchFolder(), `it's a "проект" $(x)`), {
    ".gitignore": ".env\n",
    "a b.txt": "1\n",
  });
  const edits =
    "git switch -qc side; echo 2 >'a b.txt'; echo secret >.env; echo new >./--help; ln -s /etc/passwd link; printf x >$'caf\\xe9\\n'";
  await succeeds(run("bash", ["-c", edits], { cwd: repo }));
  await Promise.all([1, 2].map(() => succeeds(box.cli(["start", "--repo", repo]))));

  const state = "git status --porcelain --branch; git diff; readlink link";
  expect(await succeeds(box.sh(`${state}; test ! -e .env`))).toBe(
    await succeeds(run("sh", ["-c", state], { cwd: repo })),
  );
  expect(await roles(box)).toEqual(["box", "gate", "warden"]);
  const other = await box.cli(["start", "--repo", sampleRepository()]);
  expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining("exists, and holds") });
});

test("on a terminal the steps are drawn in place, and an address is cloned through the gate", async () => {
  const box = newBox();
  const terminal = openTerminal(["start", "--box", box.name, "--repo", "https://web.test/git/sample.git"], {
    cols: 80,
    rows: 24,
  });
  await terminal.waitForText(/pending +Copy the repository in/);
  expect(await terminal.exited, terminal.screen()).toBe(0);
  expect(terminal.screen().match(/^\w+(?= +Start the gate)/gm)).toEqual(["done"]);
  expect(await succeeds(box.sh("git remote get-url origin; git rev-list --count HEAD"))).toBe(
    "https://web.test/git/sample.git\n1",
  );
});

test("a clone that fails is tried four times, fails the launch with git's words, and lets no session run", async () => {
  const box = newBox();
  const { code, stdout, stderr } = await box.cli(["start", "--repo", "https://missing.test/app.git"]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr.match(/\| fatal: .*Could not resolve host/g)).toHaveLength(4);
  expect(stderr).toMatch(/^Next: Check the address/m);
  expect((await box.cli(["run", "work", "--once"])).stderr).toContain("repository has not been copied");
});

test("a build that fails is tried once, shows its output and skips all that needs it", async () => {
  const box = newBox();
  mkdirSync(box.folder, { recursive: true });
  // With a base at hand nothing is fetched, and the build finds no mirror in the lab.
  await succeeds(docker(["tag", imageFor([]), BASE]));
  onTestFinished(() => docker(["rmi", BASE]));
  writeFileSync(join(box.folder, "box.toml"), 'packages = ["no-such-package"]');
  const { code, stderr } = await box.cli(["start"]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^failed +Build the image[\s\S]+\| .*E: Failed to fetch[\s\S]+^Next: /m);
  expect(stderr).not.toContain("attempt 1");
  expect(stderr).toMatch(/^skipped +Start the box/m);
  expect(await roles(box)).toEqual([]);
});

test("a wrong file makes nothing, and a box of a later format is refused", async () => {
  const box = boxNamed();
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(join(box.folder, "box.toml"), "\r\nmodel = 4\r\n");
  expect(await box.cli(["start"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("box.toml:2: model must be"),
  });
  expect(existsSync(box.wallsFile)).toBe(false);
  expect(await succeeds(docker(["volume", "ls", "-qf", `label=walledbox.box=${box.name}`]))).toBe("");

  writeFileSync(join(box.folder, "box.toml"), "");
  const volume = box.container("workspace");
  await succeeds(
    docker(["volume", "create", "--label", `walledbox.box=${box.name}`, "--label", "walledbox.format=2", volume]),
  );
  onTestFinished(() => docker(["volume", "rm", volume]));
  for (const args of [["start"], ["status"], ["destroy", "--yes"]]) {
    expect(await box.cli(args)).toMatchObject({ code: 1, stderr: expect.stringContaining("has format 2") });
  }
  await succeeds(docker(["volume", "inspect", volume]));
});
