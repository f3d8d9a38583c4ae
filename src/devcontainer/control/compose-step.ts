import { failIfEngineStops } from "../../box/control/engine-stopped.ts";
import { BOX_ENVIRONMENT, inProjectEnvironment } from "../../box/environment.ts";
import { PATHS } from "../../box/paths.ts";
import { type Step, type StepContext, StepWarning } from "../../box/step-graph.ts";
import type { Project } from "../../config/project-settings.ts";
import { hasContainers } from "../../containers/settings.ts";
import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { shellWord, someNames } from "../../lib/plain-text.ts";
import type { Installed } from "../../policy/installed.ts";
import { isTrusted } from "../../policy/profile.ts";
import {
  COMPOSE_PROJECT,
  composeSchema,
  listAwaited,
  listHostNames,
  publishPorts,
  selectServices,
} from "../services.ts";
import script from "./compose.sh?raw";

/** It is on a volume, as the box's services are, so both outlast a rebuild. */
const FOLDER = "/var/lib/walledbox/compose";
const ARGUMENTS = [FOLDER, COMPOSE_PROJECT];
const LACKS_ENV_FILE = /env file .* not found/;

export const usesCompose = (project: Project | undefined) => Boolean(project?.compose_files?.length);

/** Runs the project's Compose services in the sidecar, from the box's own files. The box is usable without them. */
export function composeStep(engine: Engine, { name, project, walls }: Installed, needs: string[]): Step {
  const advise = (fix: string, command: string) =>
    `The box is usable. ${fix} \`walledbox ${command} --box ${shellWord(name)}\`.`;

  async function inBox(context: StepContext, command: string[], input?: string): Promise<string> {
    const spec = { command: inProjectEnvironment(command), env: BOX_ENVIRONMENT, cwd: PATHS.workspace };
    const { exitCode, stdout, stderr } = await engine.box(name).exec(spec, { ...context, input });
    if (exitCode !== 0)
      throw new Failure("The Compose services could not be started.", { output: stderr.slice(-2000) });
    return stdout;
  }
  const call = (context: StepContext, args: string[], input?: string) =>
    inBox(context, ["sh", "-c", script, "compose", ...ARGUMENTS, ...args], input);

  async function start(context: StepContext) {
    // Its output has the values of the env files.
    const quietly = { ...context, onOutput() {} };
    const files = (project.compose_files ?? []).map((path) => `--file=./${path}`);
    const described = composeSchema.safeParse(tryParseJson(await call(quietly, ["describe", ...files]))).data;
    if (!described) throw new Failure("Compose's description of the services could not be read.");
    const own = new Map(Object.entries(described.services)).get(project.compose_service ?? "");
    const selected = selectServices(described, { own: project.compose_service, run: project.run_services });
    const services = Object.entries(selected.services);
    if (services.length === 0) return stop(context);

    await call(context, ["save", "draft.json"], JSON.stringify(selected));
    const exposed = new Map<string, string[]>();
    for (const [service, { image = "", build }] of services)
      exposed.set(service, (await call(context, ["list_ports", service, image, build ? "build" : "pull"])).split("\n"));
    const { compose, clashes } = publishPorts(selected, exposed, own);
    await call(context, ["save", "compose.json"], JSON.stringify(compose));
    await call(context, ["save", "names"], `${listHostNames(compose, own).join("\n")}\n`);
    await call(context, ["save", "run.sh"], script);
    const keep = ["sh", `${FOLDER}/run.sh`, ...ARGUMENTS, "keep"];
    await inBox(context, [`${PATHS.bin}/walledbox`, "service", "add", "compose", "--order=10", "--", ...keep]);
    await call(context, ["up", ...listAwaited(own)]);
    if (clashes.length === 0) return someNames(services.map(([service]) => service));
    throw new StepWarning(`The box cannot reach ${someNames(clashes)}, since another service has the same port.`, {
      next: advise("Publish it on a free port, with `ports` in the box's Compose file, and run", "start"),
    });
  }
  const stop = (context: StepContext) => call(context, ["down"]).then(() => "none");

  const run: Step["run"] = async (context) => {
    const isWanted = usesCompose(project);
    const outcome = await (isWanted && hasContainers(walls) ? start(context) : stop(context)).catch((error) => {
      if (context.signal.aborted || !(error instanceof Failure) || error instanceof StepWarning) throw error;
      const next = LACKS_ENV_FILE.test(error.output ?? "")
        ? advise("A file that git ignores is not copied into it. To bring an env file, run", "start --env-file PATH")
        : advise("Correct the Compose files in the box, or the walls, and run", "start");
      throw new StepWarning(error.message, { output: error.output, next });
    });
    if (!isWanted || hasContainers(walls)) return outcome;
    if (isTrusted(walls)) return "not in a trusted box";
    throw new StepWarning("The project's Compose services are not running, since the walls allow no containers.", {
      next: advise("To allow them, run", "config set containers.enabled true"),
    });
  };
  return { id: "compose", title: "Start the Compose services", needs, run: failIfEngineStops(engine, run) };
}
