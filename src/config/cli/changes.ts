import { X509Certificate } from "node:crypto";
import { plainLine } from "../../lib/plain-text.ts";
import type { Installed } from "../../policy/installed.ts";
import { isLooser, rankChanges, type WallChange } from "../../policy/loosening.ts";

const listSubjects = (pem: string) =>
  (pem.match(/-----BEGIN[^-]+-----[^-]+-----END[^-]+-----/g) ?? []).map((block) => {
    const { subject, fingerprint256 } = new X509Certificate(block);
    return `${subject?.replaceAll("\n", ", ")} (SHA-256 ${fingerprint256})`;
  });

/** What differs in the walls, the contents of the files that they name included. */
export function listWallChanges(before: Installed, after: Installed): WallChange[] {
  const changes = rankChanges(before.walls, after.walls);
  if (before.extraCa === after.extraCa) return changes;
  const [from, to] = [listSubjects(before.extraCa), listSubjects(after.extraCa)];
  const added = to.filter((subject) => !from.includes(subject));
  const words =
    added.length > 0
      ? `These certificate authorities become trusted: ${added.join("; ")}.`
      : "No certificate authority is added.";
  const effect = added.length > 0 ? "looser" : "not-looser";
  return [...changes, { key: "network.extra_ca_files", from, to, effect, words }];
}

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
