// `walledbox config`, judged by what the box can then do.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { reported } from "../support/backups.ts";
import { startBox } from "../support/box.ts";
import { succeeds } from "../support/run.ts";
import { openTerminal } from "../support/terminal.ts";

let box;
beforeAll(async () => {
  box = await startBox();
});
afterAll(() => box.destroy());

const walls = () => readFileSync(box.wallsFile, "utf8");
const reachesWeb = async () => (await box.sh("curl --fail --silent --max-time 20 http://web.test/")).code === 0;

test("set changes a wall only after a yes, and keeps the rest of the file", async () => {
  writeFileSync(box.wallsFile, `# My own note.\n${walls()}`);
  const before = walls();
  const unconfirmed = await box.cli(["config", "set", "network.deny", "web.test"]);
  expect(unconfirmed).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect([walls(), await reachesWeb()]).toEqual([before, true]);

  const { changes } = await reported(box, "config", "set", "network.deny", "web.test", "--yes");
  expect(changes).toMatchObject([{ key: "network.deny", to: ["web.test"] }]);
  expect([walls(), await reachesWeb()]).toEqual([before.replace("deny = []", 'deny = ["web.test"]'), false]);
  expect(await reported(box, "config", "get", "network.deny")).toMatchObject({
    value: ["web.test"],
    file: box.wallsFile,
  });
});

test("an edit of the walls that is not applied yet is never applied by setting another key", async () => {
  const before = walls();
  writeFileSync(box.wallsFile, before.replace(/^deny = .*/m, "deny = []"));
  const refused = await box.cli(["config", "set", "limits.processes", "999", "--yes"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("network.deny") });
  const said = await succeeds(box.cli(["config", "set", "model", "haiku", "--yes"]));
  expect(said).toContain(`Applied the changes in ${join(box.folder, "box.toml")}.`);
  expect(await box.cli(["config", "get", "model"])).toMatchObject({
    stdout: "haiku\n",
    stderr: expect.stringContaining("not applied yet: network.deny"),
  });
  expect(await reachesWeb()).toBe(false);
  writeFileSync(box.wallsFile, before);
});

test("edit keeps a mistake in the file, offers the editor again, and asks before it loosens a wall", async () => {
  // This editor makes a typing mistake the first time, and corrects it the second.
  const VISUAL = "sed -i -e 's/^denny =/deny =/;t' -e 's/^deny = .*/denny = []/'";
  const terminal = openTerminal(["config", "edit", "--box", box.name], { env: { VISUAL, EDITOR: "false" } });
  expect(await terminal.waitForText("Edit the file again?")).toContain("Did you mean network.deny?");
  expect(walls()).toContain("denny = []");
  terminal.type("y");
  expect(await terminal.waitForText(`Apply this to "${box.name}"?`)).toContain("This loosens the walls.");
  expect(await reachesWeb()).toBe(false);
  terminal.type("y");
  expect([await terminal.exited, await reachesWeb()]).toEqual([0, true]);
});

test("edit applies nothing when the editor fails", async () => {
  const EDITOR = `fail() { sed -i 's/^deny = .*/deny = ["web.test"]/' "$1"; return 1; }; fail`;
  expect((await box.cli(["config", "edit", "--yes"], { env: { VISUAL: "", EDITOR } })).code).toBe(1);
  expect([walls().includes('deny = ["web.test"]'), await reachesWeb()]).toEqual([true, true]);
});
