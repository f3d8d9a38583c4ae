import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { placeholderFor } from "../../src/secrets/secret.ts";
import { CHECKOUT } from "../layout.ts";
import { bash } from "../support/agent.ts";
import { boxNamed } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, run, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

const TOKEN = "made-up-registry-token";
const PASSWORD = "made-up-database-password";
const HELD = placeholderFor("TOKEN");

const box = boxNamed();
const sh = (line, options = {}) => succeeds(box.sh(`set -eo pipefail; ${line}`, options));
let checkout = "";
let firstStart = "";

beforeAll(async () => {
  checkout = sampleRepository({ ".gitignore": ".env\n" });
  writeFileSync(join(checkout, ".env"), `DB_PASSWORD="${PASSWORD}"\r\nNODE_OPTIONS=--require=./missing.js\r\n`);
  const { code, stderr } = await box.cli(["start", "--repo", checkout]);
  expect(code, stderr).toBe(0);
  firstStart = stderr;
});
afterAll(() => box.destroy());

test("an ignored .env is announced, and --env-file brings it before the set-up commands run", async () => {
  expect(firstStart).toContain(`start --env-file ${checkout}/.env`);
  await sh('test ! -e .env; test -z "$DB_PASSWORD"');

  // As npm installs it. Node would obey the file's NODE_OPTIONS, and fail, if it took the flag for its own.
  const args = [
    "start",
    "--box",
    box.name,
    "--env-file",
    ".env",
    "--setup",
    "printenv DB_PASSWORD >/tmp/seen; cp .env /tmp",
  ];
  const { code, stdout, stderr } = await run(join(CHECKOUT, "dist/main.js"), args, { cwd: checkout });
  expect(code, stderr).toBe(0);
  expect(stderr).toContain("NODE_OPTIONS is not set as a variable");
  expect(stdout + stderr).not.toContain(PASSWORD);
  expect(await sh("cat /tmp/seen; grep -c PASSWORD /tmp/.env; git status --short")).toBe(`${PASSWORD}\n1`);
});

test("on a terminal, a new box offers to bring the .env", async () => {
  const other = boxNamed();
  const terminal = openTerminal(["start", "--box", other.name, "--repo", checkout]);
  onTestFinished(() => terminal.close().then(other.destroy));
  await terminal.waitForText(/Git ignores.*Yes/s);
  terminal.type("y");
  await terminal.waitForText("Open Claude Code in it", 120_000);
  expect(await succeeds(other.sh("test -f .env && printenv DB_PASSWORD"))).toBe(PASSWORD);
});

test("a secret that is bound to a host works with npm, pip, git and curl, and reaches no other host", async () => {
  await succeeds(box.cli(["secret", "set", "TOKEN", "--host", "web.test"], { input: `${TOKEN}\n` }));
  await hosts.web.reset();
  await sh(`cd "$(mktemp -d)"
    echo '//web.test/npm/:_authToken=\${TOKEN}' >.npmrc; echo {} >package.json
    npm install --silent --no-audit --no-update-notifier --registry https://web.test/npm/ lab-hello
    python3 -m venv venv
    venv/bin/pip install -q --disable-pip-version-check --target here -i "https://user:$TOKEN@web.test/python/simple/" lab-hello
    git -c http.proactiveAuth=basic clone -q "https://user:$TOKEN@web.test/git/sample.git"
    curl -fsS -u "user:$TOKEN" --location-trusted 'https://web.test/redirect?to=https://other.web.test/'
    test -d node_modules/lab-hello -a -f here/lab_hello.py -a -f sample/README.md`);
  const basic = (password) => `Basic ${btoa(`user:${password}`)}`;
  const sent = (await hosts.web.requests()).map(
    ({ host, url, headers }) => `${host}/${url.split(/[/?]/)[1]} ${headers.authorization}`,
  );
  expect([...new Set(sent)]).toEqual([
    `web.test/npm Bearer ${TOKEN}`,
    ...["python", "git", "redirect"].map((path) => `web.test/${path} ${basic(TOKEN)}`),
    `other.web.test/ ${basic(HELD)}`,
  ]);

  const pinned = (host) =>
    `curl -s -o /dev/null --capath /none --cacert /walledbox/extra-ca.pem https://${host}/ && echo ok || echo $?`;
  expect(await sh(`${pinned("other.web.test")}; ${pinned("web.test")}`)).toBe("ok\n60");
});

