import { askWarden, callWarden } from "../../box/control/warden-client.ts";
import { interruption } from "../../cli/interruption.ts";
import type { Engine } from "../../engine/client.ts";
import type { JournalEntry, SessionEnd } from "../../journal/entry.ts";
import { Failure } from "../../lib/failure.ts";
import { LOOP, type OnceOptions } from "../protocol.ts";

/** Has the warden run one session. Ctrl-C ends the session; a terminal that closes only stops the watching. */
export async function runOnce(
  engine: Engine,
  box: string,
  task: string,
  onEntry: (entry: JournalEntry) => void,
  options: OnceOptions = {},
): Promise<SessionEnd> {
  const signal = interruption();
  let hasBegun = false;
  const interrupt = () => {
    // If the warden cannot be told, it has ended, and the conversation below says so.
    if (hasBegun) callWarden(engine, box, LOOP, { type: "interrupt" }).catch(() => {});
  };
  signal.addEventListener("abort", interrupt);
  try {
    for await (const reply of askWarden(engine, box, LOOP, { type: "run-once", task, ...options })) {
      if (reply.type !== "entry") continue;
      onEntry(reply.entry);
      if (reply.entry.type === "session-ended") return reply.entry;
      if (reply.entry.type !== "session-started") continue;
      hasBegun = true;
      if (signal.aborted) interrupt();
    }
  } finally {
    signal.removeEventListener("abort", interrupt);
  }
  throw new Failure("The warden did not say how the session ended.", { next: "See `walledbox logs`." });
}
