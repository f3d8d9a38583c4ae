import { parseArgs } from "node:util";
import { reportError, sayJson } from "../../src/cli/output.ts";
import { usageFailure } from "../../src/lib/failure.ts";
import { soak } from "./soak.ts";

try {
  const { values } = parseArgs({
    options: {
      minutes: { type: "string", default: "30" },
      seed: { type: "string", default: "1" },
      sessions: { type: "string", default: "0" },
    },
  });
  const [minutes, seed, sessions] = [Number(values.minutes), Number(values.seed), Number(values.sessions)];
  if (!(minutes > 0 && minutes <= 1440) || !Number.isInteger(seed) || !(sessions >= 0 && sessions <= 10_000))
    throw usageFailure("Usage: scripts/soak --minutes N --seed S [--sessions N]");
  const result = await soak(minutes, seed, sessions);
  sayJson(result);
  process.exitCode = result.problems.length > 0 ? 1 : 0;
} catch (error) {
  process.exitCode = reportError(error);
}
