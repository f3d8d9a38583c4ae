import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGzip, gzipSync } from "node:zlib";
import { agent } from "../../agents/index.ts";
import { packFiles } from "../../engine/archive.ts";
import type { Input } from "../../engine/streams.ts";
import { fetchGh, GH_VERSION } from "../../forges/github/gh-program.ts";
import { withLock } from "../../lib/lock.ts";
import { packageFiles } from "../../lib/package-files.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { writable } from "../container-spec.ts";
import { makeLabels, PROGRAMS_VOLUME } from "../names.ts";
import { downloadEnvironment, type Outbound } from "../outbound.ts";
import { PATHS } from "../paths.ts";
import type { Step, StepContext } from "../step-graph.ts";
import addProgram from "./add-program.sh?raw";
import type { Host } from "./host.ts";
import { imageFor, imageHash, imageSteps } from "./image-steps.ts";
import { runScriptJob } from "./script-job.ts";

type Programs = Installed["programs"];

/** Held while programs are pruned, so that no launch counts on one that is about to go. */
export const PROGRAMS_LOCK = "programs";

/** The folders of the programs volume that this walledbox uses. Each is named for its content and never changes. */
export function currentPrograms(): Programs {
  return {
    walledbox: `walledbox-${shortHash(...packageFiles("dist").flatMap(({ path, content }) => [path, content]))}`,
    node: `node-${imageHash([])}`,
    agent: `${agent.executable}-${agent.version}`,
    gh: `gh-${GH_VERSION}`,
  };
}

type Options = {
  /** Programs that a box has already, which need not be looked for. */
  inUse?: Programs;
  /** For a box that never meets GitHub. */
  withoutGh?: boolean;
  outbound?: Outbound;
};

/** The steps that ready an engine for boxes: the image, and the programs volume. */
export function prepareSteps(host: Host, packages: string[], { inUse, withoutGh, outbound }: Options = {}): Step[] {
  const image = imageFor(packages);
  const programs = currentPrograms();
  const job = async (script: string, args: string[], input?: Input) => {
    await host.engine.volumes.create(PROGRAMS_VOLUME, makeLabels("programs"));
    const mounts = [writable(PROGRAMS_VOLUME, PATHS.programs)];
    return runScriptJob(host.engine, { image, mounts, script, args, input });
  };
  // Pruning spares a folder that was touched lately, since it cannot see a launch on another machine.
  const list = () => job('cd "$1"; shift; touch -c -- "$@"; ls', [PATHS.programs, ...Object.values(programs)]);
  let listing: Promise<string> | undefined;
  const has = async (kind: keyof Programs) => {
    if (inUse?.[kind] === programs[kind]) return true;
    if (!(await host.engine.images.has(image))) return false;
    listing ??= withLock(host.home.locks, PROGRAMS_LOCK, list);
    return (await listing).split("\n").includes(programs[kind]);
  };

  const { cache } = host.home;
  const { architecture } = host.facts;
  const downloads = { agent: "", gh: "" };
  const fetchStep = (
    id: keyof typeof downloads,
    title: string,
    download: (options: StepContext & { env: NodeJS.ProcessEnv }) => Promise<string>,
  ) => {
    const run: Step["run"] = async (context) => {
      if (await has(id)) return "cached";
      const env = downloadEnvironment(outbound, cache);
      downloads[id] = await context.overNetwork(() => download({ ...context, env }));
      return undefined;
    };
    return { id, title, needs: [], run };
  };
  const fetches = [
    fetchStep("agent", `Fetch ${agent.name} ${agent.version}`, (options) =>
      agent.download(cache, architecture, options),
    ),
    ...(withoutGh
      ? []
      : [fetchStep("gh", `Fetch gh ${GH_VERSION}`, (options) => fetchGh(architecture, cache, options))]),
  ];

  // Archives are compressed so that one which is cut short fails to unpack.
  const inputs: [keyof Programs, () => Promise<Input | undefined>][] = [
    ["node", async () => undefined],
    ["walledbox", async () => gzipSync(await packFiles(packageFiles("dist")), { level: 1 })],
    ["agent", async () => createReadStream(downloads.agent)],
    // The pipeline passes any error on to the stream that it returns.
    ["gh", async () => pipeline(createReadStream(downloads.gh), createGzip({ level: 1 }), () => {})],
  ];
  const addPrograms: Step["run"] = async () => {
    const added = await Promise.all(
      inputs.map(async ([kind, input]) => {
        if ((kind === "gh" && withoutGh) || (await has(kind))) return false;
        await job(addProgram, [PATHS.programs, programs[kind], kind, agent.executable], await input());
        return true;
      }),
    );
    return added.includes(true) ? undefined : "cached";
  };

  const needs = ["image", ...fetches.map((step) => step.id)];
  return [
    ...imageSteps({ ...host, outbound }, packages),
    ...fetches,
    { id: "programs", title: "Copy the programs to the engine", needs, run: addPrograms },
  ];
}
