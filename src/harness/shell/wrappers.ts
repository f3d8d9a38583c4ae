import { hasOption, optionValues, programName, type ShellWord, splitArguments } from "./words.ts";

type Inner = {
  script?: string;
  commands?: ShellWord[][];
  variables?: string[];
  folder?: ShellWord;
  /** It does nothing but run them. */
  isOnlyWrapper: boolean;
};

/** Programs that run the rest of their line: the options that take a value, and the operands before the command. */
const WRAPPERS = new Map<string, { valued?: string[]; operands?: number; writes?: boolean }>([
  ["builtin", {}],
  ["command", {}],
  ["doas", { valued: ["-u", "-C"] }],
  ["env", { valued: ["-u", "--unset", "-C", "--chdir", "-S", "--split-string"] }],
  ["exec", { valued: ["-a"] }],
  ["flock", { valued: ["-w", "--timeout", "-E"], operands: 1, writes: true }],
  ["ionice", { valued: ["-c", "-n"] }],
  ["nice", { valued: ["-n", "--adjustment"] }],
  ["nohup", { writes: true }],
  ["setsid", {}],
  ["stdbuf", { valued: ["-i", "-o", "-e"] }],
  ["sudo", { valued: ["-u", "--user", "-g", "--group", "-p", "-h", "-C", "-D", "--chdir"], writes: true }],
  ["time", { valued: ["-f", "--format", "-o", "--output"], writes: true }],
  ["timeout", { valued: ["-s", "--signal", "-k", "--kill-after"], operands: 1 }],
  ["xargs", { valued: ["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E", "--max-args", "--max-procs", "--delimiter"] }],
]);
const SHELLS = ["sh", "bash", "dash", "zsh", "ksh"];

function unwrapScript(script: ShellWord): Inner | undefined {
  return script === undefined ? undefined : { script, isOnlyWrapper: true };
}

function foundCommands(args: ShellWord[]): Inner {
  const commands = args.flatMap((word, start) => {
    if (!/^-(exec|ok)(dir)?$/.test(word ?? "")) return [];
    const end = args.findIndex((each, index) => index > start && (each === ";" || each === "+"));
    return [args.slice(start + 1, end === -1 ? undefined : end).map((each) => (each === "{}" ? undefined : each))];
  });
  return { commands, isOnlyWrapper: false };
}

/** What a command runs in its turn, if that can be read from its words and its here-document. */
export function unwrapCommand(words: ShellWord[], input: ShellWord): Inner | undefined {
  const program = programName(words);
  const args = words.slice(1);
  if (program === "eval") return unwrapScript(args.includes(undefined) ? undefined : args.join(" "));
  if (program === "find") return foundCommands(args);
  if (SHELLS.includes(program)) {
    const split = splitArguments(args, ["-o", "-O"], { stop: true });
    return unwrapScript(hasOption(split, "-c") ? split.operands[0] : split.operands.length === 0 ? input : undefined);
  }
  const wrapper = WRAPPERS.get(program);
  if (!wrapper) return undefined;
  const split = splitArguments(args, wrapper.valued ?? [], { stop: true });
  if (program === "command" && hasOption(split, "-v", "-V")) return { isOnlyWrapper: true };
  if (program === "env" && hasOption(split, "-S", "--split-string")) {
    return unwrapScript([...optionValues(split, "-S", "--split-string"), ...split.operands].join(" "));
  }
  const rest = split.operands.slice(wrapper.operands ?? 0);
  const start = rest.findIndex((word) => !/^\w+=/.test(word ?? ""));
  if (start === -1) return undefined;
  const folders = optionValues(split, "--chdir", program === "env" ? "-C" : "-D");
  return {
    commands: [[...rest.slice(start), ...(program === "xargs" ? [undefined] : [])]],
    variables: rest.slice(0, start).map((word) => word?.split("=")[0] ?? ""),
    ...(folders.length > 0 && { folder: folders.at(-1) }),
    isOnlyWrapper: !wrapper.writes,
  };
}
