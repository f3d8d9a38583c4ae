import { type Command, InvalidArgumentError } from "commander";
import pLimit from "p-limit";
import { withBoxLock } from "../../box/cli/box-lock.ts";
import { peekAtWarden } from "../../box/cli/box-state.ts";
import { findBox, findOnCluster } from "../../box/cli/open-box.ts";
import { askBox } from "../../box/control/ask-box.ts";
import { readInstalled } from "../../box/control/installed.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { reportError, say, sayJson } from "../../cli/output.ts";
import { type Home, resolveHome } from "../../config/home.ts";
import { sendLastBeat } from "../../heartbeat/cli/last-beat.ts";
import { readEvents, readLoopState } from "../../journal/cli/read-journal.ts";
import { absentState, isPodUp } from "../../kubernetes/absence.ts";
import type { Cluster } from "../../kubernetes/cluster.ts";
import type { ClusterBox } from "../../kubernetes/cluster-box.ts";
import { clusterAt } from "../../kubernetes/known.ts";
import { isConflict } from "../../kubernetes/kubectl.ts";
import { endSleep, markSleeping, scaleDown } from "../../kubernetes/sleep.ts";
import { parseDuration } from "../../lib/duration.ts";
import { errorMessage, Failure, usageFailure } from "../../lib/failure.ts";
import { readReport } from "../../tasks/cli/status.ts";
import { findWork } from "../work.ts";
import { dialPod, listEngines, type Reached } from "./fleet.ts";
import { digestTasks } from "./survey.ts";

type Options = BoxOptions & { all?: boolean; idleFor: number };
/** `reason` says why it is not asleep. */
type Result = { name: string; engine: string; isAsleep: boolean; reason: string | null };

const BOXES_AT_ONCE = 4;
const ACTIVE = ["warden-started", "session-started", "session-ended"];

async function lookForWork({ engine, box }: Reached, leastIdleMs: number) {
  const [warden, installed, loop, tasks, events, terminals] = await Promise.all([
    peekAtWarden(engine, box),
    readInstalled(engine, box.name),
    readLoopState(engine, box.name),
    readReport(engine, box.name),
    readEvents(engine, box.name),
    askBox(engine.box(box.name), { command: ["ls", "/dev/pts"] }, 10_000),
  ]);
  if (!installed) return { reason: "it is not fully up", tasks };
  const hasTerminal = terminals?.exitCode === 0 ? /^\d+$/m.test(terminals.stdout) : undefined;
  const last = events.findLast(({ type }) => ACTIVE.includes(type));
  const idleForMs = last ? Math.max(Date.now() - Date.parse(last.time), 0) : Infinity;
  return {
    reason: findWork({ warden, walls: installed.walls, loop, tasks, hasTerminal, idleForMs }, leastIdleMs),
    tasks,
  };
}

/** Gives the reason if the box stays as it is. */
async function putToSleep(cluster: Cluster, found: ClusterBox, leastIdleMs: number): Promise<string | undefined> {
  if (!isPodUp(found)) return absentState(found) === "asleep" ? undefined : `it is ${absentState(found)}`;
  const reached = await dialPod(cluster, found.name);
  if (reached?.box.state !== "running" || (found.halt && found.halt !== "sleep")) return "it is not fully up";
  const first = await lookForWork(reached, leastIdleMs);
  if (first.reason) return first.reason;
  try {
    const version = await markSleeping(cluster, found);
    const { reason, tasks } = await lookForWork(reached, leastIdleMs);
    if (reason) return await endSleep(cluster, found.name).then(() => reason);
    await sendLastBeat(reached.engine, reached.box);
    return void (await scaleDown(cluster, found.name, version, digestTasks(tasks)));
  } catch (error) {
    if (isConflict(error)) return "another command has just changed it";
    throw error;
  }
}

async function sleepBox(home: Home, cluster: Cluster, box: ClusterBox, options: Options): Promise<Result> {
  const reason = await withBoxLock(home, box.name, () => putToSleep(cluster, box, options.idleFor));
  if (!options.json)
    say(reason ? `The box "${box.name}" stays as it is, because ${reason}.` : `The box "${box.name}" is asleep.`);
  return { name: box.name, engine: cluster.address, isAsleep: reason === undefined, reason: reason ?? null };
}

async function sleepAll(home: Home, options: Options): Promise<void> {
  const clusters = (await listEngines(home)).engines.flatMap((known) => clusterAt(known) ?? []);
  const boxes: Result[] = [];
  const fail = (error: unknown) => {
    process.exitCode = reportError(error);
  };
  async function sleepOn(cluster: Cluster): Promise<void> {
    await pLimit(BOXES_AT_ONCE).map(await cluster.list(), (box) =>
      sleepBox(home, cluster, box, options).then(
        (result) => void boxes.push(result),
        (error) => fail(new Failure(`"${box.name}" could not be put to sleep: ${errorMessage(error)}`)),
      ),
    );
  }
  await Promise.all(clusters.map((cluster) => sleepOn(cluster).catch(fail)));
  if (options.json) sayJson({ boxes: boxes.sort((a, b) => a.name.localeCompare(b.name)) });
  else if (boxes.length === 0 && !process.exitCode) say("There is no box on a cluster.");
}

async function sleep(options: Options): Promise<void> {
  const home = resolveHome(process.env);
  if (options.all) return sleepAll(home, options);
  const found = await findOnCluster(options);
  if (!found) {
    const { box } = await findBox(options);
    throw usageFailure(
      `The box "${box.name}" is not on a cluster, so it has no resources set aside.`,
      "Use `walledbox stop`.",
    );
  }
  const result = await sleepBox(home, found.cluster, found.box, options);
  if (options.json) sayJson({ boxes: [result] });
  if (!result.isAsleep) process.exitCode = 1;
}

function age(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError("Give a time such as 30m or 2h.");
  return milliseconds;
}

export function define(command: Command): void {
  command
    .option("--all", "every box that has no work, on every known cluster")
    .option("--idle-for <time>", "only if it has had no session for this long, such as 30m", age)
    .action((options) => sleep({ ...options, idleFor: options.idleFor ?? 0 }));
}
