import { commandFor } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { readWardenRecord } from "../../journal/cli/read-journal.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import type { Walls } from "../../policy/schema.ts";
import { LOOP } from "../../sessions/protocol.ts";
import { ANSWER_PROPOSAL, PROPOSALS_FILE, type Proposal, proposalsRecord } from "../proposal.ts";
import { assessProposal } from "../review.ts";

export async function readProposals(engine: Engine, box: Box): Promise<Proposal[]> {
  return (await readWardenRecord(engine, box.name, proposalsRecord, PROPOSALS_FILE))?.proposals ?? [];
}

/** Those that still wait for the owner, with what each would change. */
export function openProposals(proposals: Proposal[], walls: Walls) {
  return proposals.flatMap((proposal) => {
    const assessment = assessProposal(proposal, walls);
    return assessment.state === "open" ? [{ ...proposal, changes: assessment.changes }] : [];
  });
}

export async function readProposal(engine: Engine, box: Box, id: string): Promise<Proposal> {
  const proposal = (await readProposals(engine, box)).find((each) => String(each.id) === id);
  if (proposal) return proposal;
  throw new Failure(`There is no proposal "${id}".`, { next: `See ${commandFor(box.name, "proposals")}.` });
}

/** Records the owner's answer, and passes it on to the agent. */
export async function answerProposal(engine: Engine, box: Box, proposal: Proposal, answer: "installed" | "declined") {
  await callWarden(engine, box.name, ANSWER_PROPOSAL, { id: proposal.id, answer });
  const text = `I have ${answer} your proposal to change the walls (${quotedLine(proposal.reason, 200)}).`;
  await callWarden(engine, box.name, LOOP, { type: "tell", text });
}
