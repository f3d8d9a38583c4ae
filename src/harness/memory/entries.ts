export type Entry = {
  text: string;
  /** Its first line, counted from 0. */
  line: number;
  /** The section heading above it, if any. */
  heading?: { text: string; line: number };
};

const ITEM = /^(\s*)(?:[-*+•]|\d{1,9}[.)])\s+(?=\S)/;
const FENCE = /^\s*(?:[-*+]\s+)?(```|~~~)(?!.*\1)/;
const HEADING = /^ {0,3}(#{1,6})\s/;
const ORNAMENT = /^\s*([-*_=]{3,}|<!--.*-->|[-*+])\s*$/;

export function linesOfFile(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/**
 * The entries of a Markdown file as a person may have written it: each outermost list item, and each paragraph.
 * Under a heading that begins with a date, paragraphs belong together.
 */
export function parseEntries(text: string): Entry[] {
  const lines = linesOfFile(text);
  const frontMatterEnd = lines[0] === "---" && /^\w+:/.test(lines[1] ?? "") ? lines.indexOf("---", 1) : -1;
  const entries: Entry[] = [];
  let heading: Entry["heading"];
  let open: { entry: Entry; indent: number | undefined } | undefined;
  let gap = "";
  let fence: string | undefined;
  let isFenceInItem = false;
  for (const [line, raw] of lines.entries()) {
    if (line <= frontMatterEnd) continue;
    // A fence that was opened inside an item ends with that item.
    if (isFenceInItem && ITEM.exec(raw)?.[1] === "") fence = undefined;
    const isFenced = fence !== undefined;
    const mark = FENCE.exec(raw)?.[1];
    if (mark && (!isFenced || mark === fence)) fence = isFenced ? undefined : mark;
    if (mark && !isFenced) isFenceInItem = !raw.startsWith(mark);
    if (!isFenced && (HEADING.test(raw) || ORNAMENT.test(raw))) {
      const isTitle = entries.length === 0 && !heading && /^#\s+\D/.test(raw);
      if (HEADING.test(raw) && !isTitle) heading = { text: raw.trim(), line };
      open = undefined;
    } else if (raw.trim() === "") gap += "\n";
    else {
      const item = isFenced ? null : ITEM.exec(raw);
      const indent = raw.length - raw.trimStart().length;
      const isNested = open?.indent !== undefined && indent >= open.indent + (raw.startsWith("\t") ? 1 : 2);
      const isSameDay = open?.indent === undefined && /^#+\s+\d{4}-/.test(heading?.text ?? "");
      if (open && (isFenced || (mark && !item) || isNested || (!item && (gap === "" || isSameDay)))) {
        open.entry.text += `${gap}\n${raw.replace(/^ {1,2}/, "").trimEnd()}`;
      } else {
        const entry = { text: raw.slice(item?.[0].length ?? 0).trim(), line, heading };
        open = { entry, indent: item ? indent : undefined };
        entries.push(entry);
      }
      gap = "";
    }
  }
  return entries;
}

/** An entry as a list item. Its later lines are indented, so whatever they hold, it stays one entry. */
export function asItem(text: string): string {
  return `- ${linesOfFile(text.trim()).join("\n  ").replace(/ +$/gm, "")}\n`;
}
