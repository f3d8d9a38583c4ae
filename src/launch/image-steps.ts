import { createReadStream, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../config/lock.ts";
import { packageFiles } from "../config/package-files.ts";
import { runProgram } from "../config/program.ts";
import { tarOf } from "../engine/archive.ts";
import { buildImage, hasImage, importImage, pullImage, tagImage } from "../engine/images.ts";
import { SYSTEM_PATH } from "../engine/private/daemon.ts";
import {
  BOOTSTRAP_PACKAGES,
  canInstallPackages,
  hasSystemProgram,
  installDebianPackages,
} from "../engine/private/install.ts";
import { Failure, messageOf } from "../messages/failure.ts";
import { shortHash } from "../walls/names.ts";
import type { Step, StepContext } from "./graph.ts";
import { type Outbound, proxyVariables } from "./outbound.ts";
import type { Site } from "./site.ts";

type BuildSite = Site & { outbound?: Outbound };

// debian:trixie-slim
const PINNED_DEBIAN = "debian@sha256:62bd423aeee912639ca8ee681c2b762cb3e25137e0a92b20be455898a9f034ad";
export const BASE = `walledbox-base:${shortHash(PINNED_DEBIAN)}`;

/** Changes whenever anything that goes into the image does. */
export function imageHash(packages: string[]): string {
  const files = packageFiles("image").flatMap(({ path, content }) => [path, content]);
  return shortHash(BASE, ...files, ...packages.toSorted());
}

export function imageFor(packages: string[]): string {
  return `walledbox:${imageHash(packages)}`;
}

async function bootstrapBase(site: BuildSite, context: StepContext, pullError: unknown): Promise<void> {
  if (site.mayInstall && canInstallPackages()) {
    await context.overNetwork(() => installDebianPackages(BOOTSTRAP_PACKAGES, context));
  }
  if (!hasSystemProgram("mmdebstrap")) {
    throw new Failure(`Debian 13's image could not be pulled: ${messageOf(pullError)}`, {
      next: canInstallPackages()
        ? "Run again with --yes, which installs mmdebstrap and builds the base from Debian's packages."
        : "Let the engine reach its registry. Or install mmdebstrap, which builds the base from Debian's packages.",
    });
  }
  mkdirSync(site.home.cache, { recursive: true });
  const tar = join(site.home.cache, "debian-13.tar");
  const args = [
    "--variant=apt",
    "--include=ca-certificates",
    `--architectures=${site.facts.architecture}`,
    "trixie",
    tar,
  ];
  const env = { ...process.env, ...proxyVariables(site.outbound, process.env), PATH: SYSTEM_PATH };
  const next = "Check that this machine reaches Debian's mirror and that debian-archive-keyring is current.";
  try {
    await context.overNetwork(() => runProgram("mmdebstrap", args, { ...context, env, next }));
    await importImage(site.engine, BASE, createReadStream(tar), context);
  } finally {
    rmSync(tar, { force: true });
  }
}

async function fetchBase(site: BuildSite, context: StepContext): Promise<string> {
  try {
    await context.overNetwork(() => pullImage(site.engine, PINNED_DEBIAN, context));
  } catch (error) {
    context.signal.throwIfAborted();
    context.onOutput("cannot be pulled; bootstrapping it from Debian's packages\n");
    await bootstrapBase(site, context, error);
    return "bootstrapped";
  }
  await tagImage(site.engine, PINNED_DEBIAN, BASE);
  return "pulled";
}

async function build(site: BuildSite, packages: string[], context: StepContext): Promise<string> {
  const image = {
    reference: imageFor(packages),
    context: await tarOf(packageFiles("image")),
    // The builder keeps the proxy variables out of the image and of its cache key.
    args: { BASE, PACKAGES: packages.toSorted().join(" "), ...proxyVariables(site.outbound, process.env) },
    onHostNetwork: site.facts.outerNetwork === "host",
  };
  await buildImage(site.engine, image, context).catch((error) => {
    const also = packages.length > 0 ? " and that box.toml's packages are Debian 13's" : "";
    throw new Failure(messageOf(error), {
      next: `Check that the engine reaches Debian's mirror${also}, then try again.`,
    });
  });
  return "built";
}

export function imageSteps(site: BuildSite, packages: string[]): Step[] {
  const image = imageFor(packages);
  /** Makes an image unless one of `enough` exists, while any other launch that wants it waits. */
  const once = (enough: string[], make: (context: StepContext) => Promise<string>) => async (context: StepContext) => {
    const exists = async () => (await Promise.all(enough.map((name) => hasImage(site.engine, name)))).includes(true);
    if (await exists()) return "cached";
    const waiting = { ...context, onWait: (pid: number) => context.onOutput(`waiting for process ${pid}\n`) };
    return withLock(site.home.locks, enough.join(), async () => ((await exists()) ? "cached" : make(context)), waiting);
  };
  return [
    {
      id: "base",
      title: "Fetch Debian 13",
      needs: [],
      run: once([BASE, image], (context) => fetchBase(site, context)),
    },
    {
      id: "image",
      title: "Build the image",
      needs: ["base"],
      run: once([image], (context) => build(site, packages, context)),
    },
  ];
}
