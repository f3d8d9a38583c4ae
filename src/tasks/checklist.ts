import { lexer, type MarkedToken, type Token } from "marked";

export type Checklist = {
  /** The text of each unchecked item, with its nested lines. */
  items: string[];
  /** Lines that look as if they were meant as items, and that Markdown does not read so. */
  nearMisses: string[];
};

const NEAR_MISS = /^\s*(?:[-*+•–]|\d+[.)])?\s*\[\s*\](?!\()\s*\S/u;

function collect(tokens: Token[], found: Checklist): Checklist {
  for (const token of tokens as MarkedToken[]) {
    if (token.type === "list") collect(token.items, found);
    else if (token.type === "list_item" && token.task) {
      if (!token.checked && token.text.trim() !== "") found.items.push(token.text.trim());
    } else if (token.type === "list_item" || token.type === "blockquote") collect(token.tokens, found);
    else if (token.type === "paragraph" || token.type === "text")
      found.nearMisses.push(...token.raw.split("\n").filter((line) => NEAR_MISS.test(line)));
  }
  return found;
}

export const readChecklist = (markdown: string) => collect(lexer(markdown), { items: [], nearMisses: [] });
