import { NO_FILES } from "../../box-state.ts";
import type { MirrorReport } from "../../protocol.ts";
import { DATED, isBranchOrTag, type Refs } from "../../ref-names.ts";
import type { Mirror } from "./pull-work.ts";

/** For a mirror that has no record of the box's state: the report of its last sync tells where the branches are. */
export function stateFromReport(mirrorRefs: Refs, report: MirrorReport | undefined): Mirror["state"] {
  const refs = new Map([...mirrorRefs].filter(([ref]) => isBranchOrTag(ref) && !DATED.test(ref)));
  for (const ref of report?.deleted ?? []) refs.delete(ref);
  for (const { ref, keptAs } of report?.rewritten ?? []) {
    const tip = mirrorRefs.get(keptAs);
    if (tip) refs.set(ref, tip);
  }
  const checkout = { folder: null, branch: null, commit: null, autostash: null, ...NO_FILES };
  const repository = { path: "", refs: Object.fromEntries(refs), refused: [], stashes: [], checkout, worktrees: [] };
  return { repositories: [repository], left: [], leftCount: 0 };
}
