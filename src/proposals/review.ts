import { parseToml } from "../config/toml-file.ts";
import { errorMessage, Failure } from "../lib/failure.ts";
import { shortHash } from "../lib/short-hash.ts";
import { isLooser, rankChanges, type WallChange } from "../policy/loosening.ts";
import { type Walls, wallsSchema } from "../policy/schema.ts";
import type { Proposal } from "./proposal.ts";

const FIRST_LINE = /^[ \t]*#?[ \t]*(not[ \t]+)?looser\.?[ \t]*$/i;

/** Stored proposals hold this, so a key that the first release lacked counts only once it is set. */
export function fingerprintOfWalls(walls: Walls): string {
  const repository = { ...walls.repository, task_label: walls.repository.task_label || undefined };
  return shortHash(JSON.stringify({ ...walls, repository }));
}

export type Review = { walls: Walls; changes: WallChange[]; isLooser: boolean };

/** Reads a proposal, and works out for itself what it would change. A false first line is refused. */
export function reviewText(name: string, text: string, current: Walls): Review {
  const [firstLine = "", ...rest] = text.split("\n");
  const declared = FIRST_LINE.exec(firstLine);
  if (!declared) throw new Failure(`${name}:1: the first line must be "# looser" or "# not looser".`);
  const walls = parseToml(name, ["", ...rest].join("\n"), wallsSchema).value;
  const changes = rankChanges(current, walls);
  if (changes.length === 0) throw new Failure(`${name} changes no setting.`);

  const looser = changes.filter((change) => isLooser([change])).map(({ key }) => key);
  if (declared[1] && looser.length > 0)
    throw new Failure(`${name}:1: the first line is false. It says "not looser", but loosens ${looser.join(", ")}.`);
  if (!declared[1] && looser.length === 0)
    throw new Failure(`${name}:1: the first line is false. It says "looser", but loosens nothing.`);
  return { walls, changes, isLooser: looser.length > 0 };
}

export type Assessment =
  ({ state: "open" } & Review) | { state: "installed" | "declined" | "outdated" | "refused"; why: string };

export function assessProposal(proposal: Proposal, current: Walls): Assessment {
  const name = `Proposal ${proposal.id}`;
  if (proposal.answer) return { state: proposal.answer, why: `${name} has been ${proposal.answer}.` };
  if (proposal.against !== fingerprintOfWalls(current))
    return { state: "outdated", why: `${name} was written against older walls.` };
  try {
    return { state: "open", ...reviewText(name, proposal.walls, current) };
  } catch (error) {
    return { state: "refused", why: errorMessage(error) };
  }
}
