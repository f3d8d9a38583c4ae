import { packageFiles } from "../config/package-files.ts";
import { tarOf } from "../engine/archive.ts";
import { buildImage, hasImage, pullImage } from "../engine/images.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import type { Installed } from "../walls/installed.ts";
import { shortHash } from "../walls/names.ts";
import type { Step } from "./graph.ts";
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
    const args = { BASE: tagged, PACKAGES: packages.toSorted().join(" "), ...proxyVariables(installed, process.env) };
    await buildImage(
      engine,
      { reference, context: await tarOf(contextFiles()), args, onHostNetwork: facts.outerNetwork === "host" },
      context,
    ).catch(fail);
    return "built";
  };
  return { id: "project-image", title: `Build on ${base}`, needs: [], run };
}
