import type { Context } from "../../gate/context.ts";
import type { GatePart } from "../../gate/serve.ts";
import { implement } from "../../lib/rpc.ts";
import { refuse } from "../../policy/rules.ts";
import { parseTarget, why } from "../../policy/why.ts";
import { LOG_ATTEMPTS } from "../blocked-attempts.ts";
import { WHY } from "../why-answer.ts";

export function networkMethods(gate: Context): GatePart {
  // The lookup leaves the machine, so it is logged first.
  const answerWhy = implement(WHY, ({ target }) =>
    why(parseTarget(target), gate.policy(), async (name, isOwners) => {
      const isLogged = gate.log.record({ kind: "dns", verdict: "allowed", rule: "why", host: name, query: "A" });
      return isLogged ? gate.lookUp(name, isOwners) : "lookup-failed";
    }),
  );
  const logAttempts = implement(LOG_ATTEMPTS, (attempts) => {
    const written = attempts.map((attempt) => {
      const host = gate.standIns.nameOf(attempt.address ?? "");
      return gate.log.record({ kind: "attempt", ...refuse("port"), host, ...attempt });
    });
    if (written.includes(false)) throw new Error("The gate cannot write its log.");
  });
  return { forBox: [answerWhy], forWarden: [answerWhy, logAttempts] };
}
