import { callGate, FROM_WARDEN } from "../network/gate-client.ts";
import { GATE_STATUS } from "../network/gate-status.ts";

/** What the gate says of itself, or undefined if it does not answer. */
export const gateStatus = () => callGate(FROM_WARDEN, GATE_STATUS, undefined).catch(() => undefined);
