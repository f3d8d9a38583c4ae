// `project.on_create` in box.toml. While the key is unset in a new box's file, its commands are still to be guessed.
import { parse } from "smol-toml";
import { type Settings, settingsSchema } from "../config/settings.ts";
import { setInToml, valueAt } from "../config/toml-edit.ts";
import { parseToml, type TomlFile } from "../config/toml-file.ts";

type File = TomlFile<Settings>;

const KEY = ["project", "on_create"];
const UNSET_LINE = "# on_create =";

export const withCommands = ({ path, text }: File, commands: string[]): File =>
  parseToml(path, setInToml(text, KEY, commands), settingsSchema);

/** For a file that walledbox has just made. */
export const leftToGuess = (file: File): File => ({
  ...file,
  text: file.text.replace(/^on_create = \[\]$/m, UNSET_LINE),
});

/** In a box that exists, only the line that `leftToGuess` wrote counts: its first `start` was cut short. */
export function awaitsGuess({ text }: File, isNewBox: boolean): boolean {
  return valueAt(parse(text), KEY) === undefined && (isNewBox || text.split("\n").includes(UNSET_LINE));
}
