import { sep } from "node:path";
import { usageFailure } from "../../lib/failure.ts";
import { boxNameProblem } from "../names.ts";

/** A name as the owner typed it. macOS and Linux spell some letters differently, so it is normalised. */
export function checkedBoxName(typed: string): string {
  const name = typed.normalize("NFC");
  const problem = boxNameProblem(name);
  if (!problem) return name;
  const cause = `The box name ${JSON.stringify(name.slice(0, 130))} ${problem}.`;
  throw usageFailure(cause, "Choose another with --box NAME.");
}

/** The boxes that were made from the nearest checkout around a folder. */
export function boxesAround<T extends { source: string }>(boxes: T[], folder: string): T[] {
  const around = boxes.filter(({ source }) => source !== "" && `${folder}${sep}`.startsWith(`${source}${sep}`));
  return around.filter(({ source }) => around.every((other) => other.source.length <= source.length));
}

/** The box that is meant when none is named: the one made from this folder, or else the only one. */
export function impliedBox<T extends { name: string; source: string }>(boxes: T[], folder: string): T | undefined {
  const nearest = boxesAround(boxes, folder);
  const candidates = nearest.length > 0 ? nearest : boxes;
  if (candidates.length <= 1) return candidates[0];
  const names = candidates.map(({ name }) => JSON.stringify(name)).join(", ");
  const create = nearest.length > 0 ? "" : " To create one for this folder, run `walledbox start --repo .`.";
  throw usageFailure(`There are several boxes: ${names}.`, `Name one with --box NAME, or set WALLEDBOX_BOX.${create}`);
}
