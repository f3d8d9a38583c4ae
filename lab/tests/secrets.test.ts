import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { RESTIC_OPTIONS, STORE } from "../../src/backups/snapshot.ts";
import { placeholderFor } from "../../src/secrets/secret.ts";
import { CHECKOUT } from "../layout.ts";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, run, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { waitFor } from "../support/wait.ts";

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
  const needsToken =
    'curl -fsSH "x-key: $TOKEN" https://web.test/echo | grep -q registry-token && touch /tmp/installed';
  const { code, stderr } = await box.cli(["start", "--repo", checkout, "--setup", needsToken]);
  expect(code, stderr).toBe(0);
  firstStart = stderr;
});
afterAll(() => box.destroy());

test("a first start whose set-up needs a token leads to `secret set`, which finishes the set-up", async () => {
  const [, line] = /^Next: The box is usable.*`walledbox (secret .+?)`/m.exec(firstStart);
  await sh("test ! -e /tmp/installed");
  const args = line.replace("NAME", "TOKEN").replace("HOST", "web.test").split(" ");
  await succeeds(box.cli(args, { input: `${TOKEN}\n` }));
  await sh("test -e /tmp/installed");
});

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
  await terminal.waitForText("Give it work with", 120_000);
  expect(await succeeds(other.sh("test -f .env && printenv DB_PASSWORD"))).toBe(PASSWORD);
});

test("a secret that is bound to a host works with npm, pip, git and curl, and reaches no other host", async () => {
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

test("a service has both kinds", async () => {
  await sh(`walledbox service add seer -- sh -c 'echo "$DB_PASSWORD $TOKEN" >/run/seen; exec sleep infinity'`);
  await waitFor("the service to run", async () => (await box.sh("test -s /run/seen")).code === 0);
  expect(await sh("cat /run/seen; walledbox service remove seer >&2")).toBe(`${PASSWORD} ${HELD}`);
});

test("the output of a git command that fails a task is masked in the task's record", async () => {
  await sh(`git config filter.loud.smudge "echo it is $DB_PASSWORD >&2; false"; git config filter.loud.required true
    echo '* filter=loud' >.git/info/attributes`);
  onTestFinished(() => sh("rm .git/info/attributes; git config --remove-section filter.loud"));
  await succeeds(box.cli(["task", "add", "Never begins.", "--branch", "never", "--check", "true"]));
  const records = async () =>
    (await docker(["exec", box.container("warden"), "grep", "-rh", "it is ", "/walledbox/journal/tasks"])).stdout;
  await waitFor("the task to fail", records);
  expect(await records()).toContain("it is [secret DB_PASSWORD]");
  expect(await records()).not.toContain(PASSWORD);
});

test("a value as an argument, and a bound secret without its host, are refused", async () => {
  for (const words of [["A", TOKEN], [`A=${TOKEN}`]]) {
    const { code, stderr } = await box.cli(["secret", "set", ...words]);
    expect([code, stderr.includes(TOKEN)]).toEqual([2, false]);
  }
  expect((await box.cli(["secret", "set", "TOKEN"], { input: TOKEN })).stderr).toContain("Add --host web.test");
});

test("a token in project.env is not printed, and box.toml is closed to other users", async () => {
  // For the search of the snapshot below: one on a volume, and one in the system.
  await sh("echo planted-on-a-volume >/root/planted; echo planted-in-the-system >/opt/planted");
  await succeeds(box.cli(["stop"]));
  const file = join(box.folder, "box.toml");
  const set = await box.cli(["config", "set", "project.env.API_TOKEN", "made-up-setting"]);
  expect(set.stdout).toContain('project.env.API_TOKEN: null -> "(hidden)"');
  expect(set.stdout + set.stderr + (await succeeds(box.cli(["config", "get"])))).not.toContain("made-up-setting");
  expect([readFileSync(file, "utf8").includes("made-up-setting"), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
});

const echo = `curl -fsSH "x-key: ${HELD}" https://web.test/echo | jq -r '.headers["x-key"]'; echo "[$DB_PASSWORD]"`;

test("secrets outlast a stop and a new container", async () => {
  expect((await reported(box, "secret", "list")).secrets).toEqual([
    { name: "TOKEN", kind: "bound", hosts: ["web.test"], placeholder: HELD },
    { name: "DB_PASSWORD", kind: "variable", hosts: [], placeholder: null },
  ]);
  // The new project.env needs a new container, and a snapshot is taken first.
  await succeeds(box.cli(["start"]));
  expect(await sh(echo)).toBe(`${TOKEN}\n[${PASSWORD}]`);
});

test("the bound secret is in no snapshot, and works after a restore", async () => {
  const restic = `restic ${RESTIC_OPTIONS.join(" ")} --no-lock`;
  // The saved image is left out: it is large, and older than the box.
  const found = await sh(
    `cat >/run/wanted; images=$(cat ${STORE.images}/*.json 2>/dev/null || true)
    for id in $(${restic} list snapshots); do [[ $images == *$id* ]] || ${restic} dump -q "$id" /; done |
      grep -aoFf /run/wanted | sort -u; rm /run/wanted`,
    { input: [TOKEN, "planted-on-a-volume", "planted-in-the-system"].join("\n") },
  );
  expect(found).toBe("planted-in-the-system\nplanted-on-a-volume");

  await sh("rm /root/planted");
  await succeeds(box.cli(["restore", "latest", "--yes"]));
  expect(await sh(`test -e /root/planted; ${echo}`)).toBe(`${TOKEN}\n[${PASSWORD}]`);
});

// It comes after the snapshots, since the host that echoes the secret puts it in the agent's own files.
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

test("a removed secret is no longer sent", async () => {
  await succeeds(box.cli(["secret", "remove", "TOKEN", "DB_PASSWORD"]));
  expect(await sh(echo)).toBe(`${HELD}\n[]`);
});
