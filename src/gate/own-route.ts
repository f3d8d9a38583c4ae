import { GATE_HOST } from "../box/paths.ts";
import type { AgentMail } from "../inbox/gate/mail-server.ts";
import type { WhyAnswer } from "../network/why-answer.ts";
import { parseTarget, why } from "../policy/why.ts";
import type { Context } from "./context.ts";
import { answerJson } from "./http/answer-json.ts";
import type { Route } from "./route.ts";

/** Answers `/why?target=…`. The lookup that it may make leaves the machine, so it is logged first. */
export function answerWhy(target: string, gate: Context): Promise<WhyAnswer> {
  const typed = new URLSearchParams(target.slice("/why?".length)).get("target") ?? "";
  return why(parseTarget(typed), gate.policy(), async (name, isOwners) => {
    const isLogged = gate.log.record({ kind: "dns", verdict: "allowed", rule: "why", host: name, query: "A" });
    return isLogged ? gate.lookUp(name, isOwners) : "lookup-failed";
  });
}

/** What the gate says for itself to the box. `/` is the end-to-end sign of life. */
export function ownRoute(gate: Context, mail: AgentMail): Route {
  return {
    serves: (host) => host === GATE_HOST,
    async serve({ request, target, response }) {
      if (target === "/") answerJson(response, 200, { format: 1, gate: "up" });
      else if (target.startsWith("/why?")) answerJson(response, 200, await answerWhy(target, gate));
      else if (target.startsWith("/agent/")) await mail.fromBox(request, response, target);
      else answerJson(response, 404, { error: "The gate has no such page." });
    },
  };
}
