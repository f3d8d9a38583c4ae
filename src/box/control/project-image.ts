import { posix } from "node:path";
import { packFiles } from "../../engine/archive.ts";
import { errorMessage, Failure } from "../../lib/failure.ts";
import { packageFiles } from "../../lib/package-files.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { proxyVariables } from "../outbound.ts";
import type { Step } from "../step-graph.ts";
import { WRITABLE_VOLUMES } from "../volumes.ts";
import { fetchImage } from "./fetch-image.ts";
import type { Host } from "./host.ts";

const contextFiles = () => [
  ...packageFiles("image").filter(({ path }) => path !== "Dockerfile"),
  ...packageFiles("image/project"),
];

export function projectImageFor(base: string, packages: string[]): string {
  return `walledbox-project:${shortHash(base, ...contextFiles().flatMap(({ path, content }) => [path, content]), ...packages.toSorted())}`;
}

/** Builds the box's system on the image that box.toml names. */
export function projectImageStep({ engine, facts }: Host, installed: Installed): Step {
  const { packages } = installed;
  const base = installed.project.image;
  const run: Step["run"] = async (context) => {
    const reference = projectImageFor(base, packages);
    if (await engine.images.has(reference)) return "cached";
    const next = "Check project.image in box.toml, or make it empty for walledbox's own.";
    const fail = (error: unknown) => Promise.reject(new Failure(errorMessage(error), { next }));
    const source = await fetchImage({ engine, facts }, base, context).catch((error) => {
      if (!(error instanceof Failure)) throw error;
      throw new Failure(error.message, { next: `${error.next ?? ""} The image is project.image in box.toml.`.trim() });
    });
    // The engine would keep such a folder in a volume of its own, which no snapshot holds.
    const strays = (await engine.images.declaredVolumes(source)).filter(
      (path) => !WRITABLE_VOLUMES.includes(posix.resolve("/", path).slice(1)),
    );
    if (strays.length > 0)
      throw new Failure(`${base} declares volumes that a box could not back up: ${strays.join(", ")}.`, { next });
    // With no variables of the owner's, so that the image never sees the proxy's password.
    const args = { BASE: source, PACKAGES: packages.toSorted().join(" "), ...proxyVariables(installed, {}) };
    const files = await packFiles(contextFiles());
    const image = { reference, context: files, args, onHostNetwork: facts.outerNetwork === "host" };
    await engine.images.build(image, context).catch(fail);
    return "built";
  };
  return { id: "project-image", title: `Build on ${base}`, needs: [], run };
}
