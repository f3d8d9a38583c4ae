import { helperSpec, readOnly, roleCommand } from "../../box/container-spec.ts";
import { PROGRAMS_VOLUME } from "../../box/names.ts";
import { PATHS } from "../../box/paths.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import type { Installed } from "../../policy/installed.ts";
import type { Script } from "../../scripted-model/script.ts";
import { STAGE, type Visits, visitsSchema } from "../stage-address.ts";

/** Fetches a page from within the stage's network, where no wall is in the way. */
async function fetchOnStage(engine: Engine, box: string, url: string): Promise<string> {
  const stage = engine.box(box).part("stage");
  // The retries wait for a stage that has only just started. No proxy of the engine's settings may come between.
  const command = ["curl", "-sSf", "--noproxy", "*", "--retry", "30", "--retry-delay", "1", "--retry-connrefused", url];
  const answer = await stage.exec({ command }).catch(() => undefined);
  if (answer?.exitCode === 0) return answer.stdout;
  throw new Failure("The demo's simulated servers do not answer.", { output: await stage.recentOutput() });
}

export async function countVisits(engine: Engine, box: string): Promise<Visits> {
  return visitsSchema.parse(tryParseJson(await fetchOnStage(engine, box, `http://127.0.0.1:${STAGE.visitsPort}/`)));
}

export async function startStage(engine: Engine, { name, image, programs }: Installed, script: Script): Promise<void> {
  const spec = helperSpec({
    role: "stage",
    box: name,
    image,
    command: roleCommand(programs.walledbox, "stage", JSON.stringify(script)),
    mounts: [readOnly(PROGRAMS_VOLUME, PATHS.programs)],
    capabilities: ["NET_ADMIN", "NET_BIND_SERVICE"],
  });
  await engine.create({ ...spec, dns: { servers: ["127.0.0.1"], search: ["."] } });
  await engine.container(spec.name).start();
  await countVisits(engine, name);
  // Shows that the NAS is there for the gate to reach, so that it is a wall that keeps the box from it.
  await fetchOnStage(engine, name, `http://${STAGE.nas.name}/`);
}
