// The daily canary: the quick check, with an alert for as long as it finds drift.
import { readFileSync, writeFileSync } from "node:fs";
import * as z from "zod";
import { PATHS } from "../../box/paths.ts";
import { messageOf } from "../../lib/failure.ts";
import { FORMAT } from "../../lib/format.ts";
import { jsonOf } from "../../lib/lines.ts";
import { shellWord, shortened } from "../../lib/plain-text.ts";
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

const recordSchema = z.object({ format: z.literal(FORMAT), atMs: z.number(), passed: z.boolean() });
type LastRun = Omit<z.output<typeof recordSchema>, "format">;

/** By the wall clock, since a laptop sleeps. A clock that went back does not put the check off. */
export function isCanaryDue(last: LastRun, nowMs: number): boolean {
  return Math.abs(nowMs - last.atMs) >= (last.passed ? DAY_MS : AFTER_DRIFT_MS);
}

function readLastRun(path: string): LastRun | undefined {
  try {
    return recordSchema.safeParse(jsonOf(readFileSync(path, "utf8"))).data;
  } catch {
    return undefined;
  }
}

async function problemsOf({ engine, keeper }: Warden, box: Installed): Promise<string[]> {
  // A box that the keeper is wiring or replacing would look like drift, so its work goes first.
  await keeper.exclusively(async () => {});
  try {
    return failedChecks(await quickCheck(engine, box)).map(
      ({ name, detail }) => `expected that ${name}, but ${detail}`,
    );
  } catch (error) {
    return [`it could not be made: ${messageOf(error)}`];
  }
}

export function startCanary(warden: Warden): void {
  const { journal, alerts } = warden;
  const path = `${PATHS.journal}/canary.json`;
  // A new box has its first check once it has settled.
  let last = readLastRun(path) ?? { atMs: Date.now(), passed: false };

  async function run(): Promise<void> {
    const box = await warden.installed();
    let problems = await problemsOf(warden, box);
    // The keeper may have begun meanwhile.
    if (problems.length > 0) problems = await problemsOf(warden, box);
    last = { atMs: Date.now(), passed: problems.length === 0 };
    if (last.passed) {
      alerts.clear(CAUSE);
      journal.record({ type: "note", topic: "canary", text: "The daily check of the walls passed." });
    } else {
      const text = shortened(`The daily check of the walls failed: ${problems.join("; ")}.`, 1000);
      alerts.raise({ cause: CAUSE, text, next: `Run \`walledbox check --quick --box ${shellWord(box.name)}\`.` });
    }
    writeFileSync(path, JSON.stringify({ format: FORMAT, ...last }));
  }

  async function look(): Promise<void> {
    if (isCanaryDue(last, Date.now())) await run().catch((error) => console.error(`The canary: ${messageOf(error)}`));
    setTimeout(look, MINUTE_MS);
  }
  setTimeout(look, FIRST_LOOK_MS);
}
