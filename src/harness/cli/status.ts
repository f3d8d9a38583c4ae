import { agrees } from "../../cli/ask.ts";
import type { Home } from "../../config/home.ts";
import { findShipReport } from "../../eval/shipped.ts";
import { Failure } from "../../lib/failure.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { hashOfInstalled } from "../install.ts";
import type { InstalledHarness } from "../settings.ts";

const UNMEASURED = "their effect has not been measured with `walledbox eval`, which is optional";

/** Whether a harness is on, and whether it has passed an eval. */
export function describeHarness(home: Home, hash: string | undefined) {
  const report = hash === undefined ? undefined : findShipReport(home, hash);
  const state = hash === undefined ? "off" : report ? "shipped" : "unevaluated";
  const words =
    hash === undefined
      ? "off: the agent gets no working rules from walledbox"
      : `on: the agent gets working rules (version ${hash.slice(0, 12)}); ${report ? `they passed an eval, see ${report}` : UNMEASURED}`;
  return { json: { state, hash: hash ?? null, report: report ?? null }, words };
}

export const harnessPart: StatusPart = async ({ home, installed }) => {
  if (!installed) return { json: { harness: null }, rows: [] };
  const { json, words } = describeHarness(home, hashOfInstalled(installed.harness));
  return { json: { harness: json }, rows: [["Harness", words]] };
};

/** Switching to a harness that has not passed an eval needs the owner's confirmation. */
export async function confirmHarness(
  home: Home,
  before: InstalledHarness,
  after: InstalledHarness,
  options: { yes?: boolean; unevaluated?: boolean },
): Promise<void> {
  const hash = hashOfInstalled(after);
  if (hash === undefined || hash === hashOfInstalled(before) || findShipReport(home, hash)) return;
  const fact = `This version of the harness (${hash.slice(0, 12)}) has not passed an eval, so its effect on the agent is unknown.`;
  if (await agrees(`${fact} Use it anyway?`, options.yes || options.unevaluated)) return;
  throw new Failure(`${fact} Nothing was changed.`, {
    next: "Measure it with `walledbox eval`, or add --unevaluated to use it anyway.",
  });
}
