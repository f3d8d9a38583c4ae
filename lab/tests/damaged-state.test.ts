import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { CREDENTIALS_VOLUME } from "../../src/box/names.ts";
import { MODEL_HOST, PATHS } from "../../src/box/paths.ts";
import { CHECKOUT } from "../layout.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { PATIENCE_MS, reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { docker, run, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const DAMAGE = {
  emptied: ': >"$file"',
  cut: 'truncate --size=20 "$file"',
  "filled with NULs": 'size=$(stat -c %s "$file"); : >"$file"; truncate --size="$size" "$file"',
};
/** What a box writes only after an audit, a proposal, an alert, a task or ten minutes. */
const LATER_RECORDS = {
  "issues.json": { issues: [] },
  "runs/run.json": { id: "run" },
  "proposals.json": { proposals: [] },
  "outbox.json": { waiting: [], problem: null },
  "alerts.json": { alerts: [] },
  "heartbeat.json": { state: "working" },
  "canary.json": { atMs: 0, passed: true },
};
/** Logs lose only their damaged lines. The other two mark work as done, and hold nothing to lose. */
const isRecord = (path: string) => path.endsWith(".json") && !["filled.json", "trusted.json"].includes(basename(path));
const MESSAGE = JSON.stringify({
  model: "claude-sonnet-4-5",
  max_tokens: 1,
  messages: [{ role: "user", content: "Hi" }],
});

let box: LabBox;
let image = "";
const inspect = async (part, format) => (await succeeds(docker(["inspect", "-f", format, box.container(part)]))).trim();
const eventually = (what: string, look: () => Promise<unknown>) => waitFor(what, look, 90_000);
const alerts = async () => (await reported(box, "status")).alerts.map(({ text, next }) => `${text} ${next}`).join("\n");

/** Runs a script over the box's own volumes, each where the helpers have it. */
function onVolumes(script: string) {
  const volumes = ["journal", "ledger", "log", "snapshots"].map((role) => `${box.container(role)}:/walledbox/${role}`);
  const mounts = [...volumes, `${box.container("setup")}:/setup`, `${CREDENTIALS_VOLUME}:${PATHS.credentials}`];
  const flags = ["--rm", "--network=none", ...mounts.map((mount) => `--volume=${mount}`)];
  return succeeds(docker(["run", ...flags, image, "sh", "-euc", script]));
}

/** The warden starts the gate. Resolves to a check that this one warden has run ever since. */
async function restartAfter(script: string) {
  for (const part of ["warden", "gate"]) await succeeds(docker(["kill", box.container(part)]));
  await onVolumes(script);
  await succeeds(docker(["start", box.container("warden")]));
  const look = () => inspect("warden", "{{.State.Status}} {{.State.StartedAt}} {{.RestartCount}}");
  const started = await look();
  expect(started).toMatch(/^running .* 0$/);
  return async () => expect(await look()).toBe(started);
}

async function session(word: string) {
  await hosts.model.play({ match: word, steps: [bash(`walledbox ask ${word}`), { text: "Over." }] });
  const { code } = await box.cli(["run", word, "--once"]);
  return { code, reachedModel: (await requestsWith(word)).length > 0 };
}

beforeAll(async () => {
  box = await startBox({ repo: sampleRepository() });
  image = await inspect("warden", "{{.Image}}");
  expect(await session("first-session")).toEqual({ code: 0, reachedModel: true });
  await reported(box, "snapshot");
  // The warden's own first measurement may not be done yet.
  await reported(box, "storage");
  await succeeds(box.cli(["secret", "set", "WORD", "--host", "web.test"], { input: "made-up-word" }));
  const later = Object.entries(LATER_RECORDS).map(
    ([name, fields]) => `echo '${JSON.stringify({ format: 1, ...fields })}' >whole/journal/${name}`,
  );
  await onVolumes(`cd /walledbox/journal; mkdir /tmp/whole; cp -a /walledbox/journal /walledbox/ledger /tmp/whole
    mv /tmp/whole .; mkdir -p whole/journal/runs; ${later.join("; ")}`);
}, PATIENCE_MS);
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

// The files are those that a real box has written, so a new one is damaged here too.
test.each(Object.entries(DAMAGE))(
  "with every state file %s, the warden sets each aside, alerts and goes on",
  async (_, damage) => {
    const list = `cd ${PATHS.journal}/whole; find journal ledger -type f ! -name spend.jsonl`;
    const files = (await onVolumes(list)).trim().split("\n");
    const records = files.filter(isRecord).map((name) => `/walledbox/${name}`);
    expect(records.map((path) => basename(path))).toEqual(
      expect.arrayContaining(["loop.json", "storage.json", "recovery.json", "mail.json", "secrets.json"]),
    );
    const isStillUp = await restartAfter(`cd /walledbox; find . -name '*.damaged' -delete
    for file in ${files.join(" ")}; do mkdir -p "$(dirname "$file")"; cp -a "journal/whole/$file" "$file"; ${damage}; done
    file=log/net.jsonl; ${damage}`);

    await eventually("an alert for each record", async () => {
      const told = await alerts();
      // The list of tasks is made again from their records, so nothing of it is lost.
      expect(records.filter((path) => !told.includes(`${path}.damaged`))).toEqual([`${PATHS.journal}/tasks.json`]);
      return true;
    });
    expect((await onVolumes("find /walledbox -name '*.damaged'")).trim().split("\n").sort()).toEqual(
      records.map((path) => `${path}.damaged`).sort(),
    );
    await eventually("the box to be wired", async () => (await reported(box, "status")).web);
    await isStillUp();
  },
);

