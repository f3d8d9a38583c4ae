import * as z from "zod";
import { type Claim, duplicateKeys } from "./claims.ts";

const rulingSchema = z.object({
  id: z.string(),
  fate: z.enum(["accepted", "refuted", "taste", "duplicate"]),
  duplicateOf: z.string().optional().describe('For a duplicate: the id of the other claim, or an issue such as "#12".'),
  reason: z.string().trim().min(1).max(1000),
});
export type Ruling = z.output<typeof rulingSchema>;

/** Rulings that leave out none of the claims whose evidence held. */
export function rulingsOn(claims: Claim[]) {
  return z.array(rulingSchema).superRefine((rulings, context) => {
    const left = claims.filter(({ id, fault }) => fault === null && !rulings.some((ruling) => ruling.id === id));
    if (left.length > 0)
      context.addIssue({ code: "custom", message: `There is no ruling on ${left.map(({ id }) => id).join(", ")}.` });
  });
}

export type Judged = Claim & {
  fate: Ruling["fate"] | "unreviewed";
  by: "evidence" | "code" | "critics" | "orchestrator";
  reason: string;
  critics: Ruling[];
};
type Decision = Pick<Judged, "fate" | "by" | "reason">;

function byModels(critics: Ruling[], final: Ruling | undefined, isOriginal: (id: string) => boolean): Decision {
  // A claim is not given up as the duplicate of one that is not there.
  const isValid = (ruling: Ruling) => ruling.fate !== "duplicate" || isOriginal(ruling.duplicateOf ?? "");
  const toDecision = ({ fate, duplicateOf, reason }: Ruling) => ({
    fate,
    reason: fate === "duplicate" ? `The same as ${duplicateOf}. ${reason}` : reason,
  });
  const [first] = critics;
  if (!first) return { fate: "unreviewed", by: "code", reason: "No critic answered." };
  const objections = critics.filter((ruling) => ruling.fate !== "accepted" && isValid(ruling));
  const isOverruled = final?.fate === "accepted" && objections.length === critics.length;
  if (final && isValid(final) && !isOverruled) return { ...toDecision(final), by: "orchestrator" };
  return { ...toDecision(objections[0] ?? { ...first, fate: "accepted" }), by: "critics" };
}

const isSameClaim = (one: Claim, other: Claim) => duplicateKeys(one).some((key) => duplicateKeys(other).includes(key));

/** `held` are the earlier claims whose evidence held. */
function byCode(claim: Claim, held: Claim[]): Decision | undefined {
  if (claim.fault !== null) return { fate: "refuted", by: "evidence", reason: `Its evidence fails: ${claim.fault}.` };
  const same = held.find((other) => isSameClaim(other, claim));
  return same && { fate: "duplicate", by: "code", reason: `The same as ${same.id}.` };
}

/** Failed evidence refutes a claim whatever any model says, and nothing is accepted that every critic turned down. */
export function decideClaims(claims: Claim[], byCritic: Ruling[][], final: Ruling[], issues: string[]): Judged[] {
  const judged: Judged[] = [];
  for (const claim of claims) {
    const critics = byCritic.flatMap((rulings) => rulings.find(({ id }) => id === claim.id) ?? []);
    const held = judged.filter(({ fault }) => fault === null);
    const later = claims.slice(judged.length + 1).filter((other) => other.fault === null && !isSameClaim(other, claim));
    const originals = [...held.filter(({ fate }) => fate !== "duplicate"), ...later];
    const isOriginal = (id: string) => issues.includes(id) || originals.some((other) => other.id === id);
    const finalRuling = final.find(({ id }) => id === claim.id);
    judged.push({ ...claim, ...(byCode(claim, held) ?? byModels(critics, finalRuling, isOriginal)), critics });
  }
  return judged;
}

export function countByStage(judged: Judged[]) {
  const count = (fate: Judged["fate"]) => judged.filter((claim) => claim.fate === fate).length;
  return {
    raised: judged.length,
    duplicates: count("duplicate"),
    refuted: count("refuted"),
    taste: count("taste"),
    unreviewed: count("unreviewed"),
    accepted: count("accepted"),
  };
}
