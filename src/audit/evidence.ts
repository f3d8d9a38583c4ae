import { randomUUID } from "node:crypto";
import { bash, MAX_STDOUT_MIB, outputTail } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { squeezed } from "../lib/markdown.ts";
import { shortened } from "../lib/plain-text.ts";
import type { Evidence, RaisedClaim } from "./claims.ts";
import { guestCopy, type RunContext } from "./environment.ts";
import quote from "./scripts/quote.sh?raw";
import runLine from "./scripts/run-line.sh?raw";
import search from "./scripts/search.sh?raw";

// Each piece of evidence is checked by code, against the audited commit. No model has a say in it.

const COMMAND_WITHIN_SECONDS = 600;
const TOO_LONG = `is longer than ${MAX_STDOUT_MIB} MiB, and so cannot be checked`;

async function findEvidenceProblem(context: RunContext, commit: string, item: Evidence): Promise<string | undefined> {
  if (JSON.stringify(item).includes("\\u0000")) return "it holds a NUL character";
  if (item.type === "quote") {
    const where = `${item.file}:${item.firstLine}-${item.lastLine}`;
    const lines = `${item.firstLine},${item.lastLine}`;
    const { code, stdout, isCut } = await context.exec(bash(quote, PATHS.workspace, `${commit}:${item.file}`, lines));
    if (code !== 0) return `the commit has no file ${item.file}`;
    if (squeezed(stdout).includes(squeezed(item.quote))) return undefined;
    return isCut ? `${where} ${TOO_LONG}` : `the quotation is not at ${where}`;
  }
  if (item.type === "search") {
    const result = await context.exec(bash(search, PATHS.workspace, commit, item.pattern, item.over, ...item.paths));
    if (result.code === 1) return undefined;
    if (result.code === 0)
      return `the search finds ${shortened(result.stdout.split("\n")[0]?.replace(`${commit}:`, "") ?? "", 200)}`;
    return result.code === 3 ? "the search covers no file" : `the search cannot be run: ${outputTail(result, 200)}`;
  }
  const folder = await guestCopy(context, `evidence-${randomUUID()}`, commit);
  const command = bash(runLine, folder, `HOME=${folder}.home`, item.command);
  const result = await context.exec(command, { asGuest: true, inProject: true, withinSeconds: COMMAND_WITHIN_SECONDS });
  await context.exec(["rm", "-rf", folder, `${folder}.home`]);
  if (result.code !== item.exitCode) return `the command ends with ${result.code}, not ${item.exitCode}`;
  if (squeezed(result.stdout).includes(squeezed(item.output))) return undefined;
  return result.isCut ? `the command's output ${TOO_LONG}` : `the command prints "${outputTail(result, 200)}"`;
}

/** Why a claim is refuted, or null if all of its evidence holds. */
export async function checkEvidence(context: RunContext, commit: string, { kind, evidence }: RaisedClaim) {
  if (kind === "missing" && !evidence.some(({ type }) => type === "search"))
    return "it says that something is missing, and gives no search";
  for (const item of evidence) {
    const fault = await findEvidenceProblem(context, commit, item);
    if (fault) return fault;
  }
  return null;
}
