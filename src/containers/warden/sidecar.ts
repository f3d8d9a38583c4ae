import { askBox } from "../../box/control/ask-box.ts";
import { verifyCaps } from "../../box/control/caps.ts";
import { hasEngineStopped } from "../../box/control/engine-stopped.ts";
import { startHelper } from "../../box/control/start-helper.ts";
import { BOX_ENVIRONMENT } from "../../box/environment.ts";
import { LABELS, SIDECAR_ROLE } from "../../box/names.ts";
import { fingerprintSpec } from "../../engine/spec-json.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { shortHash } from "../../lib/short-hash.ts";
import { waitUntil } from "../../lib/wait.ts";
import { currentSummary } from "../../secrets/summary.ts";
import type { Warden } from "../../warden/context.ts";
import { DOCKER_FOLDER, DOCKER_PROGRAMS } from "../paths.ts";
import { AWAIT_DOCKER } from "../protocol.ts";
import { sidecarSpec } from "../spec.ts";
import prepareScript from "./prepare-box.sh?raw";

const ALERT = "containers-down";
const ASK_WITHIN_MS = 20_000;
const READY_WITHIN_MS = 120_000;
const EXITS_BEFORE_ALERT = 2;
const NEXT = "See docs/containers.md for what the engine's machine must allow. `walledbox start` tries again.";

/** Keeps the sidecar running exactly while the box is. Its failure never holds the box up. */
export function keepSidecar({ engine, installed, supervisor, journal, alerts, serve }: Warden): void {
  let exitsInARow = 0;
  let failure: Failure | undefined;

  async function startIfDue(isBoxUp: boolean): Promise<void> {
    const current = await installed();
    const box = engine.box(current.name);
    const sidecar = await box.sidecar.state();
    if (!sidecar && !current.sidecarImage) return alerts.clear(ALERT);
    const state = await box.state();
    if (!state?.isRunning) return sidecar?.isRunning ? box.sidecar.stop() : undefined;
    // A box that was started again has a new network, and Docker reads the certificates only once.
    const spec = sidecarSpec(
      current,
      state.id,
      shortHash(state.startedAt, current.extraCa, currentSummary().authority),
    );
    if (!spec) {
      if (sidecar) await box.sidecar.stop().then(box.sidecar.remove);
      return alerts.clear(ALERT);
    }
    if (!isBoxUp) return;

    const isCurrent = sidecar?.labels[LABELS.spec] === fingerprintSpec(spec);
    if (isCurrent && sidecar.isRunning) {
      exitsInARow = 0;
      alerts.clear(ALERT);
    } else {
      if (isCurrent && ++exitsInARow >= EXITS_BEFORE_ALERT) raise("Docker keeps exiting.");
      await box.sidecar.stop();
      const command = ["sh", "-c", prepareScript, "prepare", DOCKER_FOLDER, DOCKER_PROGRAMS];
      const answer = await askBox(box, { command, env: BOX_ENVIRONMENT }, ASK_WITHIN_MS);
      if (answer?.exitCode !== 0)
        throw new Failure("The box could not be made ready for it.", { output: answer?.stderr });
      await startHelper(engine, spec);
      journal.record({ type: "part-started", part: SIDECAR_ROLE });
    }
    const started = await box.sidecar.state();
    if (started?.isRunning && current.sidecarCaps)
      await verifyCaps(engine, { ...current, caps: current.sidecarCaps }, started.id);
  }

  function raise(cause: string): void {
    alerts.raise({
      cause: ALERT,
      text: `The box cannot run containers. ${cause}`,
      next: "`walledbox start` tries again, and shows why.",
    });
  }

  supervisor.afterEachAttempt(async (isBoxUp) => {
    try {
      await startIfDue(isBoxUp);
      failure = undefined;
    } catch (error) {
      failure = new Failure(errorMessage(error), {
        output: error instanceof Failure ? error.output : undefined,
        next: NEXT,
      });
      if (!(await hasEngineStopped(engine))) raise(failure.message);
    }
  });

  serve(AWAIT_DOCKER, async () => {
    await supervisor.bringUp();
    if (failure) throw failure;
    const box = engine.box((await installed()).name);
    const ping = { command: [`${DOCKER_PROGRAMS}/docker`, "--host=unix:///run/docker.sock", "version"] };
    async function answers(): Promise<boolean> {
      if ((await askBox(box, ping, ASK_WITHIN_MS))?.exitCode === 0) return true;
      if (await box.sidecar.isRunning()) return false;
      throw new Failure("Docker exited right after it started.", {
        output: await box.sidecar.recentOutput(),
        next: NEXT,
      });
    }
    if (await waitUntil(answers, { withinMs: READY_WITHIN_MS, everyMs: 200 })) return;
    throw new Failure(`Docker did not answer within ${READY_WITHIN_MS / 1000} s.`, {
      output: await box.sidecar.recentOutput(),
      next: NEXT,
    });
  });
}
