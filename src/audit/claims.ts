import * as z from "zod";
import { fenced, inline, squeezed } from "../lib/markdown.ts";
import { shortHash } from "../lib/short-hash.ts";

const text = (most: number) => z.string().trim().min(1).max(most);

const evidenceSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("quote"),
    file: text(500).describe("From the top of the repository."),
    firstLine: z.int().min(1),
    lastLine: z.int().min(1),
    quote: text(2000).describe("Word for word, from those lines."),
  }),
  z.object({
    type: z.literal("command"),
    command: text(2000).describe("For bash, at the top of a fresh copy of the commit."),
    exitCode: z.int(),
    output: z.string().max(2000).describe("Text that the command prints."),
  }),
  z.object({
    type: z.literal("search"),
    pattern: text(500).describe("An extended regular expression that matches nothing, whatever the case."),
    over: z.enum(["contents", "names"]),
    paths: z.array(text(500)).max(20).describe("Files or folders to search. Empty for all."),
  }),
]);
export type Evidence = z.output<typeof evidenceSchema>;

export const claimsSchema = z
  .array(
    z.object({
      title: text(120),
      kind: z
        .enum(["defect", "missing", "risk"])
        .describe('"missing" says that something is not there, and needs a search.'),
      harm: text(2000).describe("What goes wrong, and for whom."),
      evidence: z.array(evidenceSchema).min(1).max(5),
    }),
  )
  .max(25);
export type RaisedClaim = z.output<typeof claimsSchema>[number];

/** `fault` says why its evidence failed the check by code. */
export type Claim = RaisedClaim & { id: string; stage: string; fault: string | null };

/** Two claims that share a key are the same claim: they have one title, or all the same evidence. */
export function duplicateKeys({ title, kind, evidence }: RaisedClaim): string[] {
  const gist = evidence.map((item) => {
    if (item.type === "quote") return `${item.file} ${squeezed(item.quote)}`;
    return item.type === "command" ? squeezed(item.command) : `${item.pattern} ${item.paths}`;
  });
  return [shortHash(squeezed(title).toLowerCase()), shortHash(kind, ...gist.sort())];
}

export function describeEvidence(item: Evidence): string {
  if (item.type === "quote")
    return `${inline(item.file)}, lines ${item.firstLine} to ${item.lastLine}:\n\n${fenced(item.quote)}`;
  if (item.type === "command")
    return `This command exits with ${item.exitCode}:\n\n${fenced(`$ ${item.command}\n${item.output}`)}`;
  return `Nothing in the ${item.over} of ${inline(item.paths.join(", ") || "any file")} matches:\n\n${fenced(item.pattern)}`;
}
