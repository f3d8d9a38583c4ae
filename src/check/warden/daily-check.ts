import * as z from "zod";
import { hasEngineStopped } from "../../box/control/engine-stopped.ts";
import { PATHS } from "../../box/paths.ts";
import { errorMessage } from "../../lib/failure.ts";
import { shellWord, shortened } from "../../lib/plain-text.ts";
import { defineRecord } from "../../lib/record.ts";
import { openStateFile } from "../../lib/state-file.ts";
import type { Installed } from "../../policy/installed.ts";
import type { Warden } from "../../warden/context.ts";
import { quickCheck } from "../control/quick/quick-check.ts";
import { failedChecks } from "../result.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
/** So that the alert goes soon after its cause does. */
const AFTER_DRIFT_MS = 10 * MINUTE_MS;
const FIRST_LOOK_MS = 1000;
const CAUSE = "drift";

export const dailyCheckRecord = defineRecord({
  name: "The record of the daily check",
  schema: z.object({ format: z.literal(1), atMs: z.number(), passed: z.boolean() }),
  next: "The check runs again within ten minutes.",
});
type LastRun = { atMs: number; passed: boolean };

/** By the wall clock, since a laptop sleeps. A clock that went back does not put the check off. */
export function isCheckDue(last: LastRun, nowMs: number): boolean {
  return Math.abs(nowMs - last.atMs) >= (last.passed ? DAY_MS : AFTER_DRIFT_MS);
}

async function findProblems({ engine, supervisor }: Warden, box: Installed): Promise<string[]> {
  // A box that the supervisor is wiring or replacing would look like drift, so its work goes first.
  await supervisor.exclusively(async () => {});
  try {
    return failedChecks(await quickCheck(engine, box)).map(
      ({ name, detail }) => `expected that ${name}, but ${detail}`,
    );
  } catch (error) {
    return [`it could not be run: ${errorMessage(error)}`];
  }
}

export function startDailyCheck(warden: Warden): void {
  const { journal, alerts } = warden;
  const path = `${PATHS.journal}/canary.json`;
  // A new box has its first check once it has settled.
  const last = openStateFile(dailyCheckRecord, path, { atMs: Date.now(), passed: false }, alerts.reportDamage);

  async function run(): Promise<void> {
    const box = await warden.installed();
    let problems = await findProblems(warden, box);
    // The supervisor may have begun meanwhile.
    if (problems.length > 0) problems = await findProblems(warden, box);
    // That says nothing about the walls, and the check is still due when the engine is back.
    if (problems.length > 0 && (await hasEngineStopped(warden.engine))) return;
    if (problems.length === 0) {
      alerts.clear(CAUSE);
      journal.record({ type: "note", topic: "canary", text: "The daily check of the walls passed." });
    } else {
      const text = shortened(`The daily check of the walls failed: ${problems.join("; ")}.`, 1000);
      alerts.raise({ cause: CAUSE, text, next: `Run \`walledbox check --quick --box ${shellWord(box.name)}\`.` });
    }
    last.change({ atMs: Date.now(), passed: problems.length === 0 });
  }

  async function look(): Promise<void> {
    if (isCheckDue(last.get(), Date.now()))
      await run().catch((error) => console.error(`The daily check of the walls: ${errorMessage(error)}`));
    setTimeout(look, MINUTE_MS);
  }
  setTimeout(look, FIRST_LOOK_MS);
}
