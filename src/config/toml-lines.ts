import { type AST, parseTOML } from "toml-eslint-parser";

export type KeyPath = readonly PropertyKey[];

/** The line on which `path` is set, or else its nearest parent. Only positions are read from this parser. */
export function lineOf(text: string, path: KeyPath): number {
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
  visit(parseTOML(text, { tomlVersion: "1.1" }).body[0], []);

  for (let length = path.length; length > 0; length--) {
    const line = lines.get(JSON.stringify(path.slice(0, length)));
    if (line !== undefined) return line;
  }
  return 1;
}
