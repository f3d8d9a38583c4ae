import { existsSync } from "node:fs";
import { openStateFile, setAsidePath } from "../../lib/state-file.ts";
import type { Warden } from "../../warden/context.ts";
import { ANSWER_PROPOSAL, PROPOSALS_FILE, type Proposal, proposalsRecord } from "../proposal.ts";
import { assessProposal } from "../review.ts";

const MAX_KEPT = 20;
const CAUSE = "proposal";

/** Keeps the box's proposals for the owner. The warden never acts on one. */
export async function startProposals({ installed, alerts, mailReaders, serve }: Warden): Promise<void> {
  const stored = openStateFile(proposalsRecord, PROPOSALS_FILE, { proposals: [] }, alerts.reportDamage);
  let { proposals } = stored.get();
  // A number that the owner may have read before the list was lost must not come to mean another proposal.
  const lastId = () =>
    proposals.at(-1)?.id ?? (existsSync(setAsidePath(PROPOSALS_FILE)) ? Math.floor(Date.now() / 1000) : 0);

  async function alertIfOpen(): Promise<void> {
    const { walls } = await installed();
    if (!proposals.some((proposal) => assessProposal(proposal, walls).state === "open")) return alerts.clear(CAUSE);
    const text = "The agent proposes a change to its walls.";
    alerts.raise({ cause: CAUSE, text, next: "See `walledbox proposals`." });
  }

  function save(next: Proposal[]): Promise<void> {
    stored.commit({ proposals: next });
    proposals = next;
    return alertIfOpen();
  }

  await alertIfOpen();
  mailReaders.push(async ({ id, timeMs, letter: message }) => {
    if (message.type !== "propose" || proposals.some((proposal) => proposal.mail === id)) return;
    const { walls, against, text: reason } = message;
    // Each session starts afresh, and may well propose what the one before did.
    if (proposals.some((kept) => !kept.answer && kept.walls === walls && kept.against === against)) return;
    const time = new Date(timeMs).toISOString();
    const proposal = { id: lastId() + 1, time, reason, walls, against, mail: id };
    await save([...proposals, proposal].slice(-MAX_KEPT));
  });
  serve(ANSWER_PROPOSAL, ({ id, answer }) =>
    save(proposals.map((proposal) => (proposal.id === id ? { ...proposal, answer } : proposal))),
  );
}
