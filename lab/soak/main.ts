import { parseArgs } from "node:util";
import { reportError, sayJson } from "../../src/cli/output.ts";
import { usageFailure } from "../../src/lib/failure.ts";
import { FAULT_NAMES, soak } from "./soak.ts";

try {
  const { values } = parseArgs({
    options: {
      minutes: { type: "string", default: "30" },
      seed: { type: "string", default: "1" },
      fault: { type: "string", multiple: true, default: FAULT_NAMES },
      keep: { type: "boolean", default: false },
    },
  });
  const [minutes, seed] = [Number(values.minutes), Number(values.seed)];
  if (!(minutes >= 0 && minutes <= 600) || !Number.isInteger(seed))
    throw usageFailure("Usage: scripts/soak [--minutes N] [--seed S] [--fault NAME]... [--keep]");
  const unknown = values.fault.find((name) => !FAULT_NAMES.includes(name));
  if (unknown) throw usageFailure(`There is no fault "${unknown}".`, `Choose from: ${FAULT_NAMES.join(", ")}.`);
  const early = new AbortController();
  process.once("SIGTERM", () => early.abort());
  const result = await soak({ minutes, seed, faults: values.fault, keep: values.keep, signal: early.signal });
  sayJson(result);
  process.exitCode = result.problems.length > 0 ? 1 : 0;
} catch (error) {
  process.exitCode = reportError(error);
}
