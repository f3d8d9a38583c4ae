import { join } from "node:path";
import { PATHS } from "../../../box/paths.ts";
import { deliveryReader } from "../../../heartbeat/warden/deliveries.ts";
import { errorMessage } from "../../../lib/failure.ts";
import { openStateFile } from "../../../lib/state-file.ts";
import { githubRepository } from "../../../policy/repository.ts";
import type { Warden } from "../../../warden/context.ts";
import { nextTick } from "../../../warden/ticks.ts";
import { USUAL_LABEL_BUDGET_USD } from "../../settings.ts";
import type { Queue } from "../../warden/queue.ts";
import { freshRecord, GITHUB_RECORD, githubRecord } from "../record.ts";
import { pushFromBox } from "./deliver.ts";
import { connectGithub } from "./github.ts";
import { createSync } from "./sync.ts";

const LOOK_EVERY_MS = 2000;

function hasBoxMerged(since: string, url: string): boolean {
  return deliveryReader(PATHS.log)("").some(
    (event) => event.type !== "push" && event.action === "merge" && (event.time >= since || event.url === url),
  );
}

export function startGithub(warden: Warden, queue: Queue): void {
  const { alerts } = warden;
  const record = openStateFile(githubRecord, join(PATHS.journal, GITHUB_RECORD), freshRecord(""), alerts.reportDamage);
  const sync = createSync();
  const push = pushFromBox(warden);

  async function look(): Promise<void> {
    const { name: box, walls, tasks } = await warden.installed();
    const { url, delivery, task_label: label } = walls.repository;
    const settings = { repository: githubRepository(url) ?? "", label, pollMs: tasks.github_poll_seconds * 1000 };
    const labelBudgetUsd = tasks.label_budget_usd ?? USUAL_LABEL_BUDGET_USD;
    const parts = { github: connectGithub(), queue, box, push, record, alerts };
    await sync({ ...parts, delivery, labelBudgetUsd, hasBoxMerged }, settings);
  }

  // A fault here must not end the warden.
  void (async () => {
    for (;;) {
      await look().catch((error) => console.error(`Tasks could not be followed on GitHub: ${errorMessage(error)}`));
      await nextTick(LOOK_EVERY_MS);
    }
  })();
}
