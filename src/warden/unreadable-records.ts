// Without its walls, or with a record of a newer version, the warden cannot work. Ending would only have the engine
// start it again, so it stays up, keeps the box stopped, and answers every request with the reason.
import { readInstalled } from "../config/read-installed.ts";
import type { Engine } from "../engine/client.ts";
import type { Alerts } from "../journal/alerts.ts";
import { errorMessage } from "../lib/failure.ts";
import { UnreadableRecord } from "../lib/record.ts";
import { waitUntil } from "../lib/wait.ts";
import type { Installed } from "../policy/installed.ts";
import { stopServices } from "../services/control/stop-services.ts";

const CAUSE = "unreadable-record";

export type RecordGuard = ReturnType<typeof guardRecords>;

export function guardRecords(engine: Engine, box: string) {
  let alerts: Alerts | undefined;
  let lasting: UnreadableRecord | undefined;
  let holding: Promise<unknown> | undefined;

  function readOrThrow(): Installed {
    if (lasting) throw lasting;
    return readInstalled();
  }

  function read(): Installed | undefined {
    try {
      const installed = readOrThrow();
      alerts?.clear(CAUSE);
      return installed;
    } catch (error) {
      if (!(error instanceof UnreadableRecord)) throw error;
      alerts?.raise({ cause: CAUSE, text: error.message, next: error.next ?? "" });
      return undefined;
    }
  }

  /** It looks again each second, since a start may have been under way. */
  async function stopUnlessReadable(): Promise<boolean> {
    if (read()) return true;
    try {
      await stopServices(engine, box);
      await engine.box(box).stop();
    } catch (error) {
      console.error(`The box could not be stopped: ${errorMessage(error)}`);
    }
    return false;
  }

  /** Every part of the warden reads the walls before it acts, so all of them wait here until those can be read. */
  async function installed(): Promise<Installed> {
    for (;;) {
      const found = holding ? undefined : read();
      if (found) return found;
      holding ??= waitUntil(stopUnlessReadable, { everyMs: 1000 }).finally(() => {
        holding = undefined;
      });
      await holding;
    }
  }

  return {
    installed,
    /** Throws the reason for which the box is held, if it is. */
    refuseWhileHeld: () => void readOrThrow(),
    alertThrough(opened: Alerts): void {
      alerts = opened;
    },
    /** Only another version of the warden can read such a record, so this never resolves. Other errors pass through. */
    async holdForGood(error: unknown): Promise<never> {
      if (!(error instanceof UnreadableRecord)) throw error;
      lasting = error;
      for (;;) await installed();
    },
  };
}
