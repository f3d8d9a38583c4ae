import type * as z from "zod";
import { helperSpec, type Mount, readOnly, roleCommand, writable } from "../../box/container-spec.ts";
import { LABELS, makeLabels, PROGRAMS_VOLUME } from "../../box/names.ts";
import { GATE_ID, PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import type { Cluster } from "../../kubernetes/cluster.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import type { Installed } from "../../policy/installed.ts";
import type { Address } from "../../providers/services/service.ts";
import { storeLogin } from "../change-logins.ts";
import { type LoginRequest, type LoginRoute, loginReplySchema, modelLoginSchema } from "../protocol.ts";
import { changeClusterLogins, readClusterLogins } from "./cluster-logins.ts";

/** Where a login runs and is kept. An `Installed` is one. */
export type LoginPlace = LoginRoute &
  Pick<Installed, "image" | "programs" | "gateNetwork" | "credentialsVolume"> & {
    /** The login is kept in this namespace's Secret, and the engine only checks it. */
    cluster?: Cluster;
  };

/** Hands a request to a gate that lives just for it. A token goes by standard input, which the engine does not keep. */
export async function runLoginJob<T>(
  engine: Engine,
  place: LoginPlace,
  request: LoginRequest,
  resultSchema: z.ZodType<T>,
): Promise<T> {
  const { cluster, credentialsVolume } = place;
  if (!cluster || !("token" in request)) {
    await engine.volumes.create(credentialsVolume, makeLabels("credentials"));
    return resultSchema.parse(await askGate(engine, place, request, [writable(credentialsVolume, PATHS.credentials)]));
  }
  const stored = await readClusterLogins(cluster);
  const checkOnly = { proxyLogin: request.action === "login-proxy" ? undefined : stored.proxyLogin() };
  const checked = resultSchema.parse(await askGate(engine, place, { ...request, checkOnly }, []));
  await changeClusterLogins(cluster, (store) => storeLogin(store, request, checked));
  return checked;
}

async function askGate(
  engine: Engine,
  place: LoginPlace,
  request: LoginRequest & { checkOnly?: object },
  mounts: Mount[],
) {
  const spec = helperSpec({
    role: "gate-login",
    image: place.image,
    command: roleCommand(place.programs.walledbox, "gate-login"),
    mounts: [readOnly(PROGRAMS_VOLUME, PATHS.programs), ...mounts],
    network: place.gateNetwork,
    user: `${GATE_ID}:${GATE_ID}`,
  });
  const { exitCode, stdout, stderr } = await engine.runJob(spec, { input: JSON.stringify(request) });
  const reply = loginReplySchema.safeParse(tryParseJson(stdout)).data;
  if (!reply) {
    throw new Failure(`The container that stores logins exited without an answer (exit ${exitCode}).`, {
      output: "token" in request && request.token ? stderr.replaceAll(request.token, "…") : stderr,
      next: "Try again.",
    });
  }
  if ("failure" in reply) throw new Failure(reply.failure.cause, { next: reply.failure.next });
  return reply.result;
}

/** An engine that never had a login need not build an image to say so. */
export const hasHadLogin = async (engine: Engine) =>
  (await engine.volumes.list(`${LABELS.role}=credentials`)).length > 0;

export const isSubscriptionToken = (token: string) => token.startsWith("sk-ant-oat");

const routeOf = ({ walls, extraCa, ownerNetworks }: LoginPlace) => ({ walls, extraCa, ownerNetworks });

/** Checks an API key or a subscription's token against the model that the walls name, then stores it. */
export function storeModelLogin(engine: Engine, place: LoginPlace, token: string, workspace?: string) {
  const kind = isSubscriptionToken(token) ? "subscription" : "api-key";
  const route = routeOf(place);
  return runLoginJob(engine, place, { action: "login-model", route, kind, token, workspace }, modelLoginSchema);
}

/** Checks a key against the address of a provider other than Anthropic, then stores the two together. */
export function storeProviderLogin(
  engine: Engine,
  place: LoginPlace,
  login: Address & { provider: string; token: string },
) {
  return runLoginJob(engine, place, { action: "login-provider", route: routeOf(place), ...login }, modelLoginSchema);
}
