import type { Token } from "./tokens.ts";

const LICENCE = /SPDX-|copyright\b|\(c\)|©|\blicen[cs]ed?\b/i;

/** Comments that a tool reads. */
const DIRECTIVE = new RegExp(
  `^(${[
    "(es|t[s]|style|ox|deno-)lint[-: ](disable|enable|env|ignore)|(biome|prettier|deno-fmt|dprint)-ignore|globals? \\w+(,|:|$)",
    "@(ts-(ignore|expect-error|nocheck|check)|jsx\\w*|flow|vite-ignore|(vitest|jest)-environment|generated|license|preserve|type|typedef|satisfies)\\b",
    "(istanbul|c8|v8) ignore|node:coverage |<reference |[@#]?__(PURE|NO_SIDE_EFFECTS)__|webpack[A-Z]\\w+:|sourceMappingURL=",
    "noqa\\b|nosec\\b|nolint\\b|NOLINT|NOSONAR|type: ?\\w|pragma:? |(pylint|mypy|pyright|ruff|flake8|fmt|isort|rubocop|swiftlint|yapf|lint|cspell|renovate) ?:",
    "-\\*- |(en)?coding[:=]|vim?: |frozen_string_literal:|go:\\w|\\+build |export \\w+$|Code generated .* DO NOT EDIT|clang-format o",
    "(Unordered o|O)utput:|\\+[\\w-]+(:\\w|\\s(Up|Down|Statement))|migrate:(up|down)|name: \\w+ :\\w+|> statement-breakpoint|typed: \\w+$",
    "shellcheck \\w+=|hadolint \\w+=|yamllint (dis|en)able|yaml-language-server:|:schema |(syntax|escape|check) ?=|(phpcs|tflint-ignore|checkov):",
  ].join("|")})`,
);

const wordsOf = ({ text }: Token) => text.replace(/^[\s/*#;<!-]+?(?=[^\s/*#;!-]|-\*-|$)/, "").trim();

/** The comments at the top of a file, if they speak of its licence. A blank line ends one run of them. */
function licenceHeader(tokens: Token[]): Token[] {
  const runs: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind === "comment") runs.at(-1)?.push(token);
    else if (token.text.trim() !== "" && !/^(#!|<\?)/.test(token.text)) break;
    else if (/\n\s*\n/.test(token.text)) runs.push([]);
  }
  return runs.filter((run) => run.some(({ text }) => LICENCE.test(text))).flat();
}

function bannedIn(tokens: Token[]): Token[] {
  const header = new Set(licenceHeader(tokens));
  const isShebang = ({ line, text }: Token) => line === 1 && text.startsWith("#!");
  // Go reads the rest of an example's output, and the comment before `import "C"`.
  const readByGo = new Set<Token>();
  let run: Token[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.kind === "comment") run.push(token);
    else if (token.text.trim() !== "") {
      const nextTexts = tokens.slice(index, index + 3).map(({ text }) => text);
      const isCgo = nextTexts.join("").startsWith('import "C"');
      const from = isCgo ? 0 : run.findIndex((each) => /^(Unordered o|O)utput:/.test(wordsOf(each)));
      for (const each of from === -1 ? [] : run.slice(from)) readByGo.add(each);
      run = [];
    }
  }
  const isExempt = (token: Token) =>
    header.has(token) || readByGo.has(token) || isShebang(token) || DIRECTIVE.test(wordsOf(token));
  return tokens.filter((token) => token.kind === "comment" && !isExempt(token));
}

/** The comments that a change adds. One that was only moved, or whose line of code changed, is not new. */
export function addedComments(before: Token[], after: Token[], addedLines: Set<number>): Token[] {
  const keyOf = ({ text }: Token) => text.replace(/\s+/g, " ").trim();
  const spare = new Map<string, number>();
  for (const key of bannedIn(before).map(keyOf)) spare.set(key, (spare.get(key) ?? 0) + 1);
  const takeSpare = (token: Token) => {
    const left = spare.get(keyOf(token)) ?? 0;
    spare.set(keyOf(token), left - 1);
    return left > 0;
  };
  const isTouched = ({ line, text }: Token) => text.split("\n").some((_, index) => addedLines.has(line + index));
  const comments = bannedIn(after);
  comments.filter((token) => !isTouched(token)).forEach(takeSpare);
  return comments.filter((token) => isTouched(token) && !takeSpare(token));
}
