import { X509Certificate } from "node:crypto";
import type { Installed } from "../../policy/installed.ts";
import { rankChanges, type WallChange } from "../../policy/loosening.ts";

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
  return [
    ...changes,
    { key: "network.extra_ca_files", from, to, effect: added.length > 0 ? "looser" : "not-looser", words },
  ];
}
