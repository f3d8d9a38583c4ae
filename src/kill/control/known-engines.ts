import { dirname, join } from "node:path";
import * as z from "zod";
import type { Home } from "../../config/home.ts";
import type { Engine } from "../../engine/client.ts";
import { defineRecord } from "../../lib/record.ts";
import { shortHash } from "../../lib/short-hash.ts";
import { listRecords, readStoredText, saveRecord } from "../../lib/state-file.ts";

const recordSchema = z.object({
  format: z.literal(1),
  host: z.string(),
  isPodman: z.boolean().optional(),
  variables: z.record(z.string(), z.string()).optional(),
});

export const engineRecord = defineRecord({
  name: "The record of an engine that has boxes",
  schema: recordSchema,
  // Set aside, it would let the next `kill` report success without reaching that engine.
  failsClosed: true,
});

const recordsFolder = (home: Home) => join(dirname(home.permit), "known-engines");

export function rememberEngine(home: Home, { endpoint, name }: Engine): void {
  const { host, variables } = endpoint;
  const path = join(recordsFolder(home), `${shortHash(host)}.json`);
  const record = { host, variables, isPodman: name === "Podman" || undefined };
  if (readStoredText(path) !== engineRecord.stringify(record)) saveRecord(engineRecord, path, record);
}

export const engineRecords = (home: Home) => listRecords(recordsFolder(home));
