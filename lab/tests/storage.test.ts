import { statfsSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const MIB = 1024 ** 2;
const WITHIN_MS = 60_000;
let box: LabBox;

beforeAll(async () => {
  box = await startBox({ repo: sampleRepository(), walls: { storage: { budget: "400 MiB" } } });
});
afterAll(() => box.destroy());

const json = (...args: string[]) => reported(box, ...args);
// `status` never measures, so what it shows was seen by the watch alone.
const statusWith = (what: string, holds: (status: Awaited<ReturnType<typeof json>>) => boolean) =>
  waitFor(what, async () => [await json("status")].find(holds), WITHIN_MS);
const causes = (status: { alerts: { cause: string }[] }) => status.alerts.map(({ cause }) => cause);

test("a box that fills its budget is warned, then short, then stopped until the owner frees space", async () => {
  await succeeds(box.wreck("fallocate -l 290M /tmp/scratch; truncate -s 50G /opt/sparse"));
  await statusWith("a warning", (status) => causes(status).includes("storage-warning"));
  expect((await json("storage")).level).toBe("warning");

  await succeeds(box.wreck("mkdir /opt/big; fallocate -l 65M $'/opt/big/\\e[2Jlayer'"));
  await statusWith("repair sessions only", ({ storage }) => storage.level === "repair-only");
  const shown = await succeeds(box.cli(["storage"]));
  expect(shown).toMatch(/290 MiB {2}\/tmp\/scratch\n +65 MiB {2}\/opt\/big\/\\x1b\[2Jlayer/);

  await box.wreck("fallocate -l 400M /opt/big/more");
  const stopped = await statusWith(
    "a stop",
    (status) => causes(status).includes("storage-stop") && status.parts.box === "exited",
  );
  expect(stopped).toMatchObject({ parts: { box: "exited" }, storage: { stoppedBy: "budget", level: "full" } });

  await succeeds(docker(["restart", box.container("warden")]));
  const refused = await box.cli(["start"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("storage budget of 400 MiB") });

  expect((await box.cli(["storage", "free"])).stderr).toContain("Nothing was deleted");
  const notEnough = await box.cli(["storage", "free", "--yes", "--json"]);
  expect(notEnough.code).toBe(1);
  expect(JSON.parse(notEnough.stdout)).toMatchObject({
    stoppedBy: "budget",
    largest: [{ path: "/opt/big/more" }, { path: expect.stringContaining("layer") }],
  });

  // A snapshot would read all 50 GiB of this one.
  await box.cli(["storage", "free", "/opt/sparse", "--yes", "--no-snapshot"]);
  expect((await json("storage", "free", "/opt/big", "--yes")).level).toBe("ok");
  const saved = (await json("snapshots")).snapshots.at(-1);
  expect(saved.reason).toBe("free");
  expect(await json("status")).toMatchObject({ state: "running", alerts: [] });
  expect(await succeeds(box.sh("git log --oneline | wc -l; ls /opt/big /tmp/scratch 2>&1 | wc -l"))).toBe("1\n2");
}, 400_000);

test("a file that was deleted and is still written to is counted, whoever holds it", async () => {
  const writer = "exec 3>/tmp/gone; rm /tmp/gone; head -c 300M /dev/zero >&3; exec sleep 600";
  const user = "setpriv --reuid nobody --regid nogroup --clear-groups";
  const pid = await succeeds(box.wreck(`${user} sh -c '${writer}' >/dev/null 2>&1 & echo $!`));
  onTestFinished(async () => void (await box.wreck(`kill ${pid}`)));
  await statusWith("a warning", ({ storage }) => storage.level === "warning");
  expect((await json("storage")).deletedOpenBytes).toBeGreaterThan(250 * MIB);
});

test("space is freed in a box that the owner stopped, and it stays stopped", async () => {
  await succeeds(box.wreck("fallocate -l 50M /srv/old; ln -s /workspace /srv/link"));
  await succeeds(box.cli(["stop"]));
  const free = (...paths: string[]) => box.cli(["storage", "free", "--yes", "--no-snapshot", ...paths]);
  expect(await free("/workspace/")).toMatchObject({ code: 2 });
  expect(await free("/srv/old", "/srv/typo")).toMatchObject({ code: 1, stderr: expect.stringContaining("/srv/typo") });
  expect((await json("storage")).largest[0].path).toBe("/srv/old");

  await succeeds(free("/srv/old", "/srv/link"));
  expect((await json("status")).state).toBe("stopped");
  await succeeds(box.cli(["start"]));
  expect(await succeeds(box.sh("ls /srv /workspace"))).toBe("/srv:\n\n/workspace:\nREADME.md");
});

test("a writer at full speed is stopped at the reserve, though its file is deleted and within the budget", async () => {
  const freeBytes = () => {
    const { bavail, bsize } = statfsSync(lab.machine.folder);
    return bavail * bsize;
  };
  expect(freeBytes()).toBeGreaterThan(4096 * MIB);
  await box.installWalls({ storage: { budget: "100 TiB", reserve: `${Math.round(freeBytes() / MIB) - 400} MiB` } });
  // Bounded, since the disk is real. Only the watch can end it before the sleep does.
  const writer = await box.wreck("exec 3>/tmp/gone; rm /tmp/gone; head -c 1500M /dev/zero >&3; sleep 30");
  expect(writer.code).toBe(137);
  const stopped = await statusWith(
    "a stop",
    (status) => causes(status).includes("storage-stop") && status.parts.box === "exited",
  );
  expect(stopped).toMatchObject({ parts: { box: "exited" }, storage: { stoppedBy: "reserve" } });

  await box.installWalls({ storage: { reserve: "1 GiB" } });
  expect(await json("status")).toMatchObject({ state: "running", storage: { stoppedBy: null } });
});
