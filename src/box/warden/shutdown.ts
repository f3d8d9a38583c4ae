import { withTimeout } from "../../lib/wait.ts";
import { tallyAttempts } from "../../network/warden/blocked-attempts.ts";
import { stopServices } from "../../services/control/stop-services.ts";
import type { Warden } from "../../warden/context.ts";

/** Less than the engine gives the warden to end. */
const TALLY_WITHIN_MS = 8000;

/** The counts of attempts go with the box's network, so they are logged first. That never holds up a stop for long. */
export async function lastTally({ engine, installed }: Pick<Warden, "engine" | "installed">): Promise<void> {
  await withTimeout(TALLY_WITHIN_MS, tallyAttempts(engine, installed));
}

/** Stops the box's container on purpose, services first. It works on a wrecked box. Call it in `keeper.exclusively`. */
export async function windDown(warden: Pick<Warden, "engine" | "installed" | "journal">): Promise<void> {
  const { name } = await warden.installed();
  const problem = await stopServices(warden.engine, name);
  if (problem) warden.journal.record({ type: "note", topic: "services", text: problem });
  await lastTally(warden);
  await warden.engine.box(name).stop();
}
