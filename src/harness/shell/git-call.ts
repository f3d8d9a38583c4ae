import { pathIn, type ShellCommand } from "./commands.ts";
import { hasOption, optionValues, programName, type ShellWord, splitArguments } from "./words.ts";

export type GitCall = {
  subcommand: ShellWord;
  args: ShellWord[];
  /** The repository's folder, if that can be told. */
  folder: string | undefined;
  /** Its `-c NAME=VALUE` settings. */
  settings: ShellWord[];
};

const VALUED = ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

export function parseGitCall({ words, folder, variables }: ShellCommand): GitCall | undefined {
  if (programName(words) !== "git") return undefined;
  const split = splitArguments(words.slice(1), VALUED, { stop: true });
  const [subcommand, ...args] = split.operands.length > 0 ? split.operands : ["version"];
  const steps = [...optionValues(split, "-C"), ...optionValues(split, "--git-dir")];
  return {
    subcommand,
    args,
    folder: variables.includes("GIT_DIR") ? undefined : steps.reduce(pathIn, folder),
    settings: [...optionValues(split, "-c"), ...(hasOption(split, "--config-env", "--exec-path") ? [undefined] : [])],
  };
}
