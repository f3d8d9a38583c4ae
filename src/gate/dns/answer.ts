import { GATE_ADDRESS } from "../../box/paths.ts";
import { isLocalhost, parseHost } from "../../policy/host.ts";
import type { Decision } from "../../policy/judge.ts";
import { allow, refuse } from "../../policy/rules.ts";
import { isGateName } from "../../policy/why.ts";
import type { Context } from "../context.ts";
import { encodeReply, isQuery, parseQuestion, RCODE } from "./message.ts";

type Outcome = { decision: Decision; rcode: number; answers?: string[] };

async function resolveQuery(name: string | undefined, gate: Context): Promise<Outcome> {
  if (!name) return { decision: { ...refuse("bad-host"), addresses: [] }, rcode: RCODE.noSuchName };
  if (isGateName(name) || isLocalhost(name)) {
    const answers = [isGateName(name) ? GATE_ADDRESS : "127.0.0.1"];
    return { decision: { ...allow("gate"), addresses: answers }, rcode: RCODE.ok, answers };
  }
  const decision = await gate.decide({ kind: "name", text: name }, "any");
  if (decision.rule === "no-such-name" || decision.rule === "local-name") return { decision, rcode: RCODE.noSuchName };
  if (decision.rule === "lookup-failed" || decision.rule === "too-many-lookups")
    return { decision, rcode: RCODE.serverFailure };

  // A refused name gets a stand-in: "no such host" would explain nothing.
  const isExcepted = gate.policy().exceptions.some(({ host }) => host.text === name);
  const real =
    decision.verdict === "allowed" && !isExcepted ? decision.addresses.filter((one) => !one.includes(":")) : [];
  return { decision, rcode: RCODE.ok, answers: real.length > 0 ? real : [gate.standIns.addressOf(name)] };
}

/** The reply to one DNS message from the box, if it gets one. */
export async function answerDns(query: Buffer, gate: Context): Promise<Buffer | undefined> {
  const question = parseQuestion(query);
  if (!question) {
    gate.log.record({ kind: "dns", ...refuse("not-dns"), bytesOut: query.length });
    return isQuery(query) ? encodeReply(query, undefined, RCODE.malformed) : undefined;
  }
  const startMs = performance.now();
  const host = parseHost(question.name);
  const { decision, rcode, answers } = await resolveQuery(host?.kind === "name" ? host.text : undefined, gate);
  const reply = encodeReply(query, question, rcode, question.type === "A" ? answers : []);
  const isLogged = gate.log.record({
    kind: "dns",
    verdict: decision.verdict,
    rule: decision.rule,
    host: host?.text,
    address: decision.addresses[0],
    query: question.type,
    bytesOut: query.length,
    bytesIn: reply.length,
    durationMs: Math.round(performance.now() - startMs),
  });
  return isLogged ? reply : encodeReply(query, question, RCODE.serverFailure);
}
