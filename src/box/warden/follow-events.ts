import { noteLostAttempts } from "../../network/warden/blocked-attempts.ts";
import type { Warden } from "../../warden/context.ts";
import { boxFilter, LABELS } from "../names.ts";
import { outOfMemoryNotes } from "./out-of-memory.ts";

/** In case an event is missed. */
const LOOK_EVERY_MS = 30_000;

/** Has the box brought up now, and again whenever one of its containers starts or ends. */
export async function followEvents(warden: Warden, box: string): Promise<never> {
  const { engine, installed, journal, supervisor } = warden;
  const events = await engine.watchContainers(boxFilter(box));
  supervisor.checkSoon();
  setInterval(supervisor.checkSoon, LOOK_EVERY_MS);
  void noteLostAttempts(warden);
  const noteOutOfMemory = outOfMemoryNotes(journal, installed);
  for await (const { action, labels } of events) {
    const role = labels[LABELS.role];
    if (action === "oom") await noteOutOfMemory(role);
    else if (["box", "gate", "relay"].includes(role ?? "")) supervisor.checkSoon();
    if (action === "start" && role === "box") void noteLostAttempts(warden);
  }
  throw new Error("The engine closed its stream of events.");
}
