import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Home } from "../../config/home.ts";
import type { Engine } from "../../engine/client.ts";
import type { Endpoint } from "../../engine/endpoint.ts";
import { formatClusterAddress, parsePodHost } from "../../kubernetes/address.ts";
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

export const recordPath = (home: Home, host: string) => join(recordsFolder(home), `${shortHash(host)}.json`);

/** The engine of a box on a cluster is known by its namespace, which leads to the boxes that others made there too. */
export function knownHost({ host }: Endpoint): string {
  const pod = parsePodHost(host);
  return pod ? formatClusterAddress(pod) : host;
}

export function rememberEngine(home: Home, { endpoint, name }: Pick<Engine, "endpoint" | "name">): void {
  const host = knownHost(endpoint);
  const path = recordPath(home, host);
  const record = { host, variables: endpoint.variables, isPodman: name === "Podman" || undefined };
  if (readStoredText(path) !== engineRecord.stringify(record)) saveRecord(engineRecord, path, record);
}

/** What led to that engine when it was last remembered. A damaged record says nothing, so that it can be written again. */
export const recordedVariables = (home: Home, host: string) =>
  engineRecord.parseKnownLines(readStoredText(recordPath(home, host)) ?? "")[0]?.variables;

export const engineRecords = (home: Home) => listRecords(recordsFolder(home));

/** The clusters in that file are known too. */
export const hasClusterSettings = (home: Home) => existsSync(home.clusterSettings);

/** It opens no file, since every command asks. */
export function knowsOtherEngines(home: Home, currentHost: string): boolean {
  return hasClusterSettings(home) || engineRecords(home).some((path) => path !== recordPath(home, currentHost));
}
