import { parseArgs } from "node:util";
import { reportError, sayJson } from "../../src/cli/output.ts";
import { usageFailure } from "../../src/messages/failure.ts";
import { soak } from "./soak.ts";

try {
  const { values } = parseArgs({
    options: { minutes: { type: "string", default: "30" }, seed: { type: "string", default: "1" } },
  });
  const [minutes, seed] = [Number(values.minutes), Number(values.seed)];
  if (!(minutes > 0 && minutes <= 1440) || !Number.isInteger(seed))
    throw usageFailure("Usage: scripts/soak --minutes N --seed S");
  const result = await soak(minutes, seed);
  sayJson(result);
  process.exitCode = result.problems.length > 0 ? 1 : 0;
} catch (error) {
  process.exitCode = reportError(error);
}
