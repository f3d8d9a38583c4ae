import { dirname } from "node:path";
import { wallsFile } from "../../config/box-files.ts";
import type { TomlFile } from "../../config/toml-file.ts";
import { changesBetween } from "../../lib/changes.ts";
import { Failure } from "../../lib/failure.ts";
import type { Walls } from "../../policy/schema.ts";
import type { Proposal } from "../proposal.ts";
import { assessProposal } from "../review.ts";

/** The walls.toml that a proposal means. It is written afresh from the values, so no word of the agent's gets into it. */
export function proposedWalls(proposal: Proposal, own: TomlFile<Walls>, installed: Walls): TomlFile<Walls> {
  const assessment = assessProposal(proposal, installed);
  if (assessment.state !== "open")
    throw new Failure(assessment.why, { next: "Nothing was changed. The agent can propose again." });
  if (changesBetween(installed, own.value).length > 0) {
    throw new Failure(`${own.path} has edits that are not applied yet, and the proposal would replace them.`, {
      next: "Undo them, or make the proposal's change there by hand and run `walledbox apply`.",
    });
  }
  return wallsFile(dirname(own.path), assessment.walls);
}
