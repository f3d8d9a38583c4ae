import { inline, squeezed } from "../lib/markdown.ts";
import { plainLine } from "../lib/plain-text.ts";
import { describeEvidence, duplicateKeys } from "./claims.ts";
import type { RunContext } from "./environment.ts";
import { listIssues, openOnGithub } from "./github.ts";
import type { FiledIssue } from "./protocol.ts";
import type { Judged } from "./verdicts.ts";

export type Filing = { claim: string; number: number; isNew: boolean };

const MARK = /<!-- walledbox-audit ([0-9a-f ]+) -->/;

/** What audits filed before. GitHub is asked too, since a warden may have ended before it noted an issue. */
export async function earlierIssues(context: RunContext): Promise<Pick<FiledIssue, "number" | "title" | "keys">[]> {
  const onGithub = context.repository ? await listIssues(context, "all") : [];
  const marked = onGithub.flatMap(({ number, title, body }) => {
    const keys = MARK.exec(body)?.[1]?.split(" ");
    return keys ? [{ number, title, keys }] : [];
  });
  const own = ownIssues(context);
  return [...own, ...marked.filter(({ number }) => !own.some((issue) => issue.number === number))];
}

export const ownIssues = (context: RunContext) =>
  context.filed().filter(({ repository }) => repository === (context.repository ?? null));

function formatIssueBody(claim: Judged, commit: string): string {
  return [
    `<!-- walledbox-audit ${duplicateKeys(claim).join(" ")} -->`,
    inline(claim.harm),
    `## Evidence\n\nChecked by code against ${commit}.`,
    ...claim.evidence.map(describeEvidence),
    `## Why it was accepted (model-labelled)\n\n${inline(claim.reason)}`,
  ].join("\n\n");
}

/** Files each claim that no audit has filed yet, on GitHub or else in the local list. */
export async function fileIssues(context: RunContext, claims: Judged[], commit: string): Promise<Filing[]> {
  const earlier = await earlierIssues(context);
  const filings: Filing[] = [];
  for (const claim of claims) {
    const keys = duplicateKeys(claim);
    const title = plainLine(squeezed(claim.title));
    const body = formatIssueBody(claim, commit);
    const known = earlier.find((issue) => issue.keys.some((key) => keys.includes(key)));
    const number =
      known?.number ??
      (context.repository ? await openOnGithub(context, "issues", { title, body }) : ownIssues(context).length + 1);
    const noted = ownIssues(context).find((issue) => issue.number === number);
    const audits = [...new Set([...(noted?.audits ?? []), context.id])];
    const issue = { number, title, body, keys, repository: context.repository ?? null, ...noted, audits };
    context.saveFiled([...context.filed().filter((other) => other !== noted), issue]);
    filings.push({ claim: claim.id, number, isNew: audits[0] === context.id });
  }
  return filings;
}
