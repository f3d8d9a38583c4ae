import { callWarden } from "../../box/control/warden-client.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { READ_ATTEMPTS } from "../blocked-attempts.ts";

/** For a view that stays open. Each reading starts a container. */
export const WATCH_EVERY_MS = 45_000;

/** Brings the log's attempts on other ports up to date. A warden of 0.1.0 refuses, and does it on a timer instead. */
export async function refreshAttempts(engine: Engine, box: Box, maxAgeMs = 0): Promise<void> {
  if (box.parts.warden !== "running") return;
  await callWarden(engine, box.name, READ_ATTEMPTS, { maxAgeMs }, AbortSignal.timeout(10_000)).catch(() => {});
}
