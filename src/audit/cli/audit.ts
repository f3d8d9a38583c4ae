import { type Command, InvalidArgumentError } from "commander";
import { modelName } from "../../cli/arguments.ts";
import { usageFailure } from "../../lib/failure.ts";
import { expandModelName } from "../../providers/anthropic/prices.ts";
import { AUDIT_STAGES, type AuditSpec } from "../protocol.ts";
import { followRun, type RunOptions, takeRunOptions } from "./follow-run.ts";

type Options = RunOptions & { model: Partial<AuditSpec["models"]>; focus?: string; fileIssues?: boolean };

const STAGES = AUDIT_STAGES.join(", ");

function stageModel(text: string, earlier: Options["model"]): Options["model"] {
  const stage = AUDIT_STAGES.find((name) => text.startsWith(`${name}=`));
  if (!stage) throw new InvalidArgumentError(`It must be STAGE=MODEL, with one of ${STAGES}.`);
  return { ...earlier, [stage]: modelName(text.slice(stage.length + 1)) };
}

function audit(options: Options): Promise<void> {
  const critics = { "critic-1": "opus", "critic-2": "sonnet", ...options.model };
  if (expandModelName(critics["critic-1"]) === expandModelName(critics["critic-2"])) {
    throw usageFailure("The two critics must be on different models.", "Set one with --model critic-2=MODEL.");
  }
  return followRun("audit", options, async (_engine, { model }) => ({
    kind: "audit",
    models: { orchestrator: model, researcher: "sonnet", landscape: "sonnet", ...critics },
    focus: options.focus ?? "",
    fileIssues: options.fileIssues ?? false,
  }));
}

export function define(command: Command): void {
  takeRunOptions(command)
    .option(
      "--file-issues",
      "file the confirmed findings as GitHub issues, or locally if the box has no GitHub repository",
    )
    .option("--focus <text>", "what the audit should concentrate on")
    .option("--model <stage=model>", `the model of a stage: ${STAGES}; may be repeated`, stageModel, {})
    .action(audit);
}
