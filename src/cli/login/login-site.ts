import { networkInterfaces } from "node:os";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { readExtraCa } from "../../config/extra-ca.ts";
import { listBoxes } from "../../engine/boxes.ts";
import { imageFor } from "../../launch/image-steps.ts";
import { readInstalled } from "../../launch/installed.ts";
import { currentPrograms, prepareSteps } from "../../launch/program-steps.ts";
import type { Site } from "../../launch/site.ts";
import type { LoginRoute } from "../../messages/login-job.ts";
import { CREDENTIALS_VOLUME } from "../../walls/names.ts";
import { networksOf } from "../../walls/own-networks.ts";
import { wallsSchema } from "../../walls/schema.ts";
import { checkedBoxName, impliedBox } from "../choose-box.ts";
import type { BoxOptions } from "../options.ts";
import { runSteps } from "../run-steps.ts";
import type { LoginPlace } from "./login-job.ts";

async function boxMeant({ engine }: Site, options: BoxOptions, mustChoose: boolean) {
  const boxes = await listBoxes(engine);
  if (options.box !== undefined) {
    const name = checkedBoxName(options.box);
    return { name, exists: boxes.some((box) => box.name === name) };
  }
  try {
    const implied = impliedBox(boxes, process.cwd());
    return implied && { name: implied.name, exists: true };
  } catch (error) {
    if (mustChoose) throw error;
    return undefined;
  }
}

/**
 * The walls that a login goes by: those in force for the box, or else those that a new box would get. `mustChoose`
 * makes it an error that there are several boxes and none is named.
 */
export async function loginRoute(site: Site, options: BoxOptions, { mustChoose = false } = {}): Promise<LoginRoute> {
  const box = await boxMeant(site, options, mustChoose);
  const installed = box?.exists ? await readInstalled(site.engine, box.name) : undefined;
  const ownerNetworks = networksOf(networkInterfaces());
  if (installed) return { walls: installed.walls, extraCa: installed.extraCa, ownerNetworks };
  const file = (box && readBoxFiles(boxFolder(site.home, box.name)).walls) ?? readBoxFiles(site.home.defaults).walls;
  return { walls: file?.value ?? wallsSchema.parse({}), extraCa: file ? readExtraCa(file) : "", ownerNetworks };
}

/** Readies the engine to run a login, which needs the image and the programs but no box. */
export async function preparePlace(site: Site, outbound: LoginRoute): Promise<Omit<LoginPlace, keyof LoginRoute>> {
  await runSteps(prepareSteps(site, [], { outbound, withoutGh: true }));
  return {
    image: imageFor([]),
    programs: currentPrograms(),
    gateNetwork: site.facts.outerNetwork,
    credentialsVolume: CREDENTIALS_VOLUME,
  };
}
