import { plainLine } from "../../lib/plain-text.ts";
import { describeAmount, dollars } from "../../providers/totals.ts";
import type { LoginStatus } from "../status.ts";

type Row = [label: string, text: string];

const EXPIRY_WARNING_MS = 7 * 24 * 3600_000;

function describeModel(model: LoginStatus["model"]): string {
  if (!model) return "not logged in; run: walledbox login model";
  const kind = model.kind === "api-key" ? "API key" : "subscription";
  return model.rejected
    ? `${kind}, which was rejected; run: walledbox login model`
    : `logged in (${kind}); the gate holds it, so the box cannot read it`;
}

function describeSpend({ usd, capUsd }: NonNullable<LoginStatus["spend"]>, isSubscription: boolean): string {
  const spent = describeAmount(usd, isSubscription);
  if (capUsd === null) return `${spent} today (UTC), with no daily cap`;
  const reached = usd >= capUsd ? "; the cap is reached, so model requests are refused until 00:00 UTC" : "";
  return `${spent} of ${dollars(capUsd)} today (UTC)${reached}`;
}

function describeGithub({ repository, delivery, token }: NonNullable<LoginStatus["github"]>, nowMs: number): string {
  const login = "run: walledbox login github";
  if (!token) return `${repository}, not logged in; to push, ${login}`;
  const leftMs = token.expiresAt ? Date.parse(token.expiresAt) - nowMs : Infinity;
  const date = token.expiresAt?.slice(0, 10);
  if (leftMs <= 0) return `${repository}, token expired on ${date}; ${login}`;
  if (token.rejected) return `${repository}, token rejected; ${login}`;
  const expiry = date ? `token expires on ${date}` : "token never expires";
  return `${repository}, ${delivery === "direct" ? "may push to any branch" : "changes go through pull requests"}, ${expiry}${leftMs < EXPIRY_WARNING_MS ? `; ${login}` : ""}`;
}

/** The rows that `status` prints about logins and spending. */
export function describeLogins(status: LoginStatus, nowMs = Date.now()): Row[] {
  if (status.isNative) return [["Logins", "kept inside the box, because it is trusted; spending is not tracked"]];
  const rows: Row[] = [["Model", describeModel(status.model)]];
  if (status.spend) rows.push(["Spend", describeSpend(status.spend, status.model?.kind === "subscription")]);
  if (status.github) rows.push(["GitHub", describeGithub(status.github, nowMs)]);
  for (const problem of status.problems ?? []) rows.push(["Problem", problem]);
  return rows.map(([label, text]) => [label, plainLine(text)]);
}
