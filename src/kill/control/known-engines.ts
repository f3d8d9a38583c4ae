// `kill` must reach every engine on which a box was started, whichever one is current when it is run.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { Home } from "../../config/home.ts";
import type { Engine } from "../../engine/client.ts";
import type { Endpoint } from "../../engine/endpoint.ts";
import { FORMAT, parseStored } from "../../lib/format.ts";
import { shortHash } from "../../lib/short-hash.ts";

const recordSchema = z.object({
  format: z.literal(FORMAT),
  host: z.string(),
  isPodman: z.boolean().optional(),
  variables: z.record(z.string(), z.string()).optional(),
});

const folderOf = (home: Home) => join(dirname(home.permit), "known-engines");

export function rememberEngine(home: Home, { endpoint, name }: Engine): void {
  const { host, variables } = endpoint;
  const path = join(folderOf(home), `${shortHash(host)}.json`);
  const text = `${JSON.stringify({ format: FORMAT, host, variables, isPodman: name === "Podman" || undefined })}\n`;
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  mkdirSync(folderOf(home), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, text, { flush: true });
  renameSync(`${path}.${process.pid}`, path);
}

export function engineRecords(home: Home): string[] {
  const names = existsSync(folderOf(home)) ? readdirSync(folderOf(home)) : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folderOf(home), name));
}

export function readEngineRecord(path: string): Endpoint & { isPodman?: boolean } {
  const { host, variables, isPodman } = parseStored(recordSchema, readFileSync(path, "utf8"), path);
  return { host, variables, isPodman };
}
