import { isObject } from "../../../lib/is-object.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import { holdJsonBody } from "../../gate/json-body.ts";
import { type Operation, parseOperation, printOperation } from "../graphql-operation.ts";
import { judgeQuery } from "../graphql-reads.ts";
import { judgeMutation, OPENED_ALIAS } from "../graphql-writes.ts";
import { notListed } from "../refusal.ts";
import { changesExisting, judgeChange, judgeLabels } from "../steering-rules.ts";
import { mayDeleteRef, ownNodes } from "./lookups.ts";
import { refuse } from "./refusal.ts";
import type { RepositoryCall } from "./repository-call.ts";

const fieldOf = (value: unknown, name: string) => (isObject(value) ? value[name] : undefined);

async function serveQuery(call: RepositoryCall, operation: Operation): Promise<void> {
  const verdict = judgeQuery(operation, call.policy.repository);
  if ("rule" in verdict) return refuse(call.exchange, verdict);
  if (await ownNodes(call, verdict.nodeIds)) await call.upstream.relay("/graphql", printOperation(operation));
}

async function serveMutation(call: RepositoryCall, operation: Operation): Promise<void> {
  const { exchange, upstream } = call;
  const verdict = judgeMutation(operation, call.policy);
  if ("rule" in verdict) return refuse(exchange, verdict);
  const { mutations } = verdict;
  const nodeIds = mutations.flatMap((mutation) => [...mutation.nodeIds, ...mutation.labelIds]);
  const nodes = await ownNodes(call, nodeIds);
  if (!nodes) return;
  for (const { write, input, nodeIds, labelIds } of mutations) {
    const texts = changesExisting(write) ? nodeIds.map((id) => nodes.get(id)?.body ?? "") : [];
    const refusal =
      judgeLabels(labelIds.map((id) => nodes.get(id)?.name)) ??
      texts.map((text) => judgeChange(write, input, text, call.policy)).find(Boolean);
    if (refusal) return refuse(exchange, refusal);
  }
  const refOf = (id: unknown) => `${nodes.get(id)?.prefix}${nodes.get(id)?.name}`;
  for (const id of mutations.flatMap(({ write, nodeIds }) => (write.type === "branch" ? nodeIds : []))) {
    if (!refOf(id).startsWith("refs/heads/")) return refuse(exchange, notListed("deleting what is not a branch"));
    if (!(await mayDeleteRef(call, refOf(id)))) return;
  }

  const held = await upstream.submit("/graphql", printOperation(verdict.operation));
  const reply = held && tryParseJson(held.body.toString());
  for (const { key, write, title, nodeIds } of mutations) {
    const result = fieldOf(fieldOf(reply, "data"), key);
    const opened = fieldOf(fieldOf(result, OPENED_ALIAS), "url");
    // gh fails on a field that it did not ask for.
    if (isObject(result)) delete result[OPENED_ALIAS];
    call.record({
      ...write,
      outcome: !held ? "unknown" : isObject(result) ? "done" : "failed",
      title: write.type === "branch" ? refOf(nodeIds[0]) : title,
      url: typeof opened === "string" ? opened : nodes.get(nodeIds[0])?.url,
    });
  }
  if (held) upstream.handOn(reply === undefined ? held : { ...held, body: Buffer.from(JSON.stringify(reply)) });
}

export async function serveGraphql(call: RepositoryCall): Promise<void> {
  const body = await holdJsonBody(call, refuse);
  if (!body) return;
  const operation = parseOperation(body);
  if ("rule" in operation) return refuse(call.exchange, operation);
  const kind: string = operation.definition.operation;
  if (kind === "query") return serveQuery(call, operation);
  if (kind === "mutation") return serveMutation(call, operation);
  refuse(call.exchange, notListed(`a ${kind}`));
}
