import type { Command } from "commander";
import { quickCheck } from "../../check/quick/quick-check.ts";
import { failedChecks, WALLS } from "../../check/result.ts";
import { readInstalled } from "../../launch/installed.ts";
import { Failure } from "../../messages/failure.ts";
import { sayChecks } from "../check/report.ts";
import { commandFor, openBox } from "../open-box.ts";
import type { BoxOptions } from "../options.ts";
import { sayJson } from "../output.ts";

async function check(options: BoxOptions): Promise<void> {
  const { engine, box } = await openBox(options);
  const installed = await readInstalled(engine, box.name);
  if (!installed) {
    throw new Failure(`The box "${box.name}" is only partly made.`, { next: `Run ${commandFor(box.name, "start")}.` });
  }
  const checks = await quickCheck(engine, installed);
  const failed = failedChecks(checks);
  if (options.json) sayJson({ box: box.name, passed: failed.length === 0, checks });
  else sayChecks(checks);
  if (failed.length === 0) return;
  throw new Failure(
    `These walls are not as installed: ${[...new Set(failed.map(({ wall }) => WALLS[wall]))].join("; ")}.`,
    {
      next: `Run ${commandFor(box.name, "stop")} and ${commandFor(box.name, "start")}. If that does not mend it, ${commandFor(box.name, "rebuild")} makes the box's container again.`,
    },
  );
}

export function define(command: Command): void {
  command
    .requiredOption("--quick", "compare the box's containers with its installed walls")
    .option("--json", "print JSON")
    .action(check);
}
