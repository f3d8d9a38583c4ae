import type { StatusPart } from "./status-part.ts";

export const storagePart: StatusPart = async () => ({ json: {}, rows: [] });
