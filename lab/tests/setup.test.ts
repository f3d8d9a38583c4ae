// A project's dependencies and commands. The package managers are real, and web.test stands in for their registries.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { TOOL_PACKAGES } from "../settings.ts";
import { requestsWith } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const alertsOf = async (box) => (await reported(box, "status")).alerts.map(({ text }) => text).join("\n");
const settingsOf = (box) => readFileSync(join(box.folder, "box.toml"), "utf8");

describe("a project with dependencies", () => {
  let box: LabBox;
  afterAll(() => box?.destroy());

  test("passes its tests after `start`, with nothing added to its changes", async () => {
    const manifest = { scripts: { test: "node -p \"require('lab-hello')\"" }, dependencies: { "lab-hello": "1.0.0" } };
    const repo = sampleRepository({
      "package.json": JSON.stringify(manifest),
      ".npmrc": "registry=https://web.test/npm/\naudit=false\n",
      ".gitignore": "node_modules\npackage-lock.json\n",
      "requirements.txt": "--index-url https://web.test/python/simple/\nlab-hello\n",
    });
    // It is ignored, so the box does not get it, and `npm ci` would fail there.
    writeFileSync(join(repo, "package-lock.json"), "{}");
    box = await startBox({ repo, settings: { packages: TOOL_PACKAGES } });
    expect(await alertsOf(box)).toBe("");
    expect(settingsOf(box)).toMatch(/npm install --no-package-lock.*pip3 install -r requirements.txt/s);
    const uses = "npm test --silent; python3 -c 'import lab_hello; print(lab_hello.greeting)'; git status --short";
    expect(await succeeds(box.sh(uses))).toBe("hello from npm\nhello from pip");
  });

  test("root installs with pip, which Debian's own settings forbid", async () => {
    const install = "pip3 install -q --force-reinstall -i https://web.test/python/simple/ lab-hello";
    await succeeds(box.sh(install));
    expect((await box.sh(`PIP_CONFIG_FILE=/dev/null ${install}`)).stderr).toContain("externally-managed-environment");
  });

  test("`setup` with no commands works them out afresh, and then runs them again", async () => {
    await succeeds(box.sh("npm install --silent && rm -r node_modules requirements.txt"));
    // A tool that only the project's PATH has is not installed a second time.
    const standIn = "mkdir ~/.vm && ln -s /bin/true ~/.vm/cargo && echo 'PATH=~/.vm:$PATH' >>~/.profile";
    await succeeds(box.sh(`${standIn} && touch Cargo.lock`));
    await succeeds(box.cli(["start", "--setup", ""]));
    await succeeds(box.sh("test ! -e node_modules"));
    expect(await box.cli(["setup"])).toMatchObject({ code: 0, stderr: expect.stringContaining("\n  npm ci\n") });
    await succeeds(box.sh("rm -r node_modules"));
    expect(await reported(box, "setup")).toMatchObject({
      succeeded: true,
      commands: ["npm ci", "cargo fetch --locked"],
    });
    expect(await succeeds(box.sh("npm test --silent"))).toBe("hello from npm");
  });
});

describe("a devcontainer.json whose command exists only in its Compose service", () => {
  const box = boxNamed();
  const FAILED = "The set-up command `only-there` failed (exit 127).";
  const sh = (line) => succeeds(box.sh(line));
  afterAll(() => box.cli(["destroy", "--yes"]));

  test("gives a usable box, and the owner and the agent are told", async () => {
    const devcontainer = {
      dockerComposeFile: "compose.yaml",
      onCreateCommand: "mkdir /srv/once",
      postCreateCommand: "only-there",
      postStartCommand: "nohup sh -c 'while echo tick; do echo >>/srv/ticks; sleep 0.2; done' &",
    };
    const repo = sampleRepository({ ".devcontainer.json": JSON.stringify(devcontainer) });
    const { code, stderr } = await box.cli(["start", "--repo", repo]);
    expect(code, stderr).toBe(0);
    expect(stderr).toContain(`Warning: ${FAILED}\n  | /bin/sh: 1: only-there: not found\nNext: `);
    expect(stderr).toContain(`\`walledbox setup --box ${box.name}\``);
    expect(await alertsOf(box)).toBe(FAILED);

    await hosts.model.play({ match: "look-around", steps: [{ text: "Seen." }] });
    await succeeds(box.cli(["run", "look-around", "--once"]));
    const [request] = await requestsWith("look-around");
    expect(request.includes(FAILED)).toBe(true);
    expect(await sh(`cat ${/\/var\/log\/walledbox-setup\/\w+\.log/.exec(request)[0]}`)).toContain("not found");
  });

  test("another setting is applied meanwhile, and `setup` fails while the cause lasts", async () => {
    await succeeds(box.cli(["config", "set", "model", "sonnet"]));
    expect(settingsOf(box)).toContain('model = "sonnet"');
    expect(await box.cli(["setup"])).toMatchObject({ code: 1, stderr: expect.stringContaining(FAILED) });
  });

  test("`setup` goes on from the corrected command, and what postStartCommand leaves keeps running", async () => {
    writeFileSync(join(box.folder, "box.toml"), settingsOf(box).replace('"only-there"', '"touch /srv/mended"'));
    await succeeds(box.cli(["setup"]));
    expect(await alertsOf(box)).toBe("");
    // Docker goes on reading a finished command's output for about 12 seconds, which is 60 ticks.
    await waitFor("100 ticks", async () => Number(await sh("wc -l </srv/ticks")) >= 100, 60_000);
    await sh("grep -qx tick /var/log/walledbox-setup/*");
    await sh("test -e /srv/mended && test ! -e /root/.claude/rules/walledbox-setup.md");
  });
});
