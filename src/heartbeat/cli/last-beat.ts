import { readInstalled } from "../../box/control/installed.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import { note } from "../../cli/output.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { LAST_BEAT, type SendResult } from "../protocol.ts";
import { beatRepository } from "../settings.ts";

const WAIT_MS = 10_000;

async function askForLastBeat(engine: Engine, box: string): Promise<SendResult> {
  const walls = (await readInstalled(engine, box))?.walls;
  if (!walls || !beatRepository(walls)) return { outcome: "off" };
  return callWarden(engine, box, LAST_BEAT, { type: "stopping" }, AbortSignal.timeout(WAIT_MS));
}

/** Tells GitHub that the silence to come is meant. Nothing that goes wrong here keeps the box from stopping. */
export async function sendLastBeat(engine: Engine, box: Box): Promise<void> {
  if (box.parts.warden !== "running") return;
  const result = await askForLastBeat(engine, box.name).catch(() => undefined);
  if (result && ["sent", "off", "no-login"].includes(result.outcome)) return;
  const cause = result?.problem ?? "no answer came in time";
  note(`GitHub was not told of this stop (${cause}). If the heartbeat's workflow is installed, it will open an issue.`);
}
