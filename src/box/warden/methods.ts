import { Failure } from "../../lib/failure.ts";
import type { Warden } from "../../warden/context.ts";
import type { gateStatus } from "../../warden/gate-client.ts";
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
    await parts.beforeBringUp();
    await supervisor.bringUp((event) => reply({ type: "step", event }));
  });
  serve(STATUS, async (_, reply) => {
    const gate = await parts.gateStatus();
    const wired = supervisor.fault() === undefined && (gate?.wired || gate?.logins.isNative || false);
    reply({ type: "status", wired, logins: gate?.logins, fault: supervisor.fault(), ...parts.status() });
  });
}
