import { existsSync } from "node:fs";
import { PATHS } from "../../box/paths.ts";
import type { Mail } from "../../inbox/mail.ts";
import { journalFiles } from "../../journal/files.ts";
import { openStateFile, setAsidePath } from "../../lib/state-file.ts";
import type { Warden } from "../../warden/context.ts";
import { type Proposal, type ProposalsRequest, proposalsRecord } from "../proposal.ts";
import { standingOf } from "../review.ts";

const MAX_KEPT = 20;
const CAUSE = "proposal";

export type Proposals = {
  /** Stores the proposals among the box's mail. Mail that comes twice is stored once. */
  file(mail: Mail[]): Promise<void>;
  handle(request: ProposalsRequest): Promise<void>;
};

/** Keeps the box's proposals for the owner. The warden never acts on one. */
export async function openProposals({ installed, alerts }: Warden): Promise<Proposals> {
  const path = journalFiles(PATHS.journal).proposals;
  const stored = openStateFile(proposalsRecord, path, { proposals: [] }, alerts.reportDamage);
  let { proposals } = stored.get();
  // A number that the owner may have read before the list was lost must not come to mean another proposal.
  const lastId = () => proposals.at(-1)?.id ?? (existsSync(setAsidePath(path)) ? Math.floor(Date.now() / 1000) : 0);

  async function alertIfOpen(): Promise<void> {
    const { walls } = await installed();
    if (!proposals.some((proposal) => standingOf(proposal, walls).state === "open")) return alerts.clear(CAUSE);
    alerts.raise({
      cause: CAUSE,
      text: "The agent proposes a change of its walls.",
      next: "See `walledbox proposals`.",
    });
  }

  function save(next: Proposal[]): Promise<void> {
    stored.commit({ proposals: next });
    proposals = next;
    return alertIfOpen();
  }

  await alertIfOpen();
  return {
    async file(mail) {
      for (const { id, timeMs, letter } of mail) {
        if (letter.type !== "propose" || proposals.some((proposal) => proposal.mail === id)) continue;
        const { walls, against, text: reason } = letter;
        // Each session starts afresh, and may well propose what the one before did.
        if (proposals.some((kept) => !kept.answer && kept.walls === walls && kept.against === against)) continue;
        const time = new Date(timeMs).toISOString();
        const proposal = { id: lastId() + 1, time, reason, walls, against, mail: id };
        await save([...proposals, proposal].slice(-MAX_KEPT));
      }
    },
    handle: ({ id, answer }) =>
      save(proposals.map((proposal) => (proposal.id === id ? { ...proposal, answer } : proposal))),
  };
}
