// Reads the examples out of the manual's pages.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../layout.ts";

export type Example = {
  /** A command is typed, output must have been printed, config must parse, and a test must use any other file. */
  kind: "command" | "output" | "config" | "file";
  text: string;
  /** What the page shows under a command. A `sh` block shows nothing, so any output will do. */
  shown?: string;
};

const BLOCK = /^( *)(`{3,})(\w*)\n(.*?)^\1\2$/gms;
/** A line, with those that a backslash joins to it. */
const LINE = /^(?:.*\\\n)*.+/gm;

export function listPages(): string[] {
  const names = readdirSync(join(CHECKOUT, "docs")).filter((name) => name.endsWith(".md"));
  return ["README.md", ...names.map((name) => `docs/${name}`)];
}

function examplesInBlock(language: string, text: string): Example[] {
  if (language === "sh") {
    const lines = (text.match(LINE) ?? []).filter((line) => !line.startsWith("#"));
    return lines.map((line) => ({ kind: "command", text: line }));
  }
  if (text.startsWith("$ ")) {
    return text
      .split(/^\$ /m)
      .slice(1)
      .map((typed) => {
        const line = typed.match(LINE)?.[0] ?? "";
        return { kind: "command", text: line, shown: typed.slice(line.length + 1) };
      });
  }
  if (["", "text", "console"].includes(language)) return [{ kind: "output", text }];
  return [{ kind: language === "toml" ? "config" : "file", text }];
}

export function findExamples(markdown: string): Example[] {
  return [...markdown.matchAll(BLOCK)].flatMap(([, indent = "", , language = "", text = ""]) =>
    examplesInBlock(language, text.replace(new RegExp(`^${indent}`, "gm"), "")),
  );
}

/** `page` is a path in the checkout, such as docs/git.md. */
export const readExamples = (page: string) => findExamples(readFileSync(join(CHECKOUT, page), "utf8"));
