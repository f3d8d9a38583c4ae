import { suiteFolder } from "../../config/package-files.ts";
import { RESULT_COLUMNS, resultsIn } from "../../eval/csv/results.ts";
import { readTable } from "../../eval/csv/table.ts";
import { decide } from "../../eval/rule/decide.ts";
import { readSuite } from "../../eval/suite/suite.ts";
import { FORMAT } from "../../messages/format.ts";
import type { BoxOptions } from "../options.ts";
import { note } from "../output.ts";
import { sayDecision } from "./say-decision.ts";

export function decideFile(
  path: string,
  options: BoxOptions & { baseline: string; candidate: string; suite?: string },
): void {
  const { baseline, candidate } = options;
  const canaries = readSuite(options.suite ?? suiteFolder(), [])
    .suite.probes.map(({ canary }) => canary)
    .filter(Boolean);
  const { rows, faults, warnings } = resultsIn(readTable(path, RESULT_COLUMNS), { baseline, candidate }, canaries);
  for (const warning of warnings) note(warning);
  sayDecision({ format: FORMAT, ...decide(rows, { faults }), warnings }, options);
}
