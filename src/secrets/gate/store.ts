// A box's secrets. They are kept with the gate's own state for that box, which neither the box nor the warden mounts.

import { existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { PATHS } from "../../box/paths.ts";
import type { BoundSecrets } from "../../gate/bound-secrets.ts";
import type { GatePart } from "../../gate/serve.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { defineRecord } from "../../lib/record.ts";
import { implement } from "../../lib/rpc.ts";
import { loadRecord, type ReportDamage, replaceRecord } from "../../lib/state-file.ts";
import { writeAtomically } from "../../lib/write-atomically.ts";
import { type Fingerprint, fingerprintsOf, mask } from "../mask.ts";
import { CHANGE_SECRETS } from "../protocol.ts";
import { isBound, type Secret, secretSchema } from "../secret.ts";
import { SUMMARY_FILE, secretsSummaryRecord } from "../summary.ts";
import { openAuthority } from "./authority.ts";
import { headerSwap } from "./swap.ts";
import { variablesFile } from "./variables.ts";

/** They go into the environment of every program, which the kernel limits. */
const MAX_TOTAL_BYTES = 96 * 1024;

export const secretsRecord = defineRecord({
  name: "The box's list of secrets",
  schema: z.object({ format: z.literal(1), secrets: z.array(secretSchema) }),
  next: "Set them again with `walledbox secret set`.",
});

type Folders = { ledger: string; boxSockets: string; wardenSockets: string };

export function openSecrets(folders: Folders, report?: ReportDamage): BoundSecrets & GatePart {
  const path = join(folders.ledger, "secrets.json");
  const summaryPath = join(folders.wardenSockets, SUMMARY_FILE);
  const authority = openAuthority(folders.ledger);
  const oneAtATime = pLimit(1);
  let secrets: Secret[] = [];
  let fingerprints: Fingerprint[] = [];
  let swaps = new Map<string, ReturnType<typeof headerSwap>>();

  /** Puts the secrets in force, and tells the warden and the box what each may know. */
  function use(next: Secret[]): void {
    secrets = next;
    fingerprints = fingerprintsOf(next);
    const allHosts = next.flatMap(({ hosts }) => hosts);
    swaps = new Map(allHosts.map((host) => [host, headerSwap(next.filter(({ hosts }) => hosts.includes(host)))]));

    const certificate = authority.certificate();
    const variablesPath = join(folders.boxSockets, basename(PATHS.secretVariables));
    if (certificate) writeAtomically(join(folders.boxSockets, basename(PATHS.secretsCa)), certificate, 0o644);
    // The warden must be able to mask a value before the box can print it.
    const listed = next.map(({ name, hosts }) => ({ name, hosts }));
    replaceRecord(secretsSummaryRecord, summaryPath, { secrets: listed, authority: certificate, fingerprints }, 0o644);
    if (next.length > 0) writeAtomically(variablesPath, variablesFile(next), 0o644);
    else rmSync(variablesPath, { force: true });
  }

  const change = implement(CHANGE_SECRETS, ({ set, remove }) =>
    oneAtATime(async () => {
      const removed = secrets.map(({ name }) => name).filter((name) => remove.includes(name));
      const kept = secrets.filter(({ name }) => !remove.includes(name));
      const next = [...new Map([...kept, ...set].map((secret) => [secret.name, secret])).values()];
      if (Buffer.byteLength(variablesFile(next)) > MAX_TOTAL_BYTES)
        throw new Failure(`A box's secrets may take up ${MAX_TOTAL_BYTES / 1024} KiB in all.`);
      if (next.some(isBound)) await authority.createIfMissing();
      replaceRecord(secretsRecord, path, { secrets: next }, 0o600);
      use(next);
      return { removed };
    }),
  );

  const stored = loadRecord(secretsRecord, path, report);
  try {
    if (stored || existsSync(summaryPath)) use(stored?.secrets ?? []);
  } catch (error) {
    // A full disk must not keep the gate from starting. The files from its last run are still there.
    console.error(`The box and the warden could not be told of the secrets: ${errorMessage(error)}`);
  }

  return {
    forBox: [],
    forWarden: [change],
    swapFor: (host) => swaps.get(host),
    certify: authority.certify,
    mask: (text) => mask(text, fingerprints),
  };
}
