// The CLI reads a box's walls and journal through its warden's container. The engine cannot always open that.
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { imageFor } from "../../src/box/control/image-steps.ts";
import { makeLabels } from "../../src/box/names.ts";
import { reported } from "../support/backups.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";

const box = boxNamed();

beforeAll(async () => {
  await startBox({ name: box.name, repo: sampleRepository(), walls: {} });
  await succeeds(box.sh("echo kept | tee /opt/layer >/workspace/work"));
  // An edit that only `install` may apply.
  appendFileSync(box.wallsFile, "\n[limits]\nprocesses = 5000\n");
});
afterAll(() => box.destroy());

async function expectRefusalThenRecovery() {
  expect(await box.cli(["sessions"])).toMatchObject({ code: 1, stderr: expect.stringContaining("walledbox start") });
  expect(await box.cli(["start"])).toMatchObject({ code: 0, stderr: expect.stringContaining("are not applied yet") });
  const { walls } = JSON.parse(await succeeds(box.sh("cat /walledbox/installed.json")));
  expect(walls.limits.processes).toBe(4096);
  expect(await succeeds(box.sh("cat /opt/layer work"))).toBe("kept\nkept");
  expect((await reported(box, "status")).state).toBe("running");
}

test("when the source of a mount is gone, as after WSL restarts, start keeps the installed walls", async () => {
  await succeeds(box.cli(["stop"]));
  rmSync(join(lab.home, "permit"), { recursive: true });
  await expectRefusalThenRecovery();
});

test("a box whose warden has the engine's socket inside the read-only volume, as in version 0.1.0, starts", async () => {
  await succeeds(box.cli(["stop"]));
  const [setup, image] = [box.container("setup"), imageFor([])];
  await succeeds(docker(["run", "--rm", `--volume=${setup}:/walledbox`, image, "touch", "/walledbox/engine.sock"]));
  await succeeds(docker(["rm", box.container("warden")]));
  const labels = Object.entries(makeLabels("warden", box.name)).map(([name, value]) => `--label=${name}=${value}`);
  const socket = new URL(lab.machine.host).pathname;
  const mounts = [`--volume=${setup}:/walledbox:ro`, `--volume=${socket}:/walledbox/engine.sock`];
  await succeeds(docker(["create", `--name=${box.container("warden")}`, ...labels, ...mounts, image, "true"]));
  await expectRefusalThenRecovery();
});
