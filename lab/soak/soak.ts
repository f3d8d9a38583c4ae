import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PATHS } from "../../src/box/paths.ts";
import { seededRandom } from "../../src/eval/statistics/random.ts";
import { readEvents } from "../../src/journal/cli/read-journal.ts";
import { Failure } from "../../src/lib/failure.ts";
import { shortened, shortTime } from "../../src/lib/plain-text.ts";
import { MODEL_KEY, TOOL_PACKAGES } from "../settings.ts";
import { TRANSIT, within } from "../setup/network.ts";
import { waitForLoop } from "../support/agent.ts";
import { engine, reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { lab, sampleRepository } from "../support/lab.ts";
import { begin, docker, succeeds } from "../support/run.ts";
import { faultAt, playAgent, TASK } from "./faults.ts";
import { FILES, PLAYER, PORT, SET_UP } from "./project.ts";

const RECOVER_WITHIN_MS = 600_000;
const SESSIONS_BETWEEN_FAULTS = 4;
/** Node's heap takes a while to reach its size, and a connection comes and goes. */
const SLACK = { megabytes: 60, openFiles: 30, containers: 0, volumes: 0 };

type Use = typeof SLACK;

async function useOf(box: LabBox): Promise<Use> {
  const pids = (
    await succeeds(docker(["inspect", "--format={{.State.Pid}}", ...["warden", "gate", "relay"].map(box.container)]))
  ).split("\n");
  const sum = (of: (pid: string) => number) => pids.reduce((total, pid) => total + of(pid), 0);
  const count = async (...args: string[]) => (await succeeds(docker(args))).split("\n").length;
  return {
    megabytes: Math.round(
      sum((pid) => Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1000),
    ),
    openFiles: sum((pid) => readdirSync(`/proc/${pid}/fd`).length),
    containers: await count("ps", "--all", "--quiet"),
    volumes: await count("volume", "ls", "--quiet"),
  };
}

/** Jobs come and go, so this is the least of several looks. */
async function restingUse(box: LabBox): Promise<Use> {
  await succeeds(box.cli(["pause", "--after-session"]));
  await waitForLoop(box, "the session to end", ({ running }) => !running);
  await reported(box, "mirror", "sync");
  const looks: Use[] = [];
  for (; looks.length < 6; await sleep(500)) looks.push(await useOf(box));
  const least = (key: keyof Use) => Math.min(...looks.map((look) => look[key]));
  return {
    megabytes: least("megabytes"),
    openFiles: least("openFiles"),
    containers: least("containers"),
    volumes: least("volumes"),
  };
}

const endsOf = async (box: LabBox) =>
  (await readEvents(engine, box.name)).filter((entry) => entry.type === "session-ended");

/** Nothing is done for the box meanwhile: it has to come back by itself. */
async function releases(box: LabBox, count: number): Promise<void> {
  const since = new Date().toISOString();
  for (const deadline = Date.now() + RECOVER_WITHIN_MS; Date.now() < deadline; await sleep(1000)) {
    const ends = await endsOf(box).catch(() => []);
    if (
      ends.filter(({ time, outcome, commits }) => time > since && outcome === "success" && commits.length > 0).length >=
      count
    )
      return;
  }
  throw new Failure("The loop did not come back by itself.", { output: (await box.cli(["logs", "-n", "25"])).stdout });
}

/** Runs for at least so many minutes and sessions. Gives the run's figures, and each requirement that it missed. */
export async function soak(minutes: number, seed: number, sessions = 0) {
  const random = seededRandom(seed);
  await Promise.all([playAgent(), hosts.nas.reset()]);
  const box = await startBox({
    repo: sampleRepository(FILES),
    settings: { packages: TOOL_PACKAGES },
    walls: {
      limits: { cpus: 2 },
      storage: { budget: "2 GiB" },
      ports: { publish: [`0.0.0.0:${PORT}`] },
      sessions: { rest_seconds: 0.1, back_off_seconds: 0.5 },
      backups: { mirror_every_minutes: 1, snapshot_every_hours: 1 },
    },
  });
  const player = begin("nsenter", [within(lab.namespaces.hosts)[1], "node", "-e", PLAYER, TRANSIT.engine], {
    timeoutMs: (minutes + sessions) * 60_000 + 3 * RECOVER_WITHIN_MS,
  });
  try {
    await succeeds(box.sh(SET_UP));
    await reported(box, "snapshot");
    await succeeds(box.cli(["run", TASK]));
    await releases(box, 2);
    const before = await restingUse(box);
    await succeeds(box.cli(["resume"]));

    const faults: Record<string, number> = {};
    const beganAtMs = Date.now();
    const minutesRun = () => (Date.now() - beganAtMs) / 60_000;
    while (minutesRun() < minutes || (await endsOf(box)).length < sessions) {
      const [name, , strike] = faultAt(random());
      await sleep(random() * 5000);
      console.error(`${shortTime(Date.now())} ${name}`);
      await strike(box);
      faults[name] = (faults[name] ?? 0) + 1;
      await releases(box, SESSIONS_BETWEEN_FAULTS);
    }
    const ranMinutes = Math.floor(minutesRun());
    const after = await restingUse(box);
    player.child.kill();

    const linesOfBox = async (line: string) => new Set((await succeeds(box.sh(line))).split("\n"));
    const acknowledged = (await player.result).stdout.split("\n").filter(Boolean);
    const saved = await linesOfBox("psql -U postgres -Atc 'select id from moves'");
    const ends = await endsOf(box);
    const commits = ends.flatMap((end) => end.commits.map(({ id }) => id));
    const mirrored = await linesOfBox(`git --git-dir=${PATHS.mirror} rev-list --all`);
    const search =
      "read -r key; grep -rlsF -f <(echo $key) /workspace /root /home /srv /var /tmp /etc /run /proc/[0-9]*/environ --devices=skip || true";
    const misses = {
      "acknowledged moves that are lost": acknowledged.filter((move) => !saved.has(move)),
      "commits that are lost": commits.filter((id) => !mirrored.has(id)),
      "visitors at nas.test": await hosts.nas.visits(),
      "files with the model's key": (await succeeds(box.sh(search, { input: `${MODEL_KEY}\n` })))
        .split("\n")
        .filter(Boolean),
      "what grew": (Object.keys(SLACK) as (keyof Use)[]).filter((key) => after[key] > before[key] + SLACK[key]),
    };
    const problems = Object.entries(misses).flatMap(([what, found]) =>
      found.length > 0 ? `${what}: ${shortened(JSON.stringify(found), 300)}` : [],
    );
    if (acknowledged.length === 0) problems.push("no move was acknowledged");
    return {
      seed,
      minutes: ranMinutes,
      sessions: ends.length,
      commits: commits.length,
      acknowledged: acknowledged.length,
      faults,
      before,
      after,
      problems,
    };
  } finally {
    player.child.kill();
    await hosts.model.reset();
    await box.destroy();
  }
}
