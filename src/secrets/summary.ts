// What the gate tells the warden about a box's secrets. It holds no value, and a box with no secret has no such file.
import { statSync } from "node:fs";
import * as z from "zod";
import { PATHS } from "../box/paths.ts";
import { defineRecord } from "../lib/record.ts";
import { readStoredText } from "../lib/state-file.ts";
import { fingerprintSchema, mask } from "./mask.ts";

export const SUMMARY_FILE = "secrets.json";
export const SUMMARY_PATH = `${PATHS.wardenSockets}/${SUMMARY_FILE}`;

const summarySchema = z.object({
  format: z.literal(1),
  secrets: z.array(z.object({ name: z.string(), hosts: z.array(z.string()) })),
  /** The certificate of the box's own CA. Empty until a secret is first bound to a host. */
  authority: z.string(),
  fingerprints: z.array(fingerprintSchema),
});
type Summary = Omit<z.output<typeof summarySchema>, "format">;

export const secretsSummaryRecord = defineRecord({
  name: "The summary of the box's secrets",
  schema: summarySchema,
  next: "The gate writes it again when it starts.",
});

const NONE: Summary = { secrets: [], authority: "", fingerprints: [] };

export const parseSummary = (text = ""): Summary => secretsSummaryRecord.parseKnownLines(text)[0] ?? NONE;

/** Reads the file again only when the gate has replaced it. */
export function summaryReader(path: string): () => Summary {
  let known = { version: "", summary: NONE };
  return () => {
    const stats = statSync(path, { throwIfNoEntry: false });
    const version = stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : "";
    if (version !== known.version) known = { version, summary: parseSummary(readStoredText(path)) };
    return known.summary;
  };
}

/** For the warden. */
export const currentSummary = summaryReader(SUMMARY_PATH);

/** For the warden: the text, with each of the box's secrets replaced by its name. */
export const maskSecrets = (text: string) => mask(text, currentSummary().fingerprints);
