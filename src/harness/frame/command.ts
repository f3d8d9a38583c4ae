import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { plainJson, plainLine } from "../../lib/plain-text.ts";
import { projectRoot } from "./changed-files.ts";
import { type CheckOptions, checkFrame } from "./check.ts";
import { initFrame } from "./init.ts";

export function define(command: Command): void {
  command
    .command("init")
    .description("add AGENTS.md, a pre-commit hook and a CI step to this project; nothing is overwritten")
    .action((options: { json?: boolean }) => {
      // It lies beside this bundle, on the owner's machine and in a box alike.
      const files = initFrame(projectRoot(), readFileSync(new URL("frame.cjs", import.meta.url)));
      const lines = files.map(({ path, result, advice }) =>
        plainLine(`${result.padEnd(8)}  ${path}${advice ? `: ${advice}` : ""}`),
      );
      const next =
        "Commit these. To enforce coverage in CI, run your tests before the workflow's last step, and add --require-coverage to it.";
      console.log(options.json ? plainJson({ files }, 2) : [...lines, next].join("\n"));
    });
  command
    .command("check")
    .description("check what is staged against the rules")
    .option("--base <ref>", "check what HEAD adds to this branch, in place of what is staged")
    .option("--require-coverage", "fail if there is no coverage report")
    .action((options: CheckOptions) => checkFrame(options));
}
