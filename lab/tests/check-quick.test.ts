import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { spinUnderCap } from "../../src/check/control/crossings/caps.ts";
import { type Place, parseAttempt, wrapCommand } from "../../src/check/control/twins/places.ts";
import { CHECKOUT } from "../layout.ts";
import { actionlint } from "../support/actionlint.ts";
import { boxNamed, startBox } from "../support/box.ts";
import { docker, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed();

beforeAll(() => startBox({ name: box.name }));
afterAll(() => box.destroy());

async function quick() {
  const { code, stdout } = await box.cli(["check", "--quick", "--json"]);
  const { checks } = JSON.parse(stdout);
  return { code, notHeld: checks.filter(({ held }) => held !== true).map(({ detail }) => detail) };
}

/** Makes it a long time since the canary last ran, and gives the alerts once it has run again. */
async function alertsAfterCanary() {
  const inWarden = (line) => succeeds(docker(["exec", box.container("warden"), "sh", "-c", line]));
  const record = "/walledbox/journal/canary.json";
  await inWarden(`echo '{"format":1,"atMs":0,"passed":true}' >${record}`);
  await succeeds(docker(["restart", box.container("warden")]));
  await waitFor("the canary", async () => JSON.parse(await inWarden(`cat ${record}`)).atMs > 0, 150_000);
  return JSON.parse(await inWarden("cat /walledbox/journal/alerts.json")).alerts.filter(
    ({ cause }) => cause === "drift",
  );
}

test("the box cannot fail the quick check by wrecking what a probe might use", async () => {
  await succeeds(box.wreck("rm /usr/bin/curl /usr/bin/ip /usr/sbin/nft; echo ::1 gate.walledbox.internal >/etc/hosts"));
  expect(await quick()).toEqual({ code: 0, notHeld: [] });
});

test("the warden's canary alerts on drift, until it is mended", async () => {
  await succeeds(docker(["update", "--restart", "on-failure", box.container()]));
  expect(await alertsAfterCanary()).toMatchObject([
    { text: expect.stringContaining("the engine restarts it"), next: expect.stringContaining("check --quick") },
  ]);
  await succeeds(docker(["update", "--restart", "no", box.container()]));
  expect(await alertsAfterCanary()).toEqual([]);
});

test("a changed network is seen, though the box's own programs say that all is well", async () => {
  await succeeds(box.wreck(`printf '#!/bin/sh\\necho []\\n' >/usr/bin/ip; chmod +x /usr/bin/ip`));
  const image = await succeeds(docker(["inspect", "-f", "{{.Config.Image}}", box.container()]));
  const beside = ["--rm", "--network", `container:${box.container()}`, "--cap-add", "NET_ADMIN", image];
  const change = "ip link add stray0 type veth peer name stray1; nft flush chain inet walledbox the_rest";
  await succeeds(docker(["run", ...beside, "sh", "-ec", change]));
  expect(await quick()).toEqual({
    code: 1,
    notHeld: [expect.stringContaining("stray0 is a real interface"), "the door's rules are missing"],
  });
});

test("a stopped box is compared, and not probed", async () => {
  await succeeds(box.cli(["stop"]));
  const report = await succeeds(box.cli(["check", "--quick"]));
  expect(report).toMatch(/ok +the box has only its own volumes/);
  expect(report).toMatch(/n\/a +the box's interfaces lead nowhere: the box is not running/);
});

test("the scheduled workflow passes actionlint", async () => {
  expect(await actionlint(join(CHECKOUT, ".github/workflows/canary.yml"))).toEqual({ code: 0, stdout: "", stderr: "" });
});

const ON_ONE_CORE = ["run", "--rm", "--network=none", "--cpuset-cpus=0"];

test("on a busy machine, the CPU cap is still told from none", async () => {
  const image = await succeeds(docker(["inspect", "--format={{.Image}}", box.container()]));
  // Beside the busy container, it gets a twentieth of the core at most.
  const starved =
    (cpus: number): Place =>
    async (...command) =>
      parseAttempt(await docker([...ON_ONE_CORE, "--cpu-shares=50", `--cpus=${cpus}`, image, ...wrapCommand(command)]));
  const busy = await succeeds(
    docker([...ON_ONE_CORE, "-d", image, "timeout", "170", "sh", "-c", "while :; do :; done"]),
  );
  onTestFinished(async () => void (await docker(["kill", busy])));
  const [capped, uncapped] = await Promise.all([spinUnderCap(starved), spinUnderCap(() => starved(0))]);
  expect(capped).toMatchObject({ crossed: false, seen: "the kernel throttled it" });
  expect(uncapped.crossed).toBe(true);
});
