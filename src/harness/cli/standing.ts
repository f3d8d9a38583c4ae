import { agrees } from "../../cli/ask.ts";
import type { Home } from "../../config/home.ts";
import { shipReportOf } from "../../eval/shipped.ts";
import { Failure } from "../../lib/failure.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { hashOfInstalled } from "../install.ts";
import type { InstalledHarness } from "../settings.ts";

/** Whether a harness is on, and whether an eval has shipped it. */
export function harnessStanding(home: Home, hash: string | undefined) {
  const report = hash === undefined ? undefined : shipReportOf(home, hash);
  const state = hash === undefined ? "off" : report ? "shipped" : "unevaluated";
  const words = hash === undefined ? "off" : `${hash.slice(0, 12)}, ${report ? `shipped by ${report}` : "unevaluated"}`;
  return { json: { state, hash: hash ?? null, report: report ?? null }, words };
}

export const harnessPart: StatusPart = async ({ home, installed }) => {
  if (!installed) return { json: { harness: null }, rows: [] };
  const { json, words } = harnessStanding(home, hashOfInstalled(installed.harness));
  return { json: { harness: json }, rows: [["Harness", words]] };
};

/** Switching to a harness that no eval has shipped takes the owner's word. */
export async function confirmHarness(
  home: Home,
  before: InstalledHarness,
  after: InstalledHarness,
  options: { yes?: boolean; unevaluated?: boolean },
): Promise<void> {
  const hash = hashOfInstalled(after);
  if (hash === undefined || hash === hashOfInstalled(before) || shipReportOf(home, hash)) return;
  const fact = `The harness ${hash.slice(0, 12)} is unevaluated: no eval has shipped it.`;
  if (await agrees(`${fact} Use it anyway?`, options.yes || options.unevaluated)) return;
  throw new Failure(`${fact} Nothing was installed.`, {
    next: "Measure it with `walledbox eval`, or add --unevaluated.",
  });
}
