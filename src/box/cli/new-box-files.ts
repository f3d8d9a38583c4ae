import { join } from "node:path";
import { InvalidArgumentError } from "commander";
import { agrees } from "../../cli/ask.ts";
import { note } from "../../cli/output.ts";
import { defaultSettings, defaultWalls } from "../../config/box-files.ts";
import { type Devcontainer, readDevcontainer } from "../../config/devcontainer.ts";
import type { Home } from "../../config/home.ts";
import type { Settings } from "../../config/settings.ts";
import { guessStacks, manifestsIn } from "../../config/stacks.ts";
import { wordIssue } from "../../config/toml-problems.ts";
import { type Identity, identitySchema } from "../../identity/settings.ts";
import { plainLine } from "../../lib/plain-text.ts";
import type { Walls } from "../../policy/schema.ts";
import type { Host } from "../control/host.ts";
import type { Source } from "../source.ts";

// The files that a new box starts from, when the owner has written none.

export type NewBoxOptions = {
  dailyCap?: number | "off";
  devcontainer?: boolean;
  gitName?: string;
  gitEmail?: string;
  yes?: boolean;
};

export function capIn(text: string): number | "off" | undefined {
  const typed = text.trim().replace(/^\$/, "").toLowerCase();
  return typed === "off" ? typed : /^\d{1,7}([.,]\d{1,2})?$/.test(typed) ? Number(typed.replace(",", ".")) : undefined;
}

export function dailyCap(text: string): number | "off" {
  const cap = capIn(text);
  if (cap === undefined) throw new InvalidArgumentError('It must be a number of US dollars, or "off".');
  return cap;
}

/** Reads `--git-name` or `--git-email`. */
export const identityOption = (part: keyof Identity) => (text: string) => {
  const { data, error } = identitySchema.shape[part].safeParse(text, { error: wordIssue });
  if (error) throw new InvalidArgumentError(`It ${error.issues[0]?.message}.`);
  return data;
};

export function newWalls({ home, facts }: Host, source: Source | undefined, { dailyCap }: NewBoxOptions): Walls {
  const walls = defaultWalls(home, facts, source?.url);
  return dailyCap === undefined ? walls : { ...walls, model: { ...walls.model, daily_cap_usd: dailyCap } };
}

/** Building on an image runs that image's programs outside the walls, so a repository cannot have it done unasked. */
async function withConsent(found: Devcontainer | undefined, yes?: boolean): Promise<Devcontainer | undefined> {
  const image = found?.project.image;
  if (!image) return found;
  const question = `Use the image ${image} from devcontainer.json? Setting it up runs programs from that image once without the box's network restrictions, so they could reach your local network. Say yes only if you trust the image.`;
  if (await agrees(question, yes)) return found;
  const ignored = [...found.ignored, `the image ${image} is used only if you confirm it (--yes)`];
  return { ...found, project: { ...found.project, image: "" }, ignored };
}

export async function newSettings(home: Home, source: Source | undefined, options: NewBoxOptions): Promise<Settings> {
  const defaults = defaultSettings(home);
  const git = { name: options.gitName ?? defaults.git.name, email: options.gitEmail ?? defaults.git.email };
  const settings = { ...defaults, git };
  if (source?.kind !== "folder") return settings;
  const found =
    options.devcontainer === false ? undefined : await withConsent(readDevcontainer(source.location), options.yes);
  if (found)
    note([`Using ${found.path}.`, ...found.ignored.map((what) => `  Ignored: ${plainLine(what)}.`)].join("\n"));
  // An image that the project chose has its tools already.
  const guessed = () => [
    ...new Set(["", source.folder].flatMap((folder) => guessStacks(manifestsIn(join(source.location, folder))))),
  ];
  const stacks = settings.stacks ?? (found?.project.image ? [] : guessed());
  if (!settings.stacks && stacks.length > 0)
    note(`Languages and tools detected in the checkout: ${stacks.join(", ")}.`);
  const project = found?.project ?? settings.project;
  return { ...settings, stacks, project: { ...project, folder: source.folder || project.folder } };
}
