import { pathIn, type ShellCommand, type ShellLine } from "./commands.ts";
import { hasOption, programName, type ShellWord, splitArguments } from "./words.ts";

type Write = ShellLine["outputs"][number];

function findWrites({ words, folder }: ShellCommand): Write[] {
  const program = programName(words);
  const split = splitArguments(words.slice(1), program === "truncate" ? ["-s"] : []);
  const to = (paths: ShellWord[], appends = false) => paths.map((path) => ({ path: pathIn(folder, path), appends }));
  if (program === "tee") return to(split.operands, hasOption(split, "-a", "--append"));
  if (program === "sed" || program === "perl") return hasOption(split, "-i", "--in-place") ? to(split.operands) : [];
  if (program === "cp" || program === "install" || program === "ln") return to(split.operands.slice(-1));
  return ["mv", "rm", "truncate"].includes(program) ? to(split.operands) : [];
}

/** The files that a line plainly writes or removes. What a script or a build writes cannot be seen. */
export function plainWrites(line: ShellLine): Write[] {
  return [...line.outputs, ...line.commands.flatMap(findWrites)].filter(({ path }) => path !== "/dev/null");
}
