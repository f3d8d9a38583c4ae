import { plainLine } from "../../lib/plain-text.ts";
import { dollars } from "../../providers/dollars.ts";
import { DEFAULT_PROVIDER, loginCommand } from "../../providers/provider.ts";
import { describeAmount } from "../../providers/totals.ts";
import { focusOnProvider, type LoginStatus } from "../status.ts";

type Row = [label: string, text: string];

const EXPIRY_WARNING_MS = 7 * 24 * 3600_000;

function describeModel(model: LoginStatus["model"], provider: string): string {
  if (!model) return `not logged in; run: ${loginCommand(provider)}`;
  const kind = model.kind === "api-key" ? "API key" : "subscription";
  return model.rejected
    ? `${kind}, which was rejected; run: ${loginCommand(provider)}`
    : `logged in (${kind}); the gate holds it, so the box cannot read it`;
}

function describeProvider(status: LoginStatus, provider: string): string {
  if (provider === DEFAULT_PROVIDER) return describeModel(status.model, provider);
  const listed = status.providers?.find(({ name }) => name === provider);
  if (!listed) return `${provider}: not allowed; add it to model.providers in walls.toml`;
  if (listed.isKeyless && !listed.login?.rejected) return `${provider}: needs no key`;
  return `${provider}: ${describeModel(listed.login, provider)}`;
}

/** The other providers that the box may use, each with its own cap where that differs. */
function describeOthers(status: LoginStatus, provider: string): Row[] {
  const { capUsd } = focusOnProvider(status, provider).spend ?? {};
  const others = (status.providers ?? []).filter(({ name }) => name !== provider);
  return others.map(({ name, spend }) => {
    const cap = spend && spend.capUsd !== capUsd ? `; ${describeSpend(spend, false)}` : "";
    return ["Provider", `${describeProvider(status, name)}${cap}`];
  });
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

function describeGit({ repository, delivery, token }: NonNullable<LoginStatus["git"]>): string {
  const login = "run: walledbox login git";
  if (!token) return `${repository}, not logged in; to push, ${login}`;
  if (token.rejected) return `${repository}, token rejected; ${login}`;
  return `${repository}, logged in, may push to any branch${delivery === "direct" ? "" : " but the default one"}`;
}

/** The rows that `status` prints about logins and spending. `provider` is that of the box's own agent. */
export function describeLogins(status: LoginStatus, nowMs = Date.now(), provider = DEFAULT_PROVIDER): Row[] {
  if (status.isNative) return [["Logins", "kept inside the box, because it is trusted; spending is not tracked"]];
  const { spend, model } = focusOnProvider(status, provider);
  const rows: Row[] = [["Model", describeProvider(status, provider)], ...describeOthers(status, provider)];
  if (spend) rows.push(["Spend", describeSpend(spend, model?.kind === "subscription")]);
  if (status.github) rows.push(["GitHub", describeGithub(status.github, nowMs)]);
  if (status.git) rows.push(["Git host", describeGit(status.git)]);
  for (const problem of status.problems ?? []) rows.push(["Problem", problem]);
  return rows.map(([label, text]) => [label, plainLine(text)]);
}