test("after that a session runs, and clearing the inbox dismisses the alerts", async () => {
  expect(await session("after-the-damage")).toEqual({ code: 0, reachedModel: true });
  await succeeds(box.cli(["inbox", "--clear"]));
  expect((await reported(box, "status")).alerts.filter(({ cause }) => cause.startsWith("damaged:"))).toEqual([]);
});

test("damaged spending fails closed until it is reset, and a damaged snapshot or login is reported", async () => {
  expect(await reported(box, "reset-spending")).toMatchObject({ reset: false });
  const login = `${PATHS.credentials}/proxy.json`;
  onTestFinished(async () => void (await onVolumes(`rm -f ${login}`)));
  const isStillUp = await restartAfter(`: >${login}
    for file in ${PATHS.ledger}/spend.jsonl ${PATHS.snapshots}/catalog/*.json; do ${DAMAGE["filled with NULs"]}; done`);
  for (const alert of [
    /walledbox reset-spending/,
    /proxy login is damaged.*walledbox login proxy/,
    /record of a snapshot .*catalog.* is damaged/,
  ])
    await eventually(`the alert ${alert}`, async () => alert.test(await alerts()));
  expect(await session("while-damaged")).toEqual({ code: 1, reachedModel: false });
  expect(await box.cli(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^FAULT .*spending.*walledbox reset-spending/m),
  });
  const refusal = await box.sh(
    `curl -sS http://${MODEL_HOST}/v1/messages -H 'content-type: application/json' -d '${MESSAGE}'`,
  );
  expect(refusal.stdout).toMatch(/spending.*damaged.*walledbox reset-spending/);

  expect(await reported(box, "reset-spending")).toMatchObject({ reset: true });
  expect(await session("after-the-reset")).toEqual({ code: 0, reachedModel: true });
  expect(await alerts()).not.toContain("reset-spending");
  // The daily check may get there first, and then this one passes.
  await box.cli(["snapshots", "verify"]);
  expect(await onVolumes(`ls ${PATHS.snapshots}/catalog`)).toContain(".json.damaged");
  await isStillUp();
});

test("a box whose warden cannot start is stopped, and its records are still read without a warden", async () => {
  const broken = scratchFolder();
  for (const part of ["dist", "image", "plugin", "package.json"])
    cpSync(join(CHECKOUT, part), join(broken, part), { recursive: true });
  const main = join(broken, "dist/main.js");
  const crash = 'if (process.env.WALLEDBOX_ROLE === "warden") process.exit(1);';
  writeFileSync(main, readFileSync(main, "utf8").replace(/^(#!.*\n)?/, `$1${crash}`));
  expect(await run("node", [main, "start", "--box", box.name])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("must not run without a warden"),
  });
  expect(await inspect("box", "{{.State.Status}}")).toBe("exited");

  // It is gone already if the last socket path that `start` tried does not exist.
  await succeeds(docker(["rm", "--force", box.container("warden")]));
  expect(await succeeds(box.cli(["sessions"]))).toContain("after-the-reset");
  expect((await reported(box, "status")).lastSession).not.toBeNull();
  await succeeds(box.cli(["start"]));
});

test("damaged walls stop the box, also across a restart, until they are applied again", async () => {
  const warden = await inspect("warden", "{{.State.StartedAt}}");
  await onVolumes(`file=/setup/installed.json; ${DAMAGE.cut}`);
  await eventually("the box to stop", async () => (await inspect("box", "{{.State.Status}}")) === "exited");
  expect(await inspect("warden", "{{.State.StartedAt}}")).toBe(warden);

  const isStillUp = await restartAfter(`file=/setup/installed.json; ${DAMAGE.emptied}`);
  const refusal = { code: 1, stderr: expect.stringContaining("walledbox apply") };
  expect(await box.cli(["start"])).toMatchObject(refusal);
  expect(await box.cli(["pause"])).toMatchObject(refusal);
  expect((await reported(box, "status")).fault).toMatch(/walls .* is damaged.*walledbox apply/);
  expect(await box.cli(["apply"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect(await inspect("box", "{{.State.Status}}")).toBe("exited");

  await succeeds(box.cli(["apply", "--yes"]));
  expect(await reported(box, "status")).toMatchObject({ state: "running", fault: null });
  expect(await alerts()).not.toContain("installed.json");
  await isStillUp();
});

test("a record of a newer version holds the box, and is left as it is", async () => {
  const [loop, newer] = [`${PATHS.journal}/loop.json`, '{"format":2}'];
  const isStillUp = await restartAfter(`printf '${newer}' >${loop}`);
  await eventually("the box to stop", async () => (await inspect("box", "{{.State.Status}}")) === "exited");
  expect(await box.cli(["pause"])).toMatchObject({ code: 1, stderr: expect.stringContaining("Upgrade walledbox") });
  expect(await onVolumes(`cat ${loop}`)).toBe(newer);
  await isStillUp();
});
