// What a new box takes from its checkout's devcontainer.json.
import { commandFor } from "../../box/cli/open-box.ts";
import type { Host } from "../../box/control/host.ts";
import { agrees } from "../../cli/ask.ts";
import { wasInterrupted } from "../../cli/interruption.ts";
import { note } from "../../cli/output.ts";
import { readExtraCa } from "../../config/extra-ca.ts";
import type { Project } from "../../config/project-settings.ts";
import type { TomlFile } from "../../config/toml-file.ts";
import { Failure } from "../../lib/failure.ts";
import { shellWord } from "../../lib/plain-text.ts";
import { isTrusted } from "../../policy/profile.ts";
import type { Walls } from "../../policy/schema.ts";
import { findFile } from "../find.ts";
import { withPublished } from "../ports.ts";
import { readDevcontainer } from "../read.ts";
import { describeRecipe } from "../recipe.ts";
import { consentQuestion, makeImage, noteIgnored } from "./make-image.ts";

export type NewBox = {
  name: string;
  walls: TomlFile<Walls>;
  /** Takes what the owner should read once the box is up. A `Failure` is a warning. */
  tellLater(message: string | Failure): void;
};

/** A repository never changes the walls, so this only says how the owner can. */
function adviseOnPorts({ name, walls, tellLater }: NewBox, ports: number[]): void {
  const publish = withPublished(walls.value, ports);
  if (!publish) return;
  const command = isTrusted(walls.value) ? "open PORT" : `config set ports.publish ${publish.map(shellWord).join(" ")}`;
  tellLater(
    `devcontainer.json forwards these ports: ${[...new Set(ports)].join(", ")}. To reach them from this machine alone, run ${commandFor(name, command)}.`,
  );
}

/** The box's `[project]`, or undefined if the checkout has no devcontainer.json. */
export async function adoptDevcontainer(
  host: Host,
  box: NewBox,
  { checkout, packages, yes }: { checkout: string; packages: string[]; yes?: boolean },
): Promise<Project | undefined> {
  const found = await readDevcontainer(checkout);
  if (!found) return void noteIgnored(findFile(checkout).unread);
  const { project, recipe } = found;
  const retry = commandFor(box.name, "rebuild --devcontainer");
  const isAgreed = recipe && (await agrees(consentQuestion(recipe), yes));
  note(`Using ${found.path}.`);
  noteIgnored(found.ignored);
  adviseOnPorts(box, found.ports);
  if (!recipe) return project;
  if (!isAgreed) {
    noteIgnored([`${describeRecipe(recipe)} is used only if you confirm it (--yes). To use it later, run ${retry}`]);
    return project;
  }
  try {
    const outbound = { walls: box.walls.value, extraCa: readExtraCa(box.walls) };
    return { ...project, image: await makeImage(host, found, recipe, { ...outbound, packages }) };
  } catch (error) {
    if (wasInterrupted() || host.engine.hasBeenDown() || !(error instanceof Failure)) throw error;
    const next = `The box is usable, on walledbox's own image. ${error.next} To try again, run ${retry}.`;
    box.tellLater(new Failure(error.message, { output: error.output, next }));
    return project;
  }
}
