import { networkInterfaces } from "node:os";
import { boxFolder, readBoxFiles } from "../../config/box-files.ts";
import { readExtraCa } from "../../config/extra-ca.ts";
import { imageFor } from "../../launch/image-steps.ts";
import { currentPrograms, prepareSteps } from "../../launch/program-steps.ts";
import type { Site } from "../../launch/site.ts";
import type { LoginRoute } from "../../messages/login-job.ts";
import { CREDENTIALS_VOLUME } from "../../walls/names.ts";
import { networksOf } from "../../walls/own-networks.ts";
import { wallsSchema } from "../../walls/schema.ts";
import type { BoxOptions } from "../options.ts";
import { runSteps } from "../run-steps.ts";
import type { LoginPlace } from "./login-job.ts";

/** The walls that a login goes by: the box's, or else those that a new box would get. */
export async function loginRoute({ home }: Site, options: BoxOptions): Promise<LoginRoute> {
  const own = options.box === undefined ? undefined : readBoxFiles(boxFolder(home, options.box)).walls;
  const file = own ?? readBoxFiles(home.defaults).walls;
  return {
    walls: file?.value ?? wallsSchema.parse({}),
    extraCa: file ? readExtraCa(file) : "",
    ownerNetworks: networksOf(networkInterfaces()),
  };
}

/** Readies the engine to run a login, which needs the image and the programs but no box. */
export async function preparePlace(site: Site): Promise<Omit<LoginPlace, keyof LoginRoute>> {
  await runSteps(prepareSteps(site, []));
  return {
    image: imageFor([]),
    programs: currentPrograms(),
    gateNetwork: site.facts.outerNetwork,
    credentialsVolume: CREDENTIALS_VOLUME,
  };
}
