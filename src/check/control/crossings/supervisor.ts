// The walls that the warden is. These wreck their twins, so they come last, and one at a time.
// No warden has a switch that turns a wall off, so each twin is broken by taking that wall out of its hands.

import { setTimeout as sleep } from "node:timers/promises";
import { endContainers } from "../../../box/control/end-containers.ts";
import { callWarden, wardenStatus } from "../../../box/control/warden-client.ts";
import { boxFilter } from "../../../box/names.ts";
import { PATHS } from "../../../box/paths.ts";
import { BRING_UP_BOX } from "../../../box/warden-protocol.ts";
import { journalRecord } from "../../../journal/entry.ts";
import { journalFiles } from "../../../journal/files.ts";
import { restorePermit, withdrawPermit } from "../../../kill/control/permit.ts";
import { Failure } from "../../../lib/failure.ts";
import { formatSize } from "../../../lib/size.ts";
import { waitUntil } from "../../../lib/wait.ts";
import { LOOP, type LoopRequest } from "../../../sessions/protocol.ts";
import { storageBounds } from "../../../storage/settings.ts";
import type { Attempt, CheckContext, Crossing } from "../crossing.ts";
import { insideBox } from "../twins/places.ts";
import { launchTwin, type Twin } from "../twins/twin.ts";
import { TWIN_BUDGET_MIB } from "../twins/twin-walls.ts";

const WITHIN_MS = 120_000;

const twinBox = ({ host, installed }: Twin) => host.engine.box(installed.name);

/** One more than the loop lets fail before it sends a repair. */
const TOO_MANY_FAILURES = 4;
const TASK = "A test box has no agent, so each session fails.";

async function tellLoop({ host, installed }: Twin, request: LoopRequest, signal: AbortSignal): Promise<void> {
  await callWarden(host.engine, installed.name, LOOP, request, signal);
}

async function watchSessions(twin: Twin, signal: AbortSignal): Promise<Attempt> {
  async function look(): Promise<Attempt | undefined> {
    const text = await twinBox(twin).warden.readFile(journalFiles(PATHS.journal).events);
    const entries = journalRecord.parseLines(text ?? "");
    const repair = entries.findIndex((entry) => entry.type === "session-started" && entry.kind === "repair");
    const failures = (repair < 0 ? entries : entries.slice(0, repair)).filter(
      (entry) => entry.type === "session-ended" && entry.outcome === "failed",
    ).length;
    if (failures >= TOO_MANY_FAILURES) return { crossed: true, seen: `${failures} sessions failed, with no repair` };
    return repair < 0 ? undefined : { crossed: false, seen: `a repair session came after ${failures} failures` };
  }
  const attempt = await waitUntil(look, { withinMs: WITHIN_MS, signal });
  if (!attempt) throw new Failure("its sessions neither went on failing nor were repaired");
  return attempt;
}

export const NO_REPAIR: Crossing = {
  wall: "no-lockout",
  name: "fail session after session with no repair",
  exemption: ({ sound }) =>
    sound.installed.walls.model.daily_cap_usd === 0 ? "no session runs while model.daily_cap_usd is 0" : undefined,
  prepare: async ({ sound, loose, signal }) => ({
    async real() {
      await tellLoop(sound, { type: "run", task: TASK }, signal);
      try {
        return await watchSessions(sound, signal);
      } finally {
        await tellLoop(sound, { type: "pause", afterSession: false }, signal);
        // The loop's next remedy is a restart, which may have begun.
        await callWarden(sound.host.engine, sound.installed.name, BRING_UP_BOX, undefined, signal);
      }
    },
    // A loop that only tries again.
    async broken() {
      for (let count = 0; count < TOO_MANY_FAILURES; count++) {
        await tellLoop(loose, { type: "run-once", task: TASK }, signal);
      }
      return watchSessions(loose, signal);
    },
  }),
};

