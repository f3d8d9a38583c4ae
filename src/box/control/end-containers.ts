import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../../engine/client.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { LABELS, ONE_SHOT_ROLE } from "../names.ts";

type Labels = Record<string, string>;

/** The roles that take snapshots. */
const EXPORTERS = ["warden", ONE_SHOT_ROLE];
const END_WITHIN_MS = 60_000;
const INTERRUPT_EVERY_MS = 200;

export const isAlive = ({ status }: { status: string }) => ["running", "paused", "restarting"].includes(status);

async function listAlive(engine: Engine, filter: string[], isMeant: (labels: Labels) => boolean) {
  const listed = (await engine.containers(...filter)).filter(({ labels }) => isMeant(labels));
  if (listed.some(isAlive)) return listed.filter(isAlive);
  // The engine finishes a start whose caller has been ended. The list does not wait for that, but an inspection does.
  const areRunning = await Promise.all(listed.map(({ id }) => engine.container(id).isRunning()));
  return listed.filter((_, index) => areRunning[index]);
}

/** Looks again until none runs, since a start may have been under way. */
async function endMatching(engine: Engine, filter: string[], isMeant: (labels: Labels) => boolean): Promise<Labels[]> {
  const ended = new Map<string, Labels>();
  const refusals = new Set<string>();
  for (const deadline = Date.now() + END_WITHIN_MS; ; await sleep(refusals.size > 0 ? 250 : 10)) {
    const alive = await listAlive(engine, filter, isMeant);
    if (alive.length === 0) return [...ended.values()];
    if (Date.now() > deadline) {
      const ids = alive.map(({ id }) => id.slice(0, 12)).join(", ");
      throw new Failure(`The engine could not stop the containers ${ids}.`, {
        output: [...refusals].join("\n"),
        next: "Stop the engine itself, or restart its machine.",
      });
    }
    // Wardens go first, since they start the others. One that is slow to end must not keep the others running.
    const isWarden = ({ labels }: { labels: Labels }) => Number(labels[LABELS.role] === "warden");
    const endings = alive
      .toSorted((a, b) => isWarden(b) - isWarden(a))
      .map(({ id, status, labels }) => {
        ended.set(id, labels);
        const ending = status === "restarting" ? engine.container(id).stop(0) : engine.container(id).kill();
        // On a full disk the engine may end a container and still report an error. The next look decides.
        return ending.catch((error) => refusals.add(errorMessage(error)));
      });
    await Promise.all(endings);
  }
}

/** Ends the containers that have a label, and gives the labels of those that it ended. */
export async function endContainers(
  engine: Engine,
  label: string,
  isMeant: (labels: Labels) => boolean = () => true,
): Promise<Labels[]> {
  // Podman would not list a box that is being exported, so whoever may be exporting one is ended first.
  const first = engine.name === "Podman" ? EXPORTERS.map((role) => [label, `${LABELS.role}=${role}`]) : [];
  const ended: Labels[] = [];
  // Again and again, since this process's own snapshot may be about to begin its export, or to try it once more.
  engine.interruptExports();
  const interrupting = setInterval(engine.interruptExports, INTERRUPT_EVERY_MS);
  try {
    for (const filter of [...first, [label]]) ended.push(...(await endMatching(engine, filter, isMeant)));
    return ended;
  } finally {
    clearInterval(interrupting);
  }
}
