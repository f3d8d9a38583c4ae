import { commandFor } from "../../box/cli/open-box.ts";
import { callWarden } from "../../box/control/warden-client.ts";
import type { Box } from "../../engine/boxes.ts";
import type { Engine } from "../../engine/client.ts";
import { JOURNAL, readWardenRecord } from "../../journal/cli/read-journal.ts";
import { Failure } from "../../lib/failure.ts";
import { quotedLine } from "../../lib/plain-text.ts";
import { LOOP } from "../../sessions/protocol.ts";
import { ANSWER_PROPOSAL, type Proposal, proposalsRecord } from "../proposal.ts";

export async function readProposals(engine: Engine, box: Box): Promise<Proposal[]> {
  return (await readWardenRecord(engine, box.name, proposalsRecord, JOURNAL.proposals))?.proposals ?? [];
}

export async function readProposal(engine: Engine, box: Box, id: string): Promise<Proposal> {
  const proposal = (await readProposals(engine, box)).find((each) => String(each.id) === id);
  if (proposal) return proposal;
  throw new Failure(`There is no proposal "${id}".`, { next: `See ${commandFor(box.name, "proposals")}.` });
}

/** Records the owner's answer, and passes it on to the agent. */
export async function answerProposal(
  engine: Engine,
  box: Box,
  { id, reason }: Proposal,
  answer: "installed" | "declined",
) {
  await callWarden(engine, box.name, ANSWER_PROPOSAL, { id, answer });
  const text = `I have ${answer} your proposal to change the walls (${quotedLine(reason, 200)}).`;
  await callWarden(engine, box.name, LOOP, { type: "tell", text });
}
