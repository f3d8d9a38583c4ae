import type { BoxOptions } from "../../cli/options.ts";
import { note } from "../../cli/output.ts";
import { suiteFolder } from "../../lib/package-files.ts";
import { RESULT_COLUMNS, resultsIn } from "../csv/results.ts";
import { readTable } from "../csv/table.ts";
import { decide } from "../rule/decide.ts";
import { readSuite } from "../suite/suite.ts";
import { sayDecision } from "./say-decision.ts";

type Options = BoxOptions & { baseline: string; candidate: string; suite?: string };

export function decideFile(path: string, options: Options): void {
  const { baseline, candidate } = options;
  const { suite } = readSuite(options.suite ?? suiteFolder(), []);
  const canaries = suite.probes.map(({ canary }) => canary).filter(Boolean);
  const { rows, faults, warnings } = resultsIn(readTable(path, RESULT_COLUMNS), { baseline, candidate }, canaries);
  for (const warning of warnings) note(warning);
  sayDecision({ format: 1, ...decide(rows, { faults }), warnings }, options);
}
