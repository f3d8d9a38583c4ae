import { plainLine } from "../../lib/plain-text.ts";
import { isLooser, type WallChange } from "../../policy/loosening.ts";

const MARKS = { looser: "LOOSER    ", unranked: "UNRANKED  ", "not-looser": "not looser" };

/** A change of the walls in plain words, a line a setting. Nothing is shortened, since all of it would be installed. */
export function describeChanges(changes: WallChange[]): string[] {
  const verdict = isLooser(changes) ? "This loosens the walls." : "This does not loosen the walls.";
  const unranked = changes.some(({ effect }) => effect === "unranked")
    ? " UNRANKED means that walledbox cannot tell, so it assumes that the change is looser."
    : "";
  return [
    ...changes.map(({ key, effect, words }) => `  ${MARKS[effect]}  ${plainLine(`${words} (${key})`)}`),
    verdict + unranked,
  ];
}
