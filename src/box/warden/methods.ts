import { Failure } from "../../lib/failure.ts";
import type { Warden } from "../../warden/context.ts";
import type { gateStatus } from "../../warden/gate-client.ts";
import type { StepEvent } from "../step-event.ts";
import { BRING_UP_BOX, HELLO, STATUS, type WardenStatus } from "../warden-protocol.ts";

type Parts = {
  gateStatus: typeof gateStatus;
  beforeBringUp(): Promise<void>;
  status(): Pick<WardenStatus, "loop" | "storage" | "recovery" | "run">;
};

export function serveBox({ engine, supervisor, serve }: Warden, parts: Parts): void {
  serve(HELLO, async ({ engineId }) => {
    if ((await engine.facts()).id !== engineId)
      throw new Failure("The socket that the warden was given belongs to another engine.");
  });
  serve(BRING_UP_BOX, async (_, reply) => {
    const tell = (event: StepEvent) => reply({ type: "step", event });
    await parts.beforeBringUp();
    try {
      // A container that is stuck is about to be made again, so that is no failure yet.
      await supervisor.bringUp((event) => (event.status === "failed" && supervisor.stuckContainer()) || tell(event));
    } catch (error) {
      if (!supervisor.stuckContainer()) throw error;
      await parts.beforeBringUp();
      await supervisor.bringUp(tell);
    }
  });
  serve(STATUS, async (_, reply) => {
    const gate = await parts.gateStatus();
    const wired = supervisor.fault() === undefined && (gate?.wired || gate?.logins.isNative || false);
    const [fault, isBringingUp] = [supervisor.fault(), supervisor.isBringingUp()];
    reply({ type: "status", wired, logins: gate?.logins, fault, isBringingUp, ...parts.status() });
  });
}
