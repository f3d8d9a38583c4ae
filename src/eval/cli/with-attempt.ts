import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { interruption } from "../../cli/interruption.ts";
import type { BoxOptions } from "../../cli/options.ts";
import { note, say } from "../../cli/output.ts";
import { type Home, resolveHome } from "../../config/home.ts";
import { usageFailure } from "../../lib/failure.ts";
import { withLock } from "../../lib/lock.ts";
import { type Attempt, openAttempt } from "../attempt/attempt.ts";
import { PLAN_FILE } from "../plan/plan.ts";
import { publish } from "../report/publish.ts";
import { sayDecision } from "./say-decision.ts";

export function plansFolder(home: Home): string {
  return join(home.evals, "plans");
}

/** Does `work` on the plan with this id or path, while no other walledbox does. Then writes the reports, and prints the verdict. */
export async function withAttempt(
  name: string,
  options: BoxOptions,
  work: (attempt: Attempt, home: Home) => Promise<void>,
): Promise<void> {
  const home = resolveHome(process.env);
  const tried = [basename(name) === PLAN_FILE ? dirname(name) : name, join(plansFolder(home), name)];
  const found = tried.find((folder) => existsSync(join(folder, PLAN_FILE)));
  if (!found)
    throw usageFailure(`There is no plan ${name}.`, "Give the id or the folder that `walledbox eval plan` printed.");
  const folder = realpathSync(found);
  const published = await withLock(
    home.locks,
    `eval ${folder}`,
    async () => {
      const attempt = openAttempt(folder);
      await work(attempt, home);
      return publish(home, attempt);
    },
    { onWait: () => note("Waiting for another run of this plan to end..."), signal: interruption() },
  );
  sayDecision(published, options);
  if (!options.json)
    say(["", ...published.notes, `Spent $${published.costUsd.toFixed(2)}. Report: ${published.files.html}`].join("\n"));
}
