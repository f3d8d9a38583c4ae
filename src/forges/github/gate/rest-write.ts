import * as z from "zod";
import { isObject } from "../../../lib/is-object.ts";
import { tryParseJson } from "../../../lib/lines.ts";
import { shortened } from "../../../lib/plain-text.ts";
import { holdJsonBody } from "../../gate/json-body.ts";
import { judgeRefName } from "../../ref-rules.ts";
import { malformed } from "../../refusal.ts";
import type { RestVerdict } from "../rest-rules.ts";
import { changesExisting, judgeChange, judgeLabels, restLabels } from "../steering-rules.ts";
import { judgeWrite, readTitle } from "../write.ts";
import { mayDeleteRef, textAt } from "./lookups.ts";
import { refuse } from "./refusal.ts";
import type { RepositoryCall } from "./repository-call.ts";

const writtenSchema = z.object({ html_url: z.string() });

export async function serveRestWrite(call: RepositoryCall, verdict: Extract<RestVerdict, { as: "write" }>) {
  const { exchange, upstream, policy } = call;
  const { target, write, deletedRef } = verdict;
  const body = await holdJsonBody(call, refuse);
  if (!body) return;
  const given = body.length === 0 ? {} : tryParseJson(body.toString());
  // GitHub also takes labels as a bare list.
  const fields = write.type === "label" && Array.isArray(given) ? { labels: given } : given;
  if (!isObject(fields)) return refuse(exchange, malformed("the body must be a JSON object"));
  const judged = judgeWrite(write, fields, policy);
  if ("rule" in judged) return refuse(exchange, judged);
  if (write.type === "branch" && write.action === "merge") {
    const base = typeof fields.base === "string" ? fields.base : "";
    const refusal = judgeRefName(`refs/heads/${base}`) ?? judgeRefName(`refs/${base}`);
    if (refusal) return refuse(exchange, refusal);
  }
  const labelRefusal = judgeLabels(restLabels(write, target, fields));
  if (labelRefusal) return refuse(exchange, labelRefusal);
  if (changesExisting(write)) {
    const text = await textAt(call, target);
    if (text === undefined) return;
    const refusal = judgeChange(write, fields, text, policy);
    if (refusal) return refuse(exchange, refusal);
  }
  if (deletedRef && !(await mayDeleteRef(call, deletedRef))) return;

  const isEmpty = body.length === 0 && Object.keys(judged.fields).length === 0;
  const held = await upstream.submit(target, Buffer.from(isEmpty ? "" : JSON.stringify(judged.fields)));
  const url = held && writtenSchema.safeParse(tryParseJson(held.body.toString())).data?.html_url;
  call.record({
    ...write,
    outcome: !held ? "unknown" : (held.reply.statusCode ?? 500) < 300 ? "done" : "failed",
    title: deletedRef ? shortened(deletedRef, 200) : readTitle(fields),
    url: url ?? shortened(`https://${exchange.host}${target}`, 300),
  });
  if (held) upstream.handOn(held);
}
