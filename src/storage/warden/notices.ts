// What the owner and the agent are told about storage.

import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";
import type { Installed } from "../../policy/installed.ts";
import type { Measurement, StorageStatus } from "../protocol.ts";
import { REPAIR_AT, storageBounds, WARN_AT } from "../settings.ts";
import { describeLargest } from "../usage.ts";

export function describeUse({ usedBytes }: Measurement, { walls }: Installed): string {
  const percent = Math.floor((usedBytes / storageBounds(walls.storage).budgetBytes) * 100);
  return `The box uses ${formatSize(usedBytes)}, ${percent}% of its storage budget of ${walls.storage.budget}.`;
}

export function ownerAdvice({ name }: Installed): string {
  const box = `--box ${shellWord(name)}`;
  return `See what is large with \`walledbox storage ${box}\`, and delete it with \`walledbox storage free ${box}\`.`;
}

export function shortageText(measurement: Measurement, installed: Installed): string {
  return [
    `${describeUse(measurement, installed)} Normal work continues below ${REPAIR_AT * 100}%, and at 100% the box is stopped.`,
    `Free space until it is below ${WARN_AT * 100}%: scratch, caches, build output and logs first. Keep all commits and data.`,
    "The largest:",
    ...describeLargest(measurement),
  ].join("\n");
}

export function stopFailure({ stoppedBy, measurement }: StorageStatus, installed: Installed): Failure {
  const { budget, reserve } = installed.walls.storage;
  const used = measurement ? ` It uses ${formatSize(measurement.usedBytes)}.` : "";
  const isBudget = stoppedBy === "budget";
  const cause = isBudget
    ? `it filled its storage budget of ${budget}.${used}`
    : `the engine's disk fell to its reserve of ${reserve}.`;
  const otherwise = isBudget ? "Or raise storage.budget" : "Or free up space on that disk, or lower storage.reserve";
  return new Failure(`The box was stopped because ${cause}`, {
    next: `${ownerAdvice(installed)} ${otherwise} in walls.toml and run \`walledbox apply\`. \`walledbox start\` tries again.`,
  });
}
