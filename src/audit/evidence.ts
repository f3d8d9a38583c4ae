import { randomUUID } from "node:crypto";
import { MAX_STDOUT_MIB } from "../box/command-output.ts";
import { PATHS } from "../box/paths.ts";
import { shortened } from "../lib/plain-text.ts";
import { type Evidence, type RaisedClaim, squeezed } from "./claims.ts";
import { bash, endOf, guestCopy, type Workshop } from "./environment.ts";
import quote from "./scripts/quote.sh?raw";
import runLine from "./scripts/run-line.sh?raw";
import search from "./scripts/search.sh?raw";

// Each piece of evidence is checked by code, against the audited commit. No model has a say in it.

const COMMAND_WITHIN_SECONDS = 600;
const TOO_LONG = `is longer than ${MAX_STDOUT_MIB} MiB, and so cannot be checked`;

async function faultOf(shop: Workshop, commit: string, item: Evidence): Promise<string | undefined> {
  if (JSON.stringify(item).includes("\\u0000")) return "it holds a NUL character";
  if (item.type === "quote") {
    const where = `${item.file}:${item.firstLine}-${item.lastLine}`;
    const lines = `${item.firstLine},${item.lastLine}`;
    const { code, stdout, isCut } = await shop.exec(bash(quote, PATHS.workspace, `${commit}:${item.file}`, lines));
    if (code !== 0) return `the commit has no file ${item.file}`;
    if (squeezed(stdout).includes(squeezed(item.quote))) return undefined;
    return isCut ? `${where} ${TOO_LONG}` : `the quotation is not at ${where}`;
  }
  if (item.type === "search") {
    const said = await shop.exec(bash(search, PATHS.workspace, commit, item.pattern, item.over, ...item.paths));
    if (said.code === 1) return undefined;
    if (said.code === 0)
      return `the search finds ${shortened(said.stdout.split("\n")[0]?.replace(`${commit}:`, "") ?? "", 200)}`;
    return said.code === 3 ? "the search covers no file" : `the search cannot be run: ${endOf(said, 200)}`;
  }
  const folder = await guestCopy(shop, `evidence-${randomUUID()}`, commit);
  const command = bash(runLine, folder, `HOME=${folder}.home`, item.command);
  const said = await shop.exec(command, { asGuest: true, withinSeconds: COMMAND_WITHIN_SECONDS });
  await shop.exec(["rm", "-rf", folder, `${folder}.home`]);
  if (said.code !== item.exitCode) return `the command ends with ${said.code}, not ${item.exitCode}`;
  if (squeezed(said.stdout).includes(squeezed(item.output))) return undefined;
  return said.isCut ? `the command's output ${TOO_LONG}` : `the command prints "${endOf(said, 200)}"`;
}

/** Why a claim is refuted, or null if all of its evidence holds. */
export async function checkEvidence(
  shop: Workshop,
  commit: string,
  { kind, evidence }: RaisedClaim,
): Promise<string | null> {
  if (kind === "missing" && !evidence.some(({ type }) => type === "search"))
    return "it says that something is missing, and gives no search";
  for (const item of evidence) {
    const fault = await faultOf(shop, commit, item);
    if (fault) return fault;
  }
  return null;
}
