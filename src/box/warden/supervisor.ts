import pLimit from "p-limit";
import type { Engine } from "../../engine/client.ts";
import type { Journal } from "../../journal/journal.ts";
import { KILLED } from "../../kill/control/permit.ts";
import { hasPermit } from "../../kill/warden/permit-watch.ts";
import { backoffMs } from "../../lib/backoff.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import type { Installed } from "../../policy/installed.ts";
import { createServiceWatch } from "../../services/warden/services.ts";
import { bringUpSteps } from "../control/bring-up.ts";
import { createRuntimeCheck } from "../control/runtime-trial.ts";
import type { StepEvent } from "../step-event.ts";
import { runGraph } from "../step-graph.ts";

/** The box is kept stopped on purpose. Trying again changes nothing until the reason has gone. */
export class Held extends Failure {}

type Hold = (asked: { byOwner: boolean }) => Failure | undefined | Promise<Failure | undefined>;

/** An owner's `start`, which follows the steps. */
type Owner = { onEvent(event: StepEvent): void; askedAtMs: number };

export type Supervisor = ReturnType<typeof createSupervisor>;

/** Keeps the gate, the box and its services running and wired, for as long as the permit lasts. */
export function createSupervisor(engine: Engine, installed: () => Promise<Installed>, journal: Journal) {
  const wiring = {};
  let checkRuntime = createRuntimeCheck();
  let untilStarted: Failure | undefined;
  const holds: Hold[] = [() => untilStarted];
  const followUps: ((isUp: boolean) => Promise<void>)[] = [];
  const oneAtATime = pLimit(1);
  let failures = 0;
  let fault: string | undefined;
  let isCheckDue = false;
  let attemptsUnderWay = 0;
  let stuck: string | undefined;
  let onStuck = () => {};
  const services = createServiceWatch(engine, journal, checkSoon);

  async function attempt(owner?: Owner): Promise<void> {
    let held: Held | undefined;
    let isUp = false;
    if (owner) {
      untilStarted = undefined;
      checkRuntime = createRuntimeCheck();
    }
    const holdUntilStarted = (reason: Failure) => {
      untilStarted = reason;
    };
    const refuseWhileHeld = async () => {
      for (const hold of holds) {
        const reason = await hold({ byOwner: owner !== undefined });
        if (reason) held ??= new Held(reason.message, reason);
      }
      if (held) throw held;
    };
    const reportStuck = (container: string) => {
      const isFirst = stuck === undefined;
      stuck = container;
      // Once until the box is up again: if a new container does not help, nor will a third.
      if (isFirst) onStuck();
    };
    attemptsUnderWay++;
    try {
      const up = {
        engine,
        installed: await installed(),
        wiring,
        record: journal.record,
        refuseWhileHeld,
        checkRuntime,
        holdUntilStarted,
        reportStuck,
      };
      await runGraph(bringUpSteps(up), { onEvent: owner?.onEvent ?? (() => {}) });
      services.keep(up.installed.name, { askedAtMs: owner?.askedAtMs });
      isUp = true;
      failures = 0;
      fault = undefined;
      stuck = undefined;
    } catch (error) {
      if (held) {
        failures = 0;
        fault = held.message;
        throw held;
      }
      failures++;
      // A part that is being restarted fails one attempt as a matter of course.
      if (failures > 1 && fault !== errorMessage(error)) {
        fault = errorMessage(error);
        journal.record({ type: "fault", text: fault });
      }
      checkSoon();
      throw error;
    } finally {
      for (const followUp of followUps) await followUp(isUp);
      attemptsUnderWay--;
    }
  }

  /** Runs `work`, which may stop or replace the box, while no bring-up does. It must not wait for one. */
  function exclusively<T>(work: () => Promise<T>): Promise<T> {
    return oneAtATime(() => {
      if (!hasPermit()) throw new Held(KILLED.cause, KILLED);
      return work();
    });
  }

  /** Has the box looked at soon, and again until it is up. */
  function checkSoon(): void {
    const look = () => {
      // Requests that come while this one waits its turn add nothing.
      exclusively(() => {
        isCheckDue = false;
        return attempt();
      }).catch(() => {});
    };
    if (!isCheckDue) setTimeout(look, failures === 0 ? 0 : backoffMs(failures, Math.random()));
    isCheckDue = true;
  }

  return {
    /**
     * Brings the box up, after any bring-up that is under way. Throws if it fails. Only the owner's `start` follows the
     * steps, so a hold takes `onEvent` as the owner's word.
     */
    bringUp(onEvent?: Owner["onEvent"]): Promise<void> {
      const owner = onEvent && { onEvent, askedAtMs: performance.now() };
      return exclusively(() => attempt(owner));
    },
    checkSoon,
    fault: () => fault,
    isBringingUp: () => fault === undefined && (attemptsUnderWay > 0 || isCheckDue),
    /** The id of the box's container, if the engine can no longer start it. */
    stuckContainer: () => stuck,
    whenStuck(listener: () => void): void {
      onStuck = listener;
      if (stuck) listener();
    },
    /** Keeps the box from being started for as long as `reason` gives one. */
    holdWhile: (reason: Hold) => void holds.push(reason),
    /** Runs `work` at the end of every bring-up, whether or not it succeeded. It must not throw. */
    afterEachAttempt: (work: (typeof followUps)[number]) => void followUps.push(work),
    exclusively,
  };
}
