// Whether a box can reach its models and its git host.
import { boxOutput } from "../../box/cli/box-output.ts";
import { commandFor } from "../../box/cli/open-box.ts";
import { within } from "../../box/control/timeouts.ts";
import { MODEL_HOST } from "../../box/paths.ts";
import { serializeFailure } from "../../box/step-event.ts";
import type { Engine } from "../../engine/client.ts";
import { errorMessage } from "../../lib/failure.ts";
import { runLoginJob } from "../../login/cli/login-job.ts";
import { describeLogins } from "../../login/cli/status.ts";
import { recheckSchema } from "../../login/protocol.ts";
import { focusOnProvider, type LoginStatus, type ModelKind, providerStatus } from "../../login/status.ts";
import type { WhyAnswer } from "../../network/why-answer.ts";
import type { Installed } from "../../policy/installed.ts";
import { PLACEHOLDER } from "../../providers/placeholder.ts";
import { expandModelName } from "../../providers/prices/list.ts";
import { DEFAULT_PROVIDER, loginCommand } from "../../providers/provider.ts";
import { type Diagnosis, diagnosis } from "./examinations.ts";

const LOG_IN = "Run `walledbox login model`.";
const CURL_FOR_STATUS = ["curl", "-sS", "-m", "20", "-o", "/dev/null", "-w", "%{http_code}"];

export function dnsDiagnosis(host: string, { allowed, rule, reason, address = "", change }: WhyAnswer): Diagnosis {
  if (allowed || /allowlist|not-listed|denied/.test(rule))
    return { name: "dns", detail: allowed ? `${host} is ${address || "resolved by the proxy"}` : reason };
  const isFake = /^198\.1[89]\./.test(address);
  const fix = isFake
    ? 'A VPN client is answering DNS with fake addresses. Add "198.18.0.0/15" to network.treat_as_public in walls.toml, and run `walledbox apply`.'
    : change;
  return { name: "dns", detail: reason, fix };
}

export function loginDiagnoses(status: LoginStatus, nowMs: number, provider = DEFAULT_PROVIDER): Diagnosis[] {
  const { model, github, git, isNative } = focusOnProvider(status, provider);
  if (isNative) return [{ name: "logins", detail: "the box is trusted, so it keeps its own logins" }];
  const rows = new Map(describeLogins(status, nowMs, provider));
  const logIn = providerStatus(status, provider)
    ? `Run \`${loginCommand(provider)}\`.`
    : `Add "${provider}" to model.providers in walls.toml, and run \`walledbox apply\`.`;
  const isTokenWell =
    github?.token && !github.token.rejected && !(Date.parse(github.token.expiresAt ?? "") - nowMs < 7 * 86_400_000);
  const modelLogin = diagnosis("model login", model !== null && !model.rejected, rows.get("Model") ?? "", logIn);
  // A box may do without a login to its git host, so only a stored one is examined.
  if (git?.token)
    return [
      modelLogin,
      diagnosis("git login", !git.token.rejected, rows.get("Git host") ?? "", "Run `walledbox login git`."),
    ];
  if (!github) return [modelLogin];
  const fix = "Run `walledbox login github`.";
  return [modelLogin, diagnosis("GitHub login", Boolean(isTokenWell), rows.get("GitHub") ?? "", fix)];
}

/** From the box, through the door and the gate, to the model's count of tokens, which costs nothing. */
export async function probeModel(engine: Engine, box: string, model: string, kind: ModelKind): Promise<Diagnosis> {
  const login = kind === "api-key" ? `x-api-key: ${PLACEHOLDER}` : `authorization: Bearer ${PLACEHOLDER}`;
  const headers = [login, "anthropic-version: 2023-06-01", "content-type: application/json"];
  const body = JSON.stringify({ model: expandModelName(model), messages: [{ role: "user", content: "Hello" }] });
  const url = `http://${MODEL_HOST}/v1/messages/count_tokens`;
  const curl = [...CURL_FOR_STATUS, ...headers.flatMap((header) => ["-H", header]), "-d", body, url];
  const status = await within(30_000, boxOutput(engine, box, curl, { maxBytes: 4096 })).catch(
    (error) => serializeFailure(error).output ?? errorMessage(error),
  );
  const fix = status === "401" ? LOG_IN : `See ${commandFor(box, "net")} and ${commandFor(box, "logs")}.`;
  const detail = `the model's API answered a request from the box: ${status.trim()}`;
  return diagnosis("end to end", status === "200", detail, fix);
}

/** No request that the gate passes to these providers is sure to be free, so the check of `login` is repeated instead. */
export async function probeProviders(engine: Engine, installed: Installed, providers: string[]): Promise<Diagnosis[]> {
  const { walls, extraCa, ownerNetworks } = installed;
  const route = { walls, extraCa, ownerNetworks };
  const answers = await runLoginJob(engine, installed, { action: "recheck", route, providers }, recheckSchema);
  return answers.map(({ provider, url, problem }) => ({
    name: "provider",
    detail: `${provider}: ${problem?.cause ?? `${url} accepts its login`}`,
    fix: problem?.next,
  }));
}
