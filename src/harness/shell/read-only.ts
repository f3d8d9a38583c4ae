import type { ShellCommand, ShellLine } from "./commands.ts";
import { parseGitCall } from "./git-call.ts";
import { hasOption, programName, type ShellWord, splitArguments } from "./words.ts";

type Check = (args: string[]) => boolean;

const list = (names: string) => names.trim().split(/\s+/);

/** These change nothing, whatever their arguments. */
const HARMLESS = list(`
  : [ basename cat cd cksum cmp column comm cut df diff dirname du echo egrep false fgrep fold free grep head hexdump
  id jq ls md5sum nl nproc od paste printf ps pwd readlink realpath rev seq sha1sum sha256sum stat strings tac tail
  test tr true type uname wc which whoami`);
const HARMLESS_VARIABLES = /^(LC_[A-Z]+|LANG|TZ|NO_COLOR|COLUMNS)$/;

/** Long options may be shortened, so any beginning of a barred one is barred. */
const without =
  (...barred: string[]): Check =>
  (args) =>
    !splitArguments(args, []).options.some(([name]) => barred.some((each) => each.startsWith(name)));
const firstIs =
  (...names: string[]): Check =>
  (args) =>
    names.includes(args[0] ?? "");

const ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\]|\\.)*/)`;
const PRINTS_LINES = new RegExp(String.raw`^(?:\s*(?:${ADDRESS}(?:,\+?${ADDRESS})?)?\s*[pqd=]\s*(?:;|$))+$`);
const SUBSTITUTES = /^s([/|#,])(?:(?!\1)[^\\\n]|\\.)*\1(?:(?!\1)[^\\\n]|\\.)*\1[gpiI\d]*$/;

const sedOnlyPrints: Check = (args) => {
  const { options, operands } = splitArguments(args, []);
  const script = operands[0] ?? "";
  const hasPlainOptions = options.every(([name]) => ["-n", "-E", "-r"].includes(name));
  return hasPlainOptions && (PRINTS_LINES.test(script) || SUBSTITUTES.test(script));
};

const onlyLists: Check = (args) => {
  const valued = list("--contains --no-contains --merged --no-merged --points-at --sort --format");
  const flags = list("-a -r -v -l -n --all --remotes --verbose --list --show-current --no-color");
  const split = splitArguments(args, valued);
  const hasPlainOptions = split.options.every(([name]) => valued.includes(name) || flags.includes(name));
  return hasPlainOptions && (split.operands.length === 0 || hasOption(split, "-l", "--list"));
};

const GIT_READS = list(`
  blame cat-file check-ignore cherry count-objects describe diff diff-tree for-each-ref log ls-files ls-tree
  merge-base name-rev range-diff rev-list rev-parse shortlog show show-ref status version`);
const GIT_CHECKS = new Map<string, Check>([
  ...GIT_READS.map((name): [string, Check] => [name, without("--output", "--ext-diff")]),
  ["grep", without("-O", "--open-files-in-pager")],
  ["branch", onlyLists],
  ["tag", onlyLists],
  ["config", firstIs("--get", "--get-all", "--get-regexp", "--list", "-l", "get", "list")],
  ["remote", (args) => args.every((arg) => arg === "-v") || firstIs("get-url", "show")(args)],
  ["reflog", (args) => args.length === 0 || (firstIs("show")(args) && without("--output")(args))],
  ["stash", (args) => firstIs("list", "show")(args) && without("--output")(args)],
  ["worktree", firstIs("list")],
]);

/** These change nothing with some arguments, so each argument has to be known. */
const CHECKS = new Map<string, Check>([
  ["date", (args) => args.every((arg) => /^(\+|-u$|-I|-R$)/.test(arg))],
  ["file", without("-C", "--compile")],
  ["find", (args) => !args.some((arg) => /^-(delete|fprint|fls)/.test(arg))],
  [
    "gh",
    ([noun = "", ...rest]) => /^(pr|issue|run|repo)$/.test(noun) && firstIs("view", "list", "diff", "checks")(rest),
  ],
  ["rg", without("--pre", "--hostname-bin")],
  ["sed", sedOnlyPrints],
  ["sort", without("-o", "--output", "--compress-program")],
  ["tree", without("-o", "-R")],
  ["uniq", (args) => splitArguments(args, ["-f", "-s", "-w"]).operands.length <= 1],
  [
    "walledbox",
    (args) => firstIs("status", "why")(args) || (args[0] === "memory" && firstIs("list", "show")(args.slice(1))),
  ],
]);

const passes = (check: Check | undefined, args: ShellWord[]) =>
  check !== undefined && args.every((arg) => arg !== undefined) && check(args);

function onlyReads(command: ShellCommand): boolean {
  const { words, variables, isWrapper } = command;
  if (!variables.every((name) => HARMLESS_VARIABLES.test(name))) return false;
  if (words.length === 0) return true;
  // ./cat is not cat.
  if (!/^((\/usr)?\/bin\/)?[^/]+$/.test(words[0] ?? "")) return false;
  if (isWrapper || HARMLESS.includes(programName(words))) return true;
  const git = parseGitCall(command);
  if (git) return git.settings.length === 0 && passes(GIT_CHECKS.get(git.subcommand ?? ""), git.args);
  return passes(CHECKS.get(programName(words)), words.slice(1));
}

/** Why a line is not known to leave everything as it is, or undefined if it is. */
export function whyNotReadOnly(line: ShellLine): string | undefined {
  if (!line.isUnderstood) return "the line is not valid shell";
  if (line.outputs.length > 0) return "it redirects output into a file";
  const command = line.commands.find((each) => !onlyReads(each));
  if (!command) return undefined;
  const words = [...command.variables.map((name) => `${name}=…`), ...command.words.map((word) => word ?? "…")];
  return `\`${words.join(" ").slice(0, 200)}\` is not on the list of read-only commands`;
}
