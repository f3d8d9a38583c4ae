import type { Command } from "commander";
import { decideFile } from "../eval/decide.ts";

export function define(command: Command): void {
  command
    .command("decide")
    .description("apply the rule to a CSV file of results from any runner")
    .argument("<file>", "the results")
    .requiredOption("--baseline <label>", "the baseline's label in the column `calibration`")
    .requiredOption("--candidate <label>", "the candidate's label")
    .option("--json", "print JSON")
    .action(decideFile);
}
