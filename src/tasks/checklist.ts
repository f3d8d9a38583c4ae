import { lexer, type MarkedToken, type Token } from "marked";

export type Checklist = {
  /** The text of each unchecked item, with its nested lines. */
  items: string[];
  /** Lines that look as if they were meant as items, and that Markdown does not read so. */
  nearMisses: string[];
};

const NEAR_MISS = /^[ \t]*(?:[-*+•–]|\d+[.)])?[ \t]*\\?\[ *\\?\](?![([]).*/gm;
/** The start of a line, as far as its text. Text that was copied from a web page has no-break spaces there. */
const MARKER = /^[ \t\xa0]*(?:(?:[-*+]|\d+[.)])[ \xa0]+(?:\[[ \xa0xX]\][ \xa0]+)?)?/gm;
/** marked sees no checkbox if the item's next line is "-" or "---", which makes its first a heading. */
const BOX = /^\[([ xX])\] +(?=\S)/;

const isUnclosedFence = ({ raw }: Token) => /^ *(```|~~~)/.test(raw) && !/\n *(`{3,}|~{3,})\s*$/.test(raw);

function collect(tokens: Token[], found: Checklist): Checklist {
  const noteMisses = (text: string) => {
    // A box with nothing after it is an empty line of a template.
    if (text.trim() !== "[ ]") for (const [line] of text.matchAll(NEAR_MISS)) found.nearMisses.push(line);
  };
  for (const token of tokens as MarkedToken[]) {
    if (token.type === "list") collect(token.items, found);
    else if (token.type === "list_item" && (token.task || BOX.test(token.text))) {
      const isChecked = token.task ? token.checked : BOX.exec(token.text)?.[1] !== " ";
      const text = (token.task ? token.text : token.text.replace(BOX, "")).trim();
      if (!isChecked && text !== "") found.items.push(text);
      // Markdown joins a line that is not indented to the item above it.
      noteMisses(
        token.raw
          .split("\n")
          .slice(1)
          .filter((line) => /^\S/.test(line))
          .join("\n"),
      );
    } else if (token.type === "list_item" || token.type === "blockquote") collect(token.tokens, found);
    else if (token.type === "paragraph" || token.type === "text") noteMisses(token.raw);
    else if (token.type === "code" && isUnclosedFence(token)) noteMisses(token.raw);
    else if (token.type === "html") noteMisses(token.raw.replace(/<!--.*?(-->|$)/gs, ""));
  }
  return found;
}

export function readChecklist(markdown: string): Checklist {
  const plain = markdown.replace(/^\ufeff/gm, "").replace(MARKER, (marker) => marker.replaceAll("\xa0", " "));
  return collect(lexer(plain), { items: [], nearMisses: [] });
}
