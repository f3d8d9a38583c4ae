import { InvalidArgumentError } from "commander";
import { defaultSettings, defaultWalls } from "../config/box-files.ts";
import { readDevcontainer } from "../config/devcontainer.ts";
import type { Home } from "../config/home.ts";
import type { Settings } from "../config/settings.ts";
import { guessStacks, manifestsIn } from "../config/stacks.ts";
import type { Site } from "../launch/site.ts";
import type { Source } from "../launch/source.ts";
import { plainLine } from "../messages/plain-text.ts";
import type { Walls } from "../walls/schema.ts";
import { note } from "./output.ts";

// The files that a new box starts from, when the owner has written none.

export type NewBoxOptions = { dailyCap?: number | "off"; devcontainer?: boolean };

export function capIn(text: string): number | "off" | undefined {
  const typed = text.trim().replace(/^\$/, "").toLowerCase();
  return typed === "off" ? typed : /^\d{1,7}([.,]\d{1,2})?$/.test(typed) ? Number(typed.replace(",", ".")) : undefined;
}

export function dailyCap(text: string): number | "off" {
  const cap = capIn(text);
  if (cap === undefined) throw new InvalidArgumentError('It must be a number of US dollars, or "off".');
  return cap;
}

export function newWalls({ home, facts }: Site, source: Source | undefined, { dailyCap }: NewBoxOptions): Walls {
  const walls = defaultWalls(home, facts, source?.url);
  return dailyCap === undefined ? walls : { ...walls, model: { ...walls.model, daily_cap_usd: dailyCap } };
}

export function newSettings(home: Home, source: Source | undefined, options: NewBoxOptions): Settings {
  const settings = defaultSettings(home);
  if (source?.kind !== "folder") return settings;
  const found = options.devcontainer === false ? undefined : readDevcontainer(source.location);
  if (found)
    note([`Using ${found.path}.`, ...found.ignored.map((what) => `  Ignored: ${plainLine(what)}.`)].join("\n"));
  // An image that the project chose has its tools already.
  const stacks = settings.stacks ?? (found?.project.image ? [] : guessStacks(manifestsIn(source.location)));
  if (!settings.stacks && stacks.length > 0) note(`Stacks, guessed from the checkout: ${stacks.join(", ")}.`);
  return { ...settings, stacks, project: found?.project ?? settings.project };
}
