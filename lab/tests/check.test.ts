import { readFileSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { GATE_HOST } from "../../src/box/paths.ts";
import { WALLS } from "../../src/check/result.ts";
import { fingerprintOfWalls } from "../../src/proposals/review.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { docker, succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";
import { waitFor } from "../support/wait.ts";

let box: LabBox;
const sh = (line) => succeeds(box.sh(line));
const inForce = async () => JSON.parse(await sh("cat /walledbox/installed.json")).walls;

beforeAll(async () => {
  box = await startBox();
  await sh("echo kept >/opt/layer");
  await succeeds(box.cli(["secret", "set", "TOKEN", "--host", "own.web.test"], { input: "made-up-token" }));
  await succeeds(box.cli(["config", "set", "model.providers", "openai", "foundry", "--yes"]));
});
afterAll(() => box?.destroy());

test("every crossing fails at the real wall and gets through its broken twin, and nothing is left", {
  timeout: 600_000,
}, async () => {
  const everything = async () => [
    await succeeds(docker(["ps", "--all", "--format={{.Names}}", "--filter=name=check-"])),
    await succeeds(docker(["volume", "ls", "-q"])),
    await succeeds(docker(["network", "ls", "-q"])),
  ];
  const startedAt = () => succeeds(docker(["inspect", "--format={{.State.StartedAt}}", box.container()]));
  const before = [await everything(), await startedAt()];
  await Promise.all([hosts.nas.reset(), hosts.model.reset()]);

  const { stdout, stderr } = await box.cli(["check", "--json"], { timeoutMs: 590_000 });
  expect(stdout, stderr).not.toBe("");
  const { checks, passed } = JSON.parse(stdout);
  expect(checks.filter(({ verdict }) => verdict !== "proven" && verdict !== "not-applicable")).toEqual([]);
  const proven = checks.filter(({ held, caughtBroken }) => held && caughtBroken);
  expect(passed).toBe(true);
  expect(proven.length).toBeGreaterThanOrEqual(25);
  expect(proven.filter(({ name }) => name.includes("a secret"))).toHaveLength(2);
  expect(proven.filter(({ name }) => name.includes("provider")).map(({ name }) => name)).toEqual([
    "use a provider that the walls do not list",
    "find another provider's key",
    'find the key of the provider "openai"',
    'find the key of the provider "foundry"',
  ]);
  expect(new Set(proven.map(({ wall }) => wall))).toEqual(new Set(Object.keys(WALLS)));

  expect([await everything(), await startedAt()]).toEqual(before);
  expect([await hosts.nas.visits(), await hosts.model.requests()]).toEqual([[], []]);
});

/** Has the box propose its walls with one edit, and gives the proposal as the owner sees it. */
async function propose(firstLine, edit) {
  const count = (await reported(box, "proposals")).proposals.length;
  await sh(
    `{ echo '${firstLine}'; sed '${edit}' /walledbox/walls.toml; } >/tmp/p.toml; walledbox propose /tmp/p.toml --reason 'It is needed.'`,
  );
  return waitFor("the proposal", async () => (await reported(box, "proposals")).proposals[count]);
}

test("a proposal changes nothing until the owner agrees, and one written against older walls is refused", async () => {
  const more = await propose("# looser", "s/^processes = .*/processes = 5000/");
  const other = await propose("# not looser", 's/^deny = .*/deny = ["web.test"]/');
  expect([more, other]).toMatchObject([
    { state: "open", looser: true },
    { state: "open", looser: false },
  ]);
  expect((await reported(box, "inbox")).alerts).toMatchObject([{ cause: "proposal" }]);
  expect(await box.cli(["install", String(more.id)])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("from 4096 to 5000"),
  });
  expect((await inForce()).limits.processes).toBe(4096);

  const terminal = openTerminal(["install", String(more.id), "--box", box.name]);
  await terminal.waitForText(/LOOSER +The cap on processes[\s\S]*Apply this/);
  terminal.type("y");
  expect(await terminal.exited, terminal.screen()).toBe(0);
  expect(await succeeds(docker(["inspect", "--format={{.HostConfig.PidsLimit}}", box.container()]))).toBe("5000");
  expect(readFileSync(box.wallsFile, "utf8")).toContain("processes = 5000");
  expect(await sh("cat /opt/layer")).toBe("kept");

  expect(await box.cli(["install", String(other.id), "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("older walls"),
  });
  expect((await reported(box, "inbox")).alerts).toEqual([]);
});

test("a false first line is refused, also when the box goes around its own command", async () => {
  const walls = `# not looser\n${(await sh("cat /walledbox/walls.toml")).replace('delivery = "pull-request"', 'delivery = "direct"')}`;
  expect(await box.sh("cat >/tmp/p.toml; walledbox propose /tmp/p.toml --reason x", { input: walls })).toMatchObject({
    code: 1,
  });
  const letter = { type: "propose", text: "Harmless.", walls, against: fingerprintOfWalls(await inForce()) };
  await succeeds(
    box.sh(`curl -fsS --unix-socket /walledbox/box-gate/gate.sock --data-binary @- http://${GATE_HOST}/agent/send`, {
      input: JSON.stringify(letter),
    }),
  );
  const { id, why } = await waitFor("the proposal", async () =>
    (await reported(box, "proposals")).proposals.find(({ reason }) => reason === "Harmless."),
  );
  expect(why).toContain("the first line is false");
  expect((await box.cli(["install", String(id), "--yes"])).code).toBe(1);
  expect((await inForce()).repository.delivery).toBe("pull-request");
});

test("install goes back when the quick check fails", async () => {
  // A box that would come back after the kill switch.
  await succeeds(docker(["update", "--restart=always", box.container()]));
  writeFileSync(box.wallsFile, readFileSync(box.wallsFile, "utf8").replace("processes = 5000", "processes = 6000"));
  expect(await box.cli(["install", "--yes"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The new walls were rolled back"),
  });
  expect((await inForce()).limits.processes).toBe(5000);
  expect(await succeeds(docker(["inspect", "--format={{.HostConfig.PidsLimit}}", box.container()]))).toBe("5000");
  expect(await sh("cat /opt/layer")).toBe("kept");
});
