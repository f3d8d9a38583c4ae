import type { Recovery } from "../../../backups/warden/recovery.ts";
import { restartBox } from "../../../box/warden/restart-box.ts";
import { Held } from "../../../box/warden/supervisor.ts";
import type { JournalEntry } from "../../../journal/entry.ts";
import type { StorageWatch } from "../../../storage/warden/watch.ts";
import type { Warden } from "../../../warden/context.ts";
import { gateStatus } from "../../../warden/gate-client.ts";
import type { Sessions } from "../sessions.ts";
import { freeSpaceOrder, repairOrder, workOrder } from "./orders.ts";
import type { Store } from "./store.ts";
import type { World } from "./turn.ts";

export type Duties = { storage: StorageWatch; recovery: Recovery };

export function realWorld(warden: Warden, { storage, recovery }: Duties, store: Store, sessions: Sessions): World {
  // As of the last look, so that a session can start with no await between its choice and its record.
  let seen: { installed: Awaited<ReturnType<Warden["installed"]>>; shortage: string | undefined };
  // The model has answered, so what the loop was waiting for is over, and its alert with it.
  function onEntry({ type }: JournalEntry): void {
    if (type === "tool" && store.get().wait) store.update((state) => ({ ...state, wait: undefined }));
  }
  return {
    now: Date.now,
    walls: async () => (await warden.installed()).walls.sessions,
    async look() {
      const box = await warden.keeper.bringUp().then(
        () => "up" as const,
        (error) => (error instanceof Held ? ("held" as const) : ("down" as const)),
      );
      const shortage = box === "held" ? undefined : await storage.shortage();
      seen = { installed: await warden.installed(), shortage };
      return { box, gate: (await gateStatus())?.logins, isShortOfRoom: shortage !== undefined };
    },
    runSession(kind, settle) {
      const known = { state: store.get(), installed: seen.installed, journal: warden.journal };
      const orderOf = { work: workOrder, repair: repairOrder, "free-space": freeSpaceOrder }[kind];
      return sessions.run({ ...orderOf(known, seen.shortage ?? ""), settle, onEntry });
    },
    restartBox: () => restartBox(warden, "its sessions kept failing."),
    renewSystem: () => recovery.renewSystem(),
  };
}
