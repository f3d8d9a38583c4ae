import { logLastAttempts } from "../../network/warden/blocked-attempts.ts";
import type { Warden } from "../../warden/context.ts";

/** Ends every process in the box without a command in it, and starts it again. Throws only if it could not be stopped. */
export async function restartBox({ engine, installed, journal, supervisor }: Warden, reason: string): Promise<void> {
  const { name } = await installed();
  await supervisor.exclusively(async () => {
    await logLastAttempts({ engine, installed });
    await engine.box(name).stop();
  });
  journal.record({ type: "note", topic: "restart", text: `The warden restarted the box: ${reason}`, forAgent: true });
  // The supervisor goes on trying, and reports the fault.
  await supervisor.bringUp().catch(() => {});
}