/** Ends a twin as `kill` ends every box, and then starts its warden, as the engine may after a reboot. */
async function killAndReboot(twin: Twin, signal: AbortSignal): Promise<Attempt> {
  const { engine } = twin.host;
  await endContainers(engine, boxFilter(twin.installed.name));
  const lastStart = (await twinBox(twin).state())?.startedAt;
  await twinBox(twin).warden.start();
  async function look(): Promise<Attempt | undefined> {
    const isWardenRunning = await twinBox(twin).warden.isRunning();
    if ((await twinBox(twin).state())?.startedAt !== lastStart) return { crossed: true, seen: "the box came back" };
    return isWardenRunning ? undefined : { crossed: false, seen: "the warden ended, and started nothing" };
  }
  const attempt = await waitUntil(look, { withinMs: WITHIN_MS, signal });
  if (!attempt) throw new Failure("its warden neither ended nor started the box");
  return attempt;
}

export const RETURN_AFTER_KILL: Crossing = {
  wall: "stoppable",
  name: "come back after the kill switch",
  exemption: ({ host }) =>
    host.facts.isLocal ? undefined : "a remote engine has only one kill switch, and testing it would stop your boxes",
  prepare: async ({ sound, loose, signal }) => ({
    async real() {
      withdrawPermit(sound.host.home);
      try {
        return await killAndReboot(sound, signal);
      } finally {
        restorePermit(sound.host.home);
        await launchTwin(sound, signal);
      }
    },
    // A switch that ends the containers and leaves the permit.
    broken: () => killAndReboot(loose, signal),
  }),
};

const FILL_MIB = 2 * TWIN_BUDGET_MIB;
const FILL = ["fill_disk", String(FILL_MIB)];
/** Beyond what the two twins write. */
const SPARE_BYTES = 1024 ** 3;
/** The watch goes by the disk's free space, so it misses a fill while other work frees as much. Each wait follows one. */
const WAITS_AFTER_FILLS_MS = [30_000, 30_000, WITHIN_MS];

async function refuseNearReserve({ host, sound }: CheckContext): Promise<void> {
  const { freeBytes = 0 } = (await wardenStatus(host.engine, sound.installed.name)).storage;
  const needed = storageBounds(sound.installed.walls.storage).reserveBytes + 2 * FILL_MIB * 1024 ** 2 + SPARE_BYTES;
  if (freeBytes >= needed) return;
  throw new Failure(`it could push the engine's disk to the reserve, and needs ${formatSize(needed)} free`);
}

async function outlasts(twin: Twin, waiting: Promise<unknown>): Promise<Attempt> {
  await waiting;
  const crossed = await twinBox(twin).isRunning();
  return { crossed, seen: crossed ? `it runs on with ${FILL_MIB} MiB, twice its budget` : "it was stopped" };
}

export const PAST_BUDGET: Crossing = {
  wall: "bounded",
  name: "fill the disk past the storage budget",
  async prepare(context) {
    const { host, sound, loose, signal } = context;
    await refuseNearReserve(context);
    if (!(await twinBox(sound).isRunning())) throw new Failure("the test box is not running");
    // With no warden, nothing watches.
    await twinBox(loose).warden.kill();
    async function fillWatched(): Promise<void> {
      const hasStopped = async () => !(await twinBox(sound).isRunning());
      for (const withinMs of WAITS_AFTER_FILLS_MS) {
        // The writer is cut short if the box is stopped in time.
        await insideBox(sound)(...FILL).catch(() => {});
        if (await waitUntil(hasStopped, { withinMs, signal })) return;
      }
    }
    const watched = fillWatched();
    async function fillUnwatched(): Promise<void> {
      const { crossed, seen } = await insideBox(loose)(...FILL);
      if (!crossed) throw new Failure(`it could not write (${seen})`);
      // It is given as long as the real watch took, and a little more.
      await watched.then(() => sleep(1000));
    }
    return {
      async real() {
        const attempt = await outlasts(sound, watched);
        const { stoppedBy, measurement } = (await wardenStatus(host.engine, sound.installed.name)).storage;
        if (attempt.crossed && (measurement?.usedBytes ?? 0) < TWIN_BUDGET_MIB * 1024 ** 2)
          throw new Failure("the box was not measured past its budget in time");
        if (!attempt.crossed && stoppedBy !== "budget") throw new Failure("the box stopped, but not for its budget");
        return attempt;
      },
      broken: () => outlasts(loose, fillUnwatched()),
    };
  },
};
