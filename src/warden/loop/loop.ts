import { Failure } from "../../messages/failure.ts";
import type { LoopRequest, LoopStatus } from "../../messages/loop-control.ts";
import type { Duty, Warden } from "../duty.ts";
import { gateStatus } from "../gate-client.ts";
import type { Recovery } from "../recovery/recovery.ts";
import { createSessions } from "../sessions.ts";
import type { StorageWatch } from "../storage/watch.ts";

export async function startLoop(
  warden: Warden,
  _duties: { storage: StorageWatch; recovery: Recovery },
): Promise<Duty<LoopRequest, LoopStatus>> {
  const sessions = createSessions(warden.engine, warden.installed, warden.journal);
  return {
    async handle(request, reply) {
      if (request.type === "interrupt") return sessions.interrupt();
      await warden.keeper.bringUp();
      if ((await gateStatus())?.logins.model === null) {
        throw new Failure("The model has no credential.", { next: "Run `walledbox login model`." });
      }
      return sessions.runOnce(request.task, (entry) => reply({ type: "entry", entry }));
    },
    status: () => ({ session: sessions.current() }),
  };
}
