import type { Warden } from "../../warden/context.ts";
import { adviseOn, describeFailed, isSetupCause, SETUP_ENDED, setupCause } from "../protocol.ts";

export function serveSetup({ serve, alerts, installed }: Warden): void {
  serve(SETUP_ENDED, async ({ failed }) => {
    const current = failed && setupCause(failed.line);
    for (const cause of alerts.causes()) if (isSetupCause(cause) && cause !== current) alerts.clear(cause);
    if (!failed) return;
    const next = adviseOn(failed, (await installed()).name);
    alerts.raise({ cause: setupCause(failed.line), text: describeFailed(failed), next });
  });
}
