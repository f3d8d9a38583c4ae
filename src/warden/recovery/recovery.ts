import type { RecoveryRequest, RecoveryStatus } from "../../messages/recovery-control.ts";
import type { Duty, Warden } from "../duty.ts";

export type Recovery = Duty<RecoveryRequest, RecoveryStatus> & {
  /** Mirrors what a session committed. It never throws. */
  afterSession(): Promise<void>;
  /** Gives the box a new container with the system of the last good snapshot. Resolves to whether it could. */
  renewSystem(): Promise<boolean>;
};

export async function startRecovery(_warden: Warden): Promise<Recovery> {
  return { handle: async () => {}, status: () => ({}), afterSession: async () => {}, renewSystem: async () => false };
}
