import { type AST, parseTOML } from "toml-eslint-parser";

export type KeyPath = readonly PropertyKey[];

/** Only positions are read from this parser, since its reader of values can pollute prototypes. */
const syntaxTree = (text: string) => parseTOML(text, { tomlVersion: "1.1" }).body[0];

/** The file's root and each `[table]`, with the line numbers of its heading and of its last key. */
export function topLevelTables(text: string): { path: KeyPath; firstLine: number; lastLine: number }[] {
  const { body } = syntaxTree(text);
  const rootEnd = body.findLast(({ type }) => type !== "TOMLTable")?.loc.end.line ?? 0;
  const tables = body.filter((node) => node.type === "TOMLTable");
  return [
    { path: [], firstLine: 0, lastLine: rootEnd },
    ...tables.map(({ resolvedKey, loc }) => ({ path: resolvedKey, firstLine: loc.start.line, lastLine: loc.end.line })),
  ];
}

/** The line on which `path` is set, or else its nearest parent. */
export function findLine(text: string, path: KeyPath): number {
  const lines = new Map<string, number>();
  const note = (at: KeyPath, node: AST.TOMLNode) => {
    for (let length = 1; length <= at.length; length++) {
      const key = JSON.stringify(at.slice(0, length));
      if (!lines.has(key)) lines.set(key, node.loc.start.line);
    }
  };
  const visit = (node: AST.TOMLNode, parent: KeyPath): void => {
    if (node.type === "TOMLTable") {
      note(node.resolvedKey, node);
      for (const child of node.body) visit(child, node.resolvedKey);
    } else if (node.type === "TOMLKeyValue") {
      const at = [...parent, ...node.key.keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value))];
      note(at, node);
      visit(node.value, at);
    } else if (node.type === "TOMLArray") {
      for (const [index, element] of node.elements.entries()) {
        note([...parent, index], element);
        visit(element, [...parent, index]);
      }
    } else if (node.type === "TOMLInlineTable" || node.type === "TOMLTopLevelTable") {
      for (const child of node.body) visit(child, parent);
    }
  };
  visit(syntaxTree(text), []);

  for (let length = path.length; length > 0; length--) {
    const line = lines.get(JSON.stringify(path.slice(0, length)));
    if (line !== undefined) return line;
  }
  return 1;
}