test("the bound secret is in no file, process or container setting, unlike the variable", async () => {
  const places = "/walledbox /etc /root /run /tmp /var/lib/walledbox /workspace /proc/[0-9]*/environ";
  const search = (input) => sh(`grep -rlsF -f - --exclude-dir=programs ${places} || true`, { input });
  expect(await search(PASSWORD)).toMatch(/secrets\.sh.*environ/s);
  expect(await search(TOKEN)).toBe("");
  const inspected = await succeeds(docker(["inspect", ...["box", "gate", "warden"].map(box.container)]));
  expect(inspected).not.toMatch(/made-up-(registry|database)/);
});

test("the agent has both kinds, and its transcript and questions show neither", async () => {
  const print =
    'echo "is $DB_PASSWORD"; curl -sH "x-key: $TOKEN" https://web.test/echo; walledbox ask "Is it $DB_PASSWORD?"';
  await hosts.model.play({ match: "Print them", steps: [bash(print), { text: `It was ${PASSWORD}.` }] });
  const ran = await succeeds(box.cli(["run", "Print them", "--once"]));
  const journal = await succeeds(docker(["exec", box.container("warden"), "grep", "-rhI", "", "/walledbox/journal"]));
  for (const shown of ["is [secret DB_PASSWORD]", "[secret TOKEN]", "Is it [secret DB_PASSWORD]?"])
    expect(journal).toContain(shown);
  expect(ran + journal).not.toMatch(/made-up-(registry|database)/);
});

test("a value as an argument, and a bound secret without its host, are refused", async () => {
  for (const words of [["A", TOKEN], [`A=${TOKEN}`]]) {
    const { code, stderr } = await box.cli(["secret", "set", ...words]);
    expect([code, stderr.includes(TOKEN)]).toEqual([2, false]);
  }
  expect((await box.cli(["secret", "set", "TOKEN"], { input: TOKEN })).stderr).toContain("Add --host web.test");
});

test("a token in project.env is not printed, and box.toml is closed to other users", async () => {
  await succeeds(box.cli(["stop"]));
  const file = join(box.folder, "box.toml");
  const set = await box.cli(["config", "set", "project.env.API_TOKEN", "made-up-setting"]);
  expect(set.stdout).toContain('project.env.API_TOKEN: null -> "(hidden)"');
  expect(set.stdout + set.stderr + (await succeeds(box.cli(["config", "get"])))).not.toContain("made-up-setting");
  expect([readFileSync(file, "utf8").includes("made-up-setting"), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
});

test("secrets outlast a stop and a new container, and a removed one is no longer sent", async () => {
  expect(JSON.parse(await succeeds(box.cli(["secret", "list", "--json"]))).secrets).toEqual([
    { name: "DB_PASSWORD", kind: "variable", hosts: [], placeholder: null },
    { name: "TOKEN", kind: "bound", hosts: ["web.test"], placeholder: HELD },
  ]);
  // The new project.env needs a new container, and a snapshot is taken first.
  await succeeds(box.cli(["start"]));
  const echo = `curl -fsSH "x-key: ${HELD}" https://web.test/echo | jq -r '.headers["x-key"]'; echo "[$DB_PASSWORD]"`;
  expect(await sh(echo)).toBe(`${TOKEN}\n[${PASSWORD}]`);
  await succeeds(box.cli(["secret", "remove", "TOKEN", "DB_PASSWORD"]));
  expect(await sh(echo)).toBe(`${HELD}\n[]`);
});
