import type { StatusPart } from "./status-part.ts";

export const recoveryPart: StatusPart = async () => ({ json: {}, rows: [] });
