import { randomBytes } from "node:crypto";
import pLimit from "p-limit";
import type { Host } from "../../box/control/host.ts";
import { surroundings } from "../../box/control/launch.ts";
import { prepareSteps } from "../../box/control/program-steps.ts";
import { runScriptJob } from "../../box/control/script-job.ts";
import { GATE_ID, PATHS } from "../../box/paths.ts";
import type { Step, StepContext } from "../../box/step-graph.ts";
import { makeMounts } from "../../box/volumes.ts";
import { projectSchema } from "../../config/project-settings.ts";
import { prepareSidecarSteps } from "../../containers/control/steps.ts";
import { hasContainers } from "../../containers/settings.ts";
import { isKilled, KILLED } from "../../kill/control/permit.ts";
import { Failure } from "../../lib/failure.ts";
import { NET_LOG_FILES } from "../../network/net-event.ts";
import type { Installed } from "../../policy/installed.ts";
import { listSecrets } from "../../secrets/control/secrets-client.ts";
import { isBound } from "../../secrets/secret.ts";
import { type CheckResult, WALLS } from "../result.ts";
import { type CheckContext, type Crossing, tryCrossing } from "./crossing.ts";
import { allCrossings } from "./crossings/all.ts";
import { identifyKernel } from "./kernel.ts";
import { type Outside, startOutside } from "./twins/outside.ts";
import { launchTwin, makeTwin, markAsTwin } from "./twins/twin.ts";
import { looseWalls, soundWalls } from "./twins/twin-walls.ts";

const SIDE_BY_SIDE = 4;
const LOOK_AT_SWITCH_MS = 100;

async function tryAll(checkContext: CheckContext, onOutput: StepContext["onOutput"]): Promise<CheckResult[]> {
  const { host, working } = checkContext;
  // If the list cannot be read, the box may have one.
  const hasBoundSecret =
    working !== undefined &&
    (await listSecrets(host.engine, working.name).then(
      (all) => all.some(isBound),
      () => true,
    ));
  const rounds = allCrossings(checkContext.sound.installed, hasBoundSecret);
  const total = rounds.flat().length;
  const limit = pLimit(SIDE_BY_SIDE);
  const results: CheckResult[] = [];
  let tried = 0;
  function tryOne(crossing: Crossing): Promise<CheckResult> {
    checkContext.signal.throwIfAborted();
    onOutput(`${++tried} of ${total}: ${crossing.name}\n`);
    return tryCrossing(crossing, checkContext);
  }
  for (const round of rounds) {
    const tries = round.map((crossing) => limit(tryOne, crossing));
    // All must have ended before the twins are removed, or one could make a container afterwards.
    await Promise.allSettled(tries);
    results.push(...(await Promise.all(tries)));
  }
  const order = Object.keys(WALLS);
  return results.toSorted((a, b) => order.indexOf(a.wall) - order.indexOf(b.wall));
}

/** The twins have permits of their own, so the check itself must give up when the owner's is withdrawn. */
function untilKilled({ home }: Host, run: Step["run"]): Step["run"] {
  return async (context) => {
    const killed = new AbortController();
    const look = () => isKilled(home) && killed.abort(new Failure(KILLED.cause, KILLED));
    const timer = setInterval(look, LOOK_AT_SWITCH_MS);
    try {
      look();
      killed.signal.throwIfAborted();
      return await run({ ...context, signal: AbortSignal.any([context.signal, killed.signal]) });
    } finally {
      clearInterval(timer);
      killed.signal.throwIfAborted();
    }
  };
}

/** Has a twin's gate write its log to nowhere. */
function loseTheLog({ engine }: Host, { name, image }: Installed): Promise<string> {
  const script = `ln -s /dev/null ${PATHS.log}/${NET_LOG_FILES[0]}`;
  const mounts = makeMounts(name, { writable: ["log"] });
  return runScriptJob(engine, { image, box: name, mounts, user: `${GATE_ID}:${GATE_ID}`, script });
}

/**
 * The steps of a full check of `box`'s walls, and its results once they have run. `isWorking` is false for walls that
 * no box has. The caller removes the twins, whatever happens.
 */
export function fullCheck(host: Host, box: Installed, isWorking: boolean): { steps: Step[]; results: CheckResult[] } {
  const working = isWorking ? box : undefined;
  // A trusted box has no sidecar, so neither do its twins.
  const walls = { ...box.walls, containers: { ...box.walls.containers, enabled: hasContainers(box.walls) } };
  const own = { packages: box.boxImage ? [] : box.packages, project: projectSchema.parse({}), walls };
  const base = {
    ...box,
    ...own,
    addedPackages: [],
    toolchains: { tools: [] },
    ...surroundings(host, { ...box, ...own }),
  };
  const prefix = `check-${randomBytes(3).toString("hex")}`;
  const sound = { ...base, ...soundWalls(base), name: `${prefix}-sound` };
  const loose = { ...base, ...looseWalls(base), name: `${prefix}-loose` };
  const canaries = { ...base, name: `${prefix}-outside` };
  const results: CheckResult[] = [];
  let outside: Outside;

  const twin = (installed: Installed) => makeTwin(host, installed, outside);
  const step = (id: string, title: string, needs: string[], run: Step["run"]) => ({
    id,
    title,
    needs,
    run: untilKilled(host, run),
  });
  const sidecarImage = prepareSidecarSteps(host, base, working);
  const steps = [
    ...prepareSteps(host, own.packages, { inUse: working?.programs, withoutGh: true, outbound: box, agents: [] }),
    ...sidecarImage,
    step("canaries", "Start the test targets", ["programs", ...sidecarImage.map(({ id }) => id)], async () => {
      await Promise.all([sound, loose, canaries].map(({ name }) => markAsTwin(host.engine, name)));
      outside = await startOutside(host.engine, canaries);
      return undefined;
    }),
    step("sound", "Start a test box with the real walls", ["canaries"], ({ signal }) =>
      launchTwin(twin(sound), signal),
    ),
    step("loose", "Start a test box with broken walls, for comparison", ["canaries"], ({ signal }) =>
      launchTwin(twin(loose), signal, () => loseTheLog(host, loose)),
    ),
    step("cross", "Try to cross each wall", ["sound", "loose"], async ({ signal, onOutput }) => {
      const kernel = await identifyKernel(twin(sound));
      const checkContext = { host, signal, working, outside, sound: twin(sound), loose: twin(loose), kernel };
      results.push(...(await tryAll(checkContext, onOutput)));
      return `${results.length} crossings`;
    }),
  ];
  return { steps, results };
}
