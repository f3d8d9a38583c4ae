import type * as z from "zod";
import { helperSpec, readOnly, roleCommand, writable } from "../../box/container-spec.ts";
import { makeLabels, PROGRAMS_VOLUME } from "../../box/names.ts";
import { GATE_ID, PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import type { Installed } from "../../policy/installed.ts";
import { type LoginRequest, type LoginRoute, loginReplySchema, modelLoginSchema } from "../protocol.ts";

/** Where a login runs and is kept. An `Installed` is one. */
export type LoginPlace = LoginRoute & Pick<Installed, "image" | "programs" | "gateNetwork" | "credentialsVolume">;

/** Hands a request to a gate that lives just for it. A token goes by standard input, which the engine does not keep. */
export async function runLoginJob<T>(
  engine: Engine,
  place: LoginPlace,
  request: LoginRequest,
  resultSchema: z.ZodType<T>,
): Promise<T> {
  await engine.volumes.create(place.credentialsVolume, makeLabels("credentials"));
  const spec = helperSpec({
    role: "gate-login",
    image: place.image,
    command: roleCommand(place.programs.walledbox, "gate-login"),
    mounts: [readOnly(PROGRAMS_VOLUME, PATHS.programs), writable(place.credentialsVolume, PATHS.credentials)],
    network: place.gateNetwork,
    user: `${GATE_ID}:${GATE_ID}`,
  });
  const { exitCode, stdout, stderr } = await engine.runJob(spec, { input: JSON.stringify(request) });
  const reply = loginReplySchema.safeParse(tryParseJson(stdout)).data;
  if (!reply) {
    throw new Failure(`The container that stores logins exited without an answer (exit ${exitCode}).`, {
      output: "token" in request ? stderr.replaceAll(request.token, "…") : stderr,
      next: "Try again.",
    });
  }
  if ("failure" in reply) throw new Failure(reply.failure.cause, { next: reply.failure.next });
  return resultSchema.parse(reply.result);
}

/** Checks an API key or a subscription's token against the model that the walls name, then stores it. */
export function storeModelLogin(engine: Engine, place: LoginPlace, token: string, workspace?: string) {
  const kind = token.startsWith("sk-ant-oat") ? "subscription" : "api-key";
  const route = { walls: place.walls, extraCa: place.extraCa, ownerNetworks: place.ownerNetworks };
  return runLoginJob(engine, place, { action: "login-model", route, kind, token, workspace }, modelLoginSchema);
}
