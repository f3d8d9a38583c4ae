import { isAbsolute, resolve } from "node:path";
import { type Command, parse, type Redirection, type SyntaxNode, type Word } from "unbash";
import type { ShellWord } from "./words.ts";
import { unwrapCommand } from "./wrappers.ts";

export type ShellCommand = {
  words: ShellWord[];
  /** The variables that are set for it. */
  variables: string[];
  /** Where it runs, if that can be told. */
  folder: string | undefined;
  /** It only starts other commands, which are listed too. */
  isWrapper: boolean;
};

export type ShellLine = {
  commands: ShellCommand[];
  /** The files that output is redirected into, by absolute path. */
  outputs: { path: string | undefined; appends: boolean }[];
  /** False if part of it is not valid shell. */
  isUnderstood: boolean;
};

type Place = { folder: string | undefined; home: string; depth: number };

const MAX_DEPTH = 12;
const FIXED_PARTS = ["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"];
const NOT_FILES = /^\/dev\/(null|stdout|stderr|tty|fd\/\d+)$/;

function isFixed(part: { type: string; parts?: readonly { type: string }[] | undefined }): boolean {
  return part.type === "DoubleQuoted" ? (part.parts ?? []).every(isFixed) : FIXED_PARTS.includes(part.type);
}

function valueOfWord(word: Word | undefined, { home }: Place): ShellWord {
  if (!word || !(word.parts ?? []).every(isFixed)) return undefined;
  return /^~(\/|$)/.test(word.text) ? home + word.value.slice(1) : word.value;
}

export function pathIn(folder: string | undefined, path: ShellWord): string | undefined {
  if (path === undefined) return undefined;
  return isAbsolute(path) ? resolve(path) : folder && resolve(folder, path);
}

function addCommand(command: Omit<ShellCommand, "isWrapper">, input: ShellWord, place: Place, line: ShellLine): void {
  const inner = unwrapCommand(command.words, input);
  line.commands.push({ ...command, isWrapper: inner?.isOnlyWrapper ?? false });
  if (!inner) return;
  const folder = "folder" in inner ? pathIn(command.folder, inner.folder) : command.folder;
  const deeper = { ...place, folder, depth: place.depth + 1 };
  if (deeper.depth > MAX_DEPTH) line.isUnderstood = false;
  else if (inner.script !== undefined) addScript(inner.script, deeper, line);
  else {
    const variables = [...command.variables, ...(inner.variables ?? [])];
    for (const words of inner.commands ?? []) addCommand({ words, variables, folder }, input, deeper, line);
  }
}

function visitCommand(node: Command, place: Place, line: ShellLine): void {
  const words = [...(node.name ? [node.name] : []), ...node.suffix].flatMap((part) => {
    if (part.type === "Word") return [valueOfWord(part, place)];
    return part.type === "Assignment" ? [part.text] : [];
  });
  const variables = node.prefix.flatMap((part) => (part.type === "Assignment" ? [part.name] : []));
  const fed = [...node.prefix, ...node.suffix].findLast(({ type }) => type === "HereDoc" || type === "HereString");
  const input =
    fed?.type === "HereDoc" ? fed.body.text : fed?.type === "HereString" ? valueOfWord(fed.target, place) : undefined;
  addCommand({ words, variables, folder: place.folder }, input, place, line);

  const [name, ...args] = words;
  if (name === "export") line.commands.at(-1)?.variables.push(...args.map((arg) => arg?.split("=")[0] ?? ""));
  if (name === "popd") place.folder = undefined;
  if (name !== "cd" && name !== "pushd") return;
  const targets = args.filter((arg) => !/^-[-LPe]+$/.test(arg ?? ""));
  place.folder = targets.length === 0 ? place.home : targets[0] === "-" ? undefined : pathIn(place.folder, targets[0]);
}

function visitRedirect(node: Extract<Redirection, { type: "Redirect" }>, place: Place, line: ShellLine): void {
  const target = valueOfWord(node.target, place);
  const isCopyOfStream = node.operator === ">&" && /^(\d+-?|-)$/.test(target ?? "");
  if (!node.operator.includes(">") || isCopyOfStream || NOT_FILES.test(target ?? "")) return;
  line.outputs.push({ path: pathIn(place.folder, target), appends: node.operator.endsWith(">>") });
}

function visit(value: unknown, outer: Place, line: ShellLine): void {
  if (typeof value !== "object" || value === null) return;
  const node = value as SyntaxNode;
  const isApart =
    ["Subshell", "CommandExpansion", "ProcessSubstitution"].includes(node.type) ||
    (node.type === "Pipeline" && node.commands.length > 1);
  const place = isApart ? { ...outer } : outer;
  // What a command's words hold runs before the command does.
  for (const child of Object.values(value)) visit(child, place, line);
  if (node.type === "Script" && node.errors?.length) line.isUnderstood = false;
  if (node.type === "Command") visitCommand(node, place, line);
  if (node.type === "Redirect") visitRedirect(node, place, line);
}

function addScript(script: string, place: Place, line: ShellLine): void {
  // The parser fills in a word's parts only when asked. As JSON, the tree is whole.
  visit(JSON.parse(JSON.stringify(parse(script))), place, line);
}

/** Every command that a line of bash would run, in order, through lists, substitutions and wrappers. */
export function parseShellLine(script: string, { cwd, home }: { cwd: string; home: string }): ShellLine {
  const line: ShellLine = { commands: [], outputs: [], isUnderstood: true };
  addScript(script, { folder: cwd, home, depth: 0 }, line);
  return line;
}
