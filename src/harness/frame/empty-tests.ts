import type { Token } from "./tokens.ts";

const JAVASCRIPT = /(?<![\w.$])(?:it|test)(?:\.(?:only|concurrent))?\s*\((?=\s*")/g;

/** Where a test begins. The match ends with the bracket that holds it, or in Python with its first line. */
const STARTS: Record<string, RegExp> = {
  jsx: JAVASCRIPT,
  tsx: JAVASCRIPT,
  typescript: JAVASCRIPT,
  python: /^[ \t]*(?:async )?def test\w*\([^)]*\)[^:]*:/gm,
  go: /^func Test\w*\(\w+ \*testing\.T\) \{/gm,
  rust: /#\[(?:\w+::)?test\]\s*(?:async )?fn \w+\(\)[^{]*\{/g,
  java: /@Test\s+(?:\w+\s+)+\w+\([^)]*\)[^{]*\{/g,
};

const ASSERTS =
  /assert|expect|should|verify|\b(check|require|must)\w*[.(]|\braises?\b|\bthrow\b|\bfail|panic!|\.unwrap\(|\bt\.(?!Log|log|Parallel|Helper)\w+\(/i;

function bodyAfter(code: string, start: RegExpExecArray, language: string): string {
  const rest = code.slice(start.index + start[0].length);
  if (language === "python") {
    const indent = start[0].length - start[0].trimStart().length;
    return rest.slice(0, new RegExp(`\\n[ \\t]{0,${indent}}[^\\s")\\]}]`).exec(rest)?.index);
  }
  let depth = 1;
  for (const bracket of rest.matchAll(/[(){}]/g)) {
    depth += "({".includes(bracket[0]) ? 1 : -1;
    if (depth === 0) return rest.slice(0, bracket.index);
  }
  return rest;
}

/** The first lines of the tests that hold nothing like an assertion. Comments and strings do not count. */
export function testsWithoutAssertion(tokens: Token[], language: string): number[] {
  const pattern = STARTS[language];
  if (!pattern) return [];
  const code = tokens
    .map(({ kind, text }) => (kind === "code" ? text : text.replace(/[^\n]/g, kind === "string" ? '"' : " ")))
    .join("");
  return [...code.matchAll(pattern)]
    .filter((start) => !ASSERTS.test(bodyAfter(code, start, language)))
    .map((start) => code.slice(0, start.index).split("\n").length);
}
