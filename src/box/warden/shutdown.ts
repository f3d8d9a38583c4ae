import { logLastAttempts } from "../../network/warden/blocked-attempts.ts";
import { stopServices } from "../../services/control/stop-services.ts";
import type { Warden } from "../../warden/context.ts";

/** Stops the box's container on purpose, services first. It works on a wrecked box. Call it in `supervisor.exclusively`. */
export async function shutDownBox(warden: Pick<Warden, "engine" | "installed" | "journal">): Promise<void> {
  const { name } = await warden.installed();
  const problem = await stopServices(warden.engine, name);
  if (problem) warden.journal.record({ type: "note", topic: "services", text: problem });
  await logLastAttempts(warden);
  await warden.engine.box(name).stop();
}
