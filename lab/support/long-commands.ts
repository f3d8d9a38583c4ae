// For each long command: a state to ask it for, and how to see that the box is in that state.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { expect } from "vitest";
import { partName } from "../../src/box/names.ts";
import { engine, isPaused, PATIENCE_MS, reported, settles } from "./backups.ts";
import { type LabBox, startBox } from "./box.ts";
import type { Scenario } from "./interruptions.ts";
import { sampleRepository } from "./lab.ts";
import { docker, succeeds } from "./run.ts";

const newWord = () => randomBytes(4).toString("hex");
const sh = (box: LabBox, line: string) => succeeds(box.sh(line, { timeoutMs: PATIENCE_MS }));
/** In a volume, and in the container's own layer. */
const writeWord = (box: LabBox, word: string) => sh(box, `mkdir -p /data && echo ${word} | tee /srv/word /data/word`);
const WORDS = "echo $(cat /srv/word /data/word)";

const LAB_PACKAGES_ONLY =
  "rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] http://web.test/apt ./' >/etc/apt/sources.list";

/** A box for the commands that change one. */
export async function startSharedBox(box: LabBox): Promise<void> {
  await startBox({ name: box.name });
  await sh(box, LAB_PACKAGES_ONLY);
}

async function expectHealthy(box: LabBox): Promise<void> {
  await settles(box);
  const { alerts, snapshots } = await reported(box, "status");
  expect(alerts, JSON.stringify(alerts)).toEqual([]);
  expect([snapshots.unfinishedRestore, await isPaused(box)]).toEqual([false, false]);
  const names = (await engine.box(box.name).containers()).flatMap((container) => container.names);
  expect(names.filter((name) => /box-next|errand/.test(name))).toEqual([]);
  await sh(box, "curl -fsSo /dev/null https://web.test/");
}

/** By name and not by label, so that a volume which the engine made by itself is seen too. */
async function expectGone(box: LabBox): Promise<void> {
  const filter = `--filter=name=${partName(box.name, "")}`;
  expect(await succeeds(docker(["volume", "ls", "--quiet", filter]))).toBe("");
  expect(await succeeds(docker(["ps", "--all", "--quiet", filter]))).toBe("");
  expect(existsSync(box.folder)).toBe(false);
}

export function starting(box: LabBox): Scenario {
  const repo = sampleRepository();
  return {
    box,
    isChained: false,
    async arrange() {
      await box.cli(["destroy", "--yes"]);
      mkdirSync(box.folder, { recursive: true });
      writeFileSync(join(box.folder, "box.toml"), stringify({ project: { on_create: ["cp README.md /srv/made"] } }));
      return ["start", "--repo", repo];
    },
    async check() {
      await expectHealthy(box);
      expect(await sh(box, "ls -A; git status --porcelain; cat /srv/made")).toBe(".git\nREADME.md\n# Sample");
      await box.destroy();
      await expectGone(box);
    },
  };
}

export function installing(box: LabBox): Scenario {
  let word = "";
  return {
    box,
    isChained: true,
    setUp: () => startSharedBox(box),
    async arrange() {
      word = newWord();
      await settles(box);
      await succeeds(box.wreck("dpkg --purge lab-hello"));
      const walls = parse(readFileSync(box.wallsFile, "utf8"));
      const network = { ...Object(walls.network), deny: [`${word}.web.test`] };
      writeFileSync(box.wallsFile, stringify({ ...walls, network }));
      const settings = { packages: ["lab-hello"], project: { on_create: [`touch /srv/${word}`] } };
      writeFileSync(join(box.folder, "box.toml"), stringify(settings));
      return ["install", "--yes"];
    },
    async check({ stdout, stderr }) {
      // The run that finishes the change must still check it and report it, although an earlier one stored it.
      expect([stderr, stdout]).toEqual([
        expect.stringContaining("Checking the walls"),
        expect.stringContaining(`Applied the changes in ${box.wallsFile}`),
      ]);
      await expectHealthy(box);
      await sh(box, `test -e /srv/${word} && dpkg --verify lab-hello && ! curl -fsS https://${word}.web.test/`);
    },
  };
}

export function snapshotting(box: LabBox): Scenario {
  let word = "";
  return {
    box,
    isChained: true,
    setUp: () => startSharedBox(box),
    async arrange() {
      word = newWord();
      await settles(box);
      await writeWord(box, word);
      return ["snapshot"];
    },
    async check({ stdout }) {
      await expectHealthy(box);
      const id = /Took the snapshot (\S+):/.exec(stdout)?.[1];
      const copy = (path: string) => `walledbox snapshots copy ${id} ${path}/word /tmp/${word} >&2; cat /tmp/${word}`;
      expect(await sh(box, `${copy("/srv")}; rm /tmp/${word}; ${copy("/data")}`)).toBe(`${word}\n${word}`);
      expect((await reported(box, "snapshots")).snapshots.at(-1)).toMatchObject({ id, good: true });
    },
  };
}

export function restoring(box: LabBox): Scenario {
  let [saved, replaced] = ["", ""];
  return {
    box,
    isChained: true,
    setUp: () => startSharedBox(box),
    async arrange() {
      await settles(box);
      if (!saved) {
        saved = newWord();
        await writeWord(box, saved);
        await reported(box, "snapshot");
      }
      replaced = newWord();
      await writeWord(box, replaced);
      return ["restore", "latest"];
    },
    async check({ stdout }) {
      await expectHealthy(box);
      expect(await sh(box, WORDS)).toBe(`${saved} ${saved}`);
      // One of the ways back that it printed must lead to what was replaced.
      const ids = [...stdout.matchAll(/`walledbox restore (\S+)/g)].map(([, id]) => id);
      const show = (id?: string) => `walledbox snapshots copy ${id} /srv/word /tmp/${replaced}-${id} >&2`;
      expect(await sh(box, `${ids.map(show).join("; ")}; cat /tmp/${replaced}-*`)).toContain(replaced);
    },
  };
}

export function rebuilding(box: LabBox): Scenario {
  let word = "";
  return {
    box,
    isChained: true,
    setUp: () => startSharedBox(box),
    async arrange() {
      word = newWord();
      await settles(box);
      // Named in box.toml, the package would go into a new image, and the lab has no mirror to build one from.
      writeFileSync(join(box.folder, "box.toml"), "");
      await writeWord(box, word);
      await sh(box, `echo ${word} >/etc/word; touch /usr/bin/stray; apt-get update; apt-get install -y lab-hello`);
      return ["rebuild"];
    },
    async check() {
      await expectHealthy(box);
      const kept = await sh(box, "test ! -e /usr/bin/stray && dpkg --verify lab-hello && cat /srv/word /etc/word");
      expect(kept).toBe(`${word}\n${word}`);
    },
  };
}

export function destroying(box: LabBox): Scenario {
  return {
    box,
    isChained: false,
    async arrange() {
      await box.cli(["destroy", "--yes"]);
      await startBox({ name: box.name });
      return ["destroy", "--yes"];
    },
    check: () => expectGone(box),
  };
}
