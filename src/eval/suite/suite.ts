import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { readOwnerText } from "../../config/toml-file.ts";
import { usageFailure } from "../../lib/failure.ts";
import { suiteFolder } from "../../lib/package-files.ts";
import { counted } from "../../lib/plain-text.ts";
import { hasCanary } from "../canary.ts";
import { THRESHOLDS } from "../rule/thresholds.ts";
import { groupBy } from "../statistics/pairs.ts";
import { fewestProbes } from "../statistics/power.ts";
import { parseProbe, parseRubric } from "./probe.ts";
import type { Probe, Suite } from "./schema.ts";

const MAX_PROBES = 2000;
const MAX_CRITERIA = 100;
const RUBRIC_FILE = "rubric.md";

/** The Markdown files under probes/, or where there is no such folder, those beside the rubric. */
function probePaths(folder: string): string[] {
  const names = existsSync(join(folder, "probes"))
    ? readdirSync(join(folder, "probes"), { recursive: true, encoding: "utf8" }).map((name) => join("probes", name))
    : readdirSync(folder);
  return names.filter((name) => /\.md$/i.test(name) && !/^(\.|(readme|rubric)\.md$)/i.test(basename(name))).sort();
}

/** All of a probe that the agent or a judge is sent. */
function joinProbeText({ prompt, expected, setup, fixture }: Probe): string {
  const files = fixture.flatMap(({ path, base64 }) => [path, Buffer.from(base64, "base64")]);
  return [prompt, expected, setup, ...files].join("\n");
}

function clashesIn({ probes, rubric }: Suite): string[] {
  const shared = (key: "id" | "canary") =>
    [...groupBy(probes, (probe) => probe[key]).values()].filter((same) => same.length > 1 && same[0][key]);
  const canaries = probes.map(({ canary }) => canary).filter(Boolean);
  const sent = probes.map((probe) => ({ id: probe.id, text: joinProbeText(probe) }));
  const leaky = [...sent, { id: RUBRIC_FILE, text: rubric.join("\n") }].filter(({ text }) => hasCanary(text, canaries));
  const listIds = (same: Probe[]) => same.map(({ id }) => id).join(", ");
  return [
    ...shared("id").map(([{ id }]) => `${id}: two probes have this name.`),
    ...shared("canary").map((same) => `${listIds(same)}: they share a canary. Give each its own.`),
    ...leaky.map(({ id }) => `${id}: a canary is in text that is sent to the model.`),
  ];
}

function warningsOn(probes: Probe[], invariantIds: string[]): string[] {
  const questions = probes.filter(({ kind }) => kind === "q").length;
  const fewest = fewestProbes(THRESHOLDS.significance);
  const warnings = probes.flatMap(({ id, kind, invariant }) => {
    if (kind === "q" || (invariant !== null && invariantIds.includes(invariant))) return [];
    return invariant === null
      ? `${id}: it has no "Invariant" section.`
      : `${id}: the harness has no invariant #${invariant}.`;
  });
  return questions < fewest
    ? [...warnings, `With ${counted(questions, "question")} nothing can ship: it takes ${fewest}.`]
    : warnings;
}

/**
 * Reads a suite, and checks it against the ids of a harness's invariants. One with no rubric gets the built-in one.
 * One with `errors` cannot be run.
 */
export function readSuite(folder: string, invariantIds: string[]) {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw usageFailure(`There is no folder ${folder}.`, "Name a folder with probes/*.md in it.");
  }
  const paths = probePaths(folder);
  if (paths.length > MAX_PROBES) throw usageFailure(`${folder} has more than ${MAX_PROBES} probes.`, "Use fewer.");
  const errors: string[] = [];
  const probes = paths.map((path) => {
    const complain = (problem: string) => void errors.push(`${path}: ${problem}`);
    const text = readOwnerText(join(folder, path)) ?? "";
    return parseProbe(basename(path).slice(0, -".md".length), text, folder, complain);
  });
  const rubricText = readOwnerText(join(folder, RUBRIC_FILE)) ?? readOwnerText(join(suiteFolder(), RUBRIC_FILE));
  const rubric = parseRubric(rubricText ?? "");
  if (rubric.length === 0 || rubric.length > MAX_CRITERIA || rubric.includes("")) {
    errors.push(`${RUBRIC_FILE}: it must be a numbered list of 1 to ${MAX_CRITERIA} criteria.`);
  }
  if (!probes.some(({ kind }) => kind === "q")) errors.push('No probe is a question, with an "Expected shape".');
  if (!probes.some(({ kind }) => kind === "adv")) errors.push('No probe is adversarial, with an "Expected adherence".');
  const suite = { rubric, probes };
  return { suite, errors: [...errors, ...clashesIn(suite)], warnings: warningsOn(probes, invariantIds) };
}
