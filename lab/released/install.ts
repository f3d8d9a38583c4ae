// Turns the lab's engine into one that only the released program has used.
import { join } from "node:path";
import { shellWord } from "../../src/lib/plain-text.ts";
import { SAMPLE } from "../hosts/github/sample.ts";
import { CHECKOUT, type Machine } from "../layout.ts";
import { system } from "../programs.ts";
import { MODEL_KEY } from "../settings.ts";
import { withBuilder } from "../setup/builder.ts";
import { dockerCommand, emptyEngine, runDocker } from "../setup/engine.ts";
import { shareDownloads } from "../setup/images.ts";
import { lab } from "../support/lab.ts";
import { type Result, type RunOptions, run, succeeds } from "../support/run.ts";
import { buildPatched, buildReleased, PATCHED_CLI, RELEASED_CLI } from "./build.ts";

/** The release names its image by a hash of its own image/ folder, which is not today's. */
const IMAGE = "walledbox:eddcbb2bf473";
/** `scripts/lab down` removes every `walledbox:` name but today's. This second name keeps the image for the next run. */
const KEPT_IMAGE = IMAGE.replace(":", "-released:");

/** On any other engine, the release starts a box only with the patch of `buildPatched`. */
const isOnItsOwnEngine = lab.machine.engine === "docker-20";

export function released(args: string[], options?: RunOptions): Promise<Result> {
  return run(isOnItsOwnEngine ? RELEASED_CLI : PATCHED_CLI, args, options);
}

const hasImage = (machine: Machine) => runDocker(machine, "images", "--quiet", KEPT_IMAGE).length > 0;

async function buildImage(builder: Machine): Promise<void> {
  const env = { WALLEDBOX_HOME: join(builder.folder, "home"), DOCKER_HOST: builder.host };
  shareDownloads(env.WALLEDBOX_HOME);
  if (!hasImage(builder)) {
    await succeeds(run(RELEASED_CLI, ["engine", "prepare", "--yes"], { env, timeoutMs: 1_200_000 }));
    runDocker(builder, "tag", IMAGE, KEPT_IMAGE);
  }
  const line = (machine: Machine, ...args: string[]) => [...dockerCommand(machine), ...args].map(shellWord).join(" ");
  const copy = `${line(builder, "save", KEPT_IMAGE)} | ${line(lab.machine, "load")}`;
  system("bash", ["--norc", "-o", "pipefail", "-c", copy]);
}

async function install(): Promise<void> {
  if (!hasImage(lab.machine)) await withBuilder("docker-20", buildImage);
  runDocker(lab.machine, "tag", KEPT_IMAGE, IMAGE);
  // `scripts/lab up` stored the logins with today's program.
  await emptyEngine(lab.machine);
  await succeeds(released(["login", "model"], { input: MODEL_KEY }));
  await succeeds(released(["login", "github", "--repo", SAMPLE.repository], { input: SAMPLE.token }));
}

export async function installReleased(): Promise<void> {
  if (!isOnItsOwnEngine) {
    throw new Error("The release starts boxes only on Docker 20.10. Use a lab with WALLEDBOX_LAB_ENGINE=docker-20.");
  }
  await buildReleased();
  await install();
}

/** For an engine that the release itself cannot use. Gives a function that makes the lab an ordinary one again. */
export async function installPatched(): Promise<() => Promise<void>> {
  await buildPatched();
  await install();
  return async () => {
    await emptyEngine(lab.machine);
    runDocker(lab.machine, "rmi", IMAGE);
    await succeeds(run(join(CHECKOUT, "scripts", "lab"), ["up"]));
  };
}
