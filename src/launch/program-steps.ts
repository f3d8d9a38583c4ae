import { createReadStream } from "node:fs";
import { gzipSync } from "node:zlib";
import { downloadAgent } from "../agent/download.ts";
import { AGENT_VERSION } from "../agent/release.ts";
import { packageFiles } from "../config/package-files.ts";
import { tarOf } from "../engine/archive.ts";
import { hasImage } from "../engine/images.ts";
import type { Input } from "../engine/streams.ts";
import { createVolume } from "../engine/volumes.ts";
import { writable } from "../walls/container-spec.ts";
import type { Installed } from "../walls/installed.ts";
import { labelsOf, PROGRAMS_VOLUME, shortHash } from "../walls/names.ts";
import { PATHS } from "../walls/paths.ts";
import type { Step } from "./graph.ts";
import { imageFor, imageHash, imageSteps } from "./image-steps.ts";
import { runScriptJob } from "./script-job.ts";
import type { Site } from "./site.ts";

type Programs = Installed["programs"];

/** The folders of the programs volume that this walledbox uses. Each is named for its content and never changes. */
export function currentPrograms(): Programs {
  return {
    walledbox: `walledbox-${shortHash(...packageFiles("dist").flatMap(({ path, content }) => [path, content]))}`,
    node: `node-${imageHash([])}`,
    agent: `claude-${AGENT_VERSION}`,
  };
}

/** A folder appears whole or not at all. Archives are compressed so that one cut short fails to unpack. */
const addFolder = (fill: string) => `
  cd ${PATHS.programs}
  find . -maxdepth 1 -name '.new-*' -mmin +60 -exec rm -rf {} +
  new=$(mktemp -d .new-XXXXXX)
  trap 'rm -rf "$new"' EXIT
  ${fill}
  chmod -R a+rX "$new"
  find "$new" -type f -exec sync {} +
  mv -T "$new" "$1" || test -d "$1"`;

/**
 * The steps that ready an engine for boxes: the image, and the programs volume. `inUse` names programs that a box
 * has already, which need not be looked for.
 */
export function prepareSteps(site: Site, packages: string[], inUse?: Programs): Step[] {
  const image = imageFor(packages);
  const programs = currentPrograms();
  const job = async (script: string, args: string[] = [], input?: Input) => {
    await createVolume(site.engine, PROGRAMS_VOLUME, labelsOf("programs"));
    const mounts = [writable(PROGRAMS_VOLUME, PATHS.programs)];
    return runScriptJob(site.engine, { image, mounts, script, args, input });
  };
  let listing: Promise<string> | undefined;
  const has = async (kind: keyof Programs) => {
    if (inUse?.[kind] === programs[kind]) return true;
    if (!(await hasImage(site.engine, image))) return false;
    listing ??= job(`ls ${PATHS.programs}`);
    return (await listing).split("\n").includes(programs[kind]);
  };

  let agentTarball = "";
  const fetchAgent: Step["run"] = async ({ overNetwork, signal }) => {
    if (await has("agent")) return "cached";
    agentTarball = await overNetwork(() => downloadAgent(site.home.cache, site.facts.architecture, signal));
    return "checksum matches";
  };

  const additions: [keyof Programs, string, () => Promise<Input | undefined>][] = [
    ["node", 'cp -R /opt/walledbox-runtime/. "$new"', async () => undefined],
    ["walledbox", 'tar -xzmo -C "$new"', async () => gzipSync(await tarOf(packageFiles("dist")), { level: 1 })],
    [
      "agent",
      'tar -xzmo -C "$new" --strip-components=1; chmod +x "$new/claude"',
      async () => createReadStream(agentTarball),
    ],
  ];
  const addPrograms: Step["run"] = async () => {
    const added = await Promise.all(
      additions.map(async ([kind, fill, input]) => {
        if (await has(kind)) return false;
        await job(addFolder(fill), [programs[kind]], await input());
        return true;
      }),
    );
    return added.includes(true) ? undefined : "cached";
  };

  return [
    ...imageSteps(site, packages),
    { id: "agent", title: `Fetch Claude Code ${AGENT_VERSION}`, needs: [], run: fetchAgent },
    { id: "programs", title: "Copy the programs to the engine", needs: ["image", "agent"], run: addPrograms },
  ];
}
