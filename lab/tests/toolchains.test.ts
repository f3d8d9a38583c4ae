// The tools that a project's commands find, whoever runs them.
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { expect, onTestFinished, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { SERVED, serveToolchains } from "../support/toolchain-hosts.ts";
import { waitFor } from "../support/wait.ts";

const PLACES = ["agent", "check", "exec", "login", "service", "set-up", "shell"];

/** Has each of `PLACES` run the project's look.sh, and gives what it printed there. The set-up has run it already. */
async function seenEverywhere(box: LabBox): Promise<Record<string, string>> {
  const sh = (line: string) => succeeds(box.sh(line));
  const look = (place: string) => `sh /workspace/look.sh >/srv/${place} 2>&1`;
  const text = randomUUID();
  const steps = [bash(`${look("agent")}; walledbox done Looked`), { text: "Looked." }];
  await hosts.model.play({ match: text, steps });
  await reported(box, "task", "add", text, "--check", look("check"));
  await sh(`${look("exec")}; env -i HOME=/root bash -lc '${look("login")}'
    walledbox service add look -- sh -c '${look("service")}; exec sleep 600'`);
  const terminal = openTerminal(["shell", "--box", box.name]);
  await terminal.waitForText("#");
  terminal.type(`${look("shell")}; exit\r`);
  await terminal.exited;
  await waitFor(
    "every place to have looked",
    () => sh(`cd /srv; for place in ${PLACES.join(" ")}; do grep -q ^end $place || exit; done; echo yes`),
    150_000,
  );
  const seen = JSON.parse(
    await sh(`cd /srv; jq -nR 'reduce inputs as $l ({}; .[input_filename] += [$l])' ${PLACES.join(" ")}`),
  );
  return Object.fromEntries(PLACES.map((place) => [place, seen[place].slice(0, -1).join(" ")]));
}

const everywhere = (text: string) => Object.fromEntries(PLACES.map((place) => [place, text]));
const LOOK_IN_SET_UP = "[ -e /srv/set-up ] || sh look.sh >/srv/set-up 2>&1";

test("an image's PATH and what an installer adds to the start-up files hold for every command", async () => {
  const image = "lab-venv";
  const dockerfile = `FROM ${imageFor([])}
    RUN python3 -m venv --without-pip /opt/env && cd /opt/env/lib/*/site-packages && echo 'print("venv")' >in_venv.py
    ENV PATH=/opt/env/bin:$PATH`;
  await succeeds(docker(["build", "--quiet", "--tag", image, "-"], { input: dockerfile }));
  const repo = sampleRepository({
    "install.sh": `mkdir -p ~/.vm/bin; echo 'echo installed' >~/.vm/bin/vm; chmod +x ~/.vm/bin/vm
      echo 'echo Welcome; export PATH="$HOME/.vm/bin:$PATH"' | tee -a ~/.bashrc ~/.profile`,
    "look.sh": "vm; python -m in_venv; command -v gh; echo end",
  });
  const box = await startBox({ repo, settings: { project: { image, on_create: ["sh install.sh", LOOK_IN_SET_UP] } } });
  onTestFinished(box.destroy);
  expect(await seenEverywhere(box)).toEqual(everywhere("installed venv /walledbox/bin/gh"));
  expect(await box.cli(["exec", "--", "cat"], { input: "as it is" })).toMatchObject({ stdout: "as it is", stderr: "" });
});

test("a project gets the versions that it asks for, and one that cannot be had is a warning", async () => {
  const repo = sampleRepository({
    ".nvmrc": "24\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.14"\n',
    "package.json": '{"packageManager": "pnpm@9.1.0"}',
    ".tool-versions": "deno 99.0.0\n",
    "look.sh": "node --version; python3 --version; pnpm; echo end",
  });
  const box = boxNamed();
  const sh = (line: string) => succeeds(box.sh(line));
  const env = { ...(await serveToolchains()), npm_config_registry: "https://web.test/files/npm/" };
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(join(box.folder, "box.toml"), stringify({ project: { env, on_create: [LOOK_IN_SET_UP] } }));
  onTestFinished(box.destroy);
  await hosts.web.reset();

  const started = await box.cli(["start", "--repo", repo]);
  expect(started.code, started.stderr).toBe(0);
  expect(started.stderr.match(/Warning: .*could not be installed/)?.[0], started.stderr).toBe(
    "Warning: deno@99.0.0 (.tool-versions) could not be installed",
  );
  expect(await seenEverywhere(box)).toEqual(everywhere(`v${SERVED.node} Python ${SERVED.python} stand-in for pnpm`));
  expect(await sh("setpriv --reuid=65534 node --version; git status --short")).toBe(`v${SERVED.node}`);

  expect(await sh("npm install --global --no-audit pnpm 2>&1")).toMatch(/^added 1 package in \S+$/);

  await sh("rm .tool-versions");
  const added = await box.cli(["stack", "add", "uv", "node@20"]);
  expect(added.stderr).toContain("uv@latest (box.toml), python@3.14 (pyproject.toml), pnpm@9.1.0 (package.json)");
  expect(await sh("node --version; uv run --offline python --version")).toMatch(/^v20\..*\nPython 3\.14\./);

  await hosts.web.reset();
  expect(await reported(box, "stack", "remove", "node")).toMatchObject({ tools: ["uv"] });
  expect([await sh("node --version"), await hosts.web.requests()]).toEqual([`v${SERVED.node}`, []]);
  await succeeds(box.cli(["config", "set", "toolchains.from_project", "false"]));
  expect(await sh("node --version; uv --version")).toMatch(/^v20\..*\nuv /);
});
