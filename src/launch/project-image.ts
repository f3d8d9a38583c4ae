import { posix } from "node:path";
import { packageFiles } from "../config/package-files.ts";
import { tarOf } from "../engine/archive.ts";
import { buildImage, hasImage, pullImage, volumesOfImage } from "../engine/images.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import type { Installed } from "../walls/installed.ts";
import { shortHash } from "../walls/names.ts";
import type { Step } from "./graph.ts";
import { DATA_VOLUMES } from "./measure-storage.ts";
import { proxyVariables } from "./outbound.ts";
import type { Site } from "./site.ts";

const contextFiles = () => [
  ...packageFiles("image").filter(({ path }) => path !== "Dockerfile"),
  ...packageFiles("image/project"),
];

export function projectImageFor(base: string, packages: string[]): string {
  return `walledbox-project:${shortHash(base, ...contextFiles().flatMap(({ path, content }) => [path, content]), ...packages.toSorted())}`;
}

/** Builds the box's system on the image that box.toml names. */
export function projectImageStep({ engine, facts }: Site, installed: Installed): Step {
  const {
    project: { image: base },
    packages,
  } = installed;
  const run: Step["run"] = async (context) => {
    const reference = projectImageFor(base, packages);
    if (await hasImage(engine, reference)) return "cached";
    // With no tag, the engine would pull every one.
    const tagged = /[:@][^/]*$/.test(base) ? base : `${base}:latest`;
    const next = "Check project.image in box.toml, or make it empty for walledbox's own.";
    const fail = (error: unknown) => Promise.reject(new Failure(messageOf(error), { next }));
    if (!(await hasImage(engine, tagged)))
      await context.overNetwork(() => pullImage(engine, tagged, context)).catch(fail);
    // The engine would keep such a folder in a volume of its own, which no snapshot holds.
    const strays = (await volumesOfImage(engine, tagged)).filter(
      (path) => !DATA_VOLUMES.includes(posix.resolve("/", path).slice(1)),
    );
    if (strays.length > 0)
      throw new Failure(`${base} declares volumes that a box could not back up: ${strays.join(", ")}.`, { next });
    // With no variables of the owner's, so that the image never sees the proxy's password.
    const args = { BASE: tagged, PACKAGES: packages.toSorted().join(" "), ...proxyVariables(installed, {}) };
    await buildImage(
      engine,
      { reference, context: await tarOf(contextFiles()), args, onHostNetwork: facts.outerNetwork === "host" },
      context,
    ).catch(fail);
    return "built";
  };
  return { id: "project-image", title: `Build on ${base}`, needs: [], run };
}
