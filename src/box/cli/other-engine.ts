import { note } from "../../cli/output.ts";
import { isClusterHost } from "../../kubernetes/address.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";

/** For `destroy --yes`, which shows nobody where the box was found. A script that chose an engine means that one. */
export function refuseOtherEngine(name: string, host: string, chosen: string): void {
  if (host === chosen || isClusterHost(host)) return;
  throw new Failure(`The box "${name}" is on ${host}, which is not the current engine, so nothing was destroyed.`, {
    next: `If you mean that box, set WALLEDBOX_ENGINE=${shellWord(host)} and run this again.`,
  });
}

/** One command may look for its box several times. */
const warnings = new Set<string>();

export function warnOfSameName(name: string, host: string): void {
  const warning = `Warning: a box named "${name}" was also seen on ${host}. This command uses the current engine. To use that box, set WALLEDBOX_ENGINE=${shellWord(host)}.`;
  if (!warnings.has(warning)) note(warning);
  warnings.add(warning);
}
