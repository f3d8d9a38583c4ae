import type { Warden } from "../../warden/context.ts";
import { TRUST_AUTHORITY } from "../protocol.ts";

/** A bring-up installs whichever authorities the box lacks, and leaves a box that is up as it is. */
export function serveSecretsTrust({ serve, supervisor }: Warden): void {
  serve(TRUST_AUTHORITY, () => supervisor.bringUp());
}
