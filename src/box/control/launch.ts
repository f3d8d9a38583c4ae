import { networkInterfaces } from "node:os";
import { isDeepStrictEqual } from "node:util";
import { repositoryStep } from "../../checkout/control/copy-step.ts";
import type { BoxFiles } from "../../config/box-files.ts";
import { readExtraCa } from "../../config/extra-ca.ts";
import { listPackages } from "../../config/stacks.ts";
import { harnessHash } from "../../harness/folder.ts";
import { builtInFiles, harnessToInstall } from "../../harness/install.ts";
import type { Installed } from "../../policy/installed.ts";
import { capsOn } from "../../policy/limits.ts";
import { listNetworks } from "../../policy/own-networks.ts";
import { CREDENTIALS_VOLUME, LABELS, makeLabels, partName } from "../names.ts";
import type { Step } from "../step-graph.ts";
import { VOLUME_ROLES } from "../volumes.ts";
import type { Host } from "./host.ts";
import { imageFor } from "./image-steps.ts";
import { writeInstalled } from "./installed.ts";
import { currentPrograms, prepareSteps } from "./program-steps.ts";
import { projectImageFor, projectImageStep } from "./project-image.ts";
import { setupSteps } from "./setup-steps.ts";
import { wardenSteps } from "./warden-steps.ts";

export type Launch = {
  /** What the box is to have. */
  installed: Installed;
  /** walls.toml as the owner wrote it, for the box to read. */
  wallsText: string;
  /** What it has now, if it exists. */
  previous: { installed: Installed; wallsText: string } | undefined;
  /** The folder or address of its repository, or empty. */
  source: string;
  withoutGh?: boolean;
  /** Runs once the repository is in the box, and before anything is installed there. */
  beforeSetup?: Step;
  /** Takes each way in which the box's repository differs from the checkout that it was copied from. */
  onWarning?: (text: string) => void;
};

/** What follows the program and the machine, and so is brought up to date by every launch. */
export function surroundings(host: Host, { packages, project }: Pick<Installed, "packages" | "project">) {
  return {
    image: imageFor(project.image ? [] : packages),
    boxImage: project.image ? projectImageFor(project.image, packages) : undefined,
    programs: currentPrograms(),
    builtInHarness: harnessHash(builtInFiles()),
    // A remote engine's neighbours are not this machine's, but this machine's stay the owner's.
    ownerNetworks: listNetworks(networkInterfaces()),
    gateNetwork: host.facts.outerNetwork,
  };
}

/** The record that installing the owner's files makes. A box keeps the image that it was made with. */
export function installedFrom(
  host: Host,
  name: string,
  { walls, settings }: BoxFiles,
  previous?: Installed,
): Installed {
  const packages = previous?.packages ?? listPackages(settings.value);
  const folder = settings.value.project.folder ?? previous?.project.folder;
  const project = { ...settings.value.project, image: (previous ?? settings.value).project.image, folder };
  return {
    format: 1,
    name,
    walls: walls.value,
    caps: capsOn(host.facts, walls.value.limits),
    model: settings.value.model,
    harness: harnessToInstall(settings.value.harness, settings.path),
    packages,
    addedPackages: listPackages(settings.value).filter((each) => !packages.includes(each)),
    project,
    toolchains: {
      ...settings.value.toolchains,
      from_project: settings.value.toolchains.from_project ?? previous?.toolchains.from_project,
    },
    git: settings.value.git,
    tasks: settings.value.tasks,
    extraCa: readExtraCa(walls),
    credentialsVolume: CREDENTIALS_VOLUME,
    ...surroundings(host, { packages, project }),
  };
}

function volumesStep({ engine }: Host, { installed, source }: Launch): Step {
  const run = async () => {
    const create = (role: string) =>
      engine.volumes.create(partName(installed.name, role), {
        ...makeLabels(role, installed.name),
        [LABELS.source]: source,
      });
    await Promise.all([
      ...VOLUME_ROLES.map(create),
      engine.volumes.create(installed.credentialsVolume, makeLabels("credentials")),
    ]);
    return undefined;
  };
  return { id: "volumes", title: "Create the volumes", needs: ["programs"], run };
}

function runFirst(first: Step | undefined, steps: Step[]): Step[] {
  return first ? [first, ...steps.map((step) => ({ ...step, needs: [...step.needs, first.id] }))] : steps;
}

/** The steps that make a box, or adopt whatever part of it exists. `before` runs ahead of the warden. */
export function launchSteps(host: Host, launch: Launch, before: Step[] = []): Step[] {
  const { installed, wallsText, previous } = launch;
  const installWalls = async () => {
    // Through JSON, as the record itself went, which drops what is undefined.
    if (isDeepStrictEqual(previous, JSON.parse(JSON.stringify({ installed, wallsText })))) return "unchanged";
    await writeInstalled(host.engine, installed, wallsText);
    return undefined;
  };
  return [
    ...prepareSteps(host, installed.boxImage ? [] : installed.packages, {
      inUse: previous?.installed.programs,
      withoutGh: launch.withoutGh,
      outbound: installed,
    }),
    ...(installed.boxImage ? [projectImageStep(host, installed)] : []),
    volumesStep(host, launch),
    {
      id: "walls",
      title: "Apply the walls",
      needs: ["volumes", ...(installed.boxImage ? ["project-image"] : [])],
      run: installWalls,
    },
    ...before,
    ...wardenSteps(host, installed, ["walls", ...before.map((step) => step.id)]),
    repositoryStep(host.engine, installed.name, launch.source, ["network", "trust"], launch.onWarning),
    ...runFirst(launch.beforeSetup, setupSteps(host, installed, previous?.installed)),
  ];
}
