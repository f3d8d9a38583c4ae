// What the warden's undos share.
import type { RecoveryContext } from "../../backups/warden/context.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { Failure } from "../../lib/failure.ts";

export const JOB_WITHIN_MS = 20 * 60_000;

export const jobDeadline = () => ({ signal: AbortSignal.timeout(JOB_WITHIN_MS) });

export const quietly = (context: RecoveryContext) => ({ ...context, progress: () => {} });

export function notSaved(error: unknown): Failure {
  const { cause, ...details } = serializeFailure(error);
  return new Failure(`The present state could not be saved, so nothing was undone. ${cause}`, details);
}
