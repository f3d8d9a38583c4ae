import { isSameProject } from "../box/project.ts";
import { readOriginal } from "../checkout/copy.ts";
import { Failure } from "../lib/failure.ts";
import { shellWord } from "../lib/plain-text.ts";
import type { Branch } from "./protocol.ts";
import { openTransfer, type Sending, sendCommits } from "./send.ts";

type Request = {
  checkout: string;
  branches: Branch[];
  /** The box, unless the owner has named the checkout and so vouches that the two belong together. */
  mustMatch?: { name: string; source: string };
};

/** Puts the objects of the branches in the box, and resolves to the number of commits that it lacked. */
export async function sendBranches(sending: Sending, { checkout, branches, mustMatch }: Request): Promise<number> {
  const transfer = await openTransfer(sending, await readOriginal(checkout));
  const { commits } = transfer.survey;
  const isEmptyOrRelated = commits.length === 0 || (await transfer.borrowing.findObjects(commits)).length > 0;
  if (mustMatch && !isEmptyOrRelated && !(await isSameProject(checkout, mustMatch))) {
    const held = mustMatch.source || "a repository of its own";
    throw new Failure(`${checkout} shares no history with the box "${mustMatch.name}", which holds ${held}.`, {
      next: `Nothing was sent. Run this in that project's checkout, or add \`--from ${shellWord(checkout)}\` to send it anyway.`,
    });
  }
  return sendCommits(sending, transfer, [...new Set(branches.map(({ commit }) => commit))]);
}
