import { parse } from "dotenv";
import { looksSecret } from "./guess.ts";
import { nameProblem, type Secret, valueProblem } from "./secret.ts";

/** Programs disagree on what these stand for, and most of them let a variable outweigh their own reading of the file. */
const REFERENCE = /\$\{\w|\$[A-Z_]{2,}\b/;

function problemWith(name: string, value: string): string | undefined {
  const ofName = nameProblem(name);
  if (ofName) return `its name ${ofName}`;
  const ofValue = REFERENCE.test(value) ? "refers to another variable" : valueProblem(value, false);
  return ofValue && `its value ${ofValue}`;
}

/** The variables of an env file, as the dotenv package reads it, and why any of them is left out. */
export function parseEnvFile(text: string): { secrets: Secret[]; skipped: { name: string; reason: string }[] } {
  const entries = Object.entries(parse(text)).map(([name, value]) => ({
    name,
    value,
    reason: problemWith(name, value),
  }));
  return {
    secrets: entries.flatMap(({ name, value, reason }) =>
      reason ? [] : [{ name, value, hosts: [], isMasked: looksSecret(name, value) }],
    ),
    skipped: entries.flatMap(({ name, reason }) => (reason ? [{ name, reason }] : [])),
  };
}
