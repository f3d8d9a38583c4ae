import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { errorMessage } from "../../lib/failure.ts";
import { counted, shortened } from "../../lib/plain-text.ts";
import { archiveFile, categoryFile, INDEX_FILE, type Memory, PURPOSES } from "./categories.ts";
import { parseEntries } from "./entries.ts";
import { memoryFileNames, readMemoryFile, writeMemoryFile } from "./files.ts";

// Claude Code loads 200 lines or 25 kB of the file, and a hook may add 10,000 characters in all.
const MAX_LINES = 180;
const MAX_LENGTH = 6500;
const MAX_PREVIEW = 160;
const MAX_OTHER_FILES = 30;
/** Longer than Claude Code takes to start. */
const NEW_FOR_MS = 60_000;
const MARK = "<!-- Written by walledbox at each session start (format 1). Edit the files that it lists. -->";
/** Where an index that walledbox did not write is moved to. */
const EARLIER_INDEX = "earlier-index.md";
/** Claude Code writes an index of such lines where it finds none. */
const BARE_LINK = /^- \[[^\]\n]*\]\([^)\n]*\)$/gm;

type Section = { heading: string; previews: string[] };

function readSections({ memoryFolder, categories }: Memory): Section[] {
  return Object.entries(categories).map(([name, kind]) => {
    const title = `## [${name}](${categoryFile(name)}) (${kind}: ${PURPOSES[kind]})`;
    try {
      const entries = parseEntries(readMemoryFile(join(memoryFolder, categoryFile(name))));
      const hasArchive = memoryFileNames(memoryFolder).includes(archiveFile(name));
      const shown = kind === "episodic" ? entries.slice(-10).reverse() : entries.slice(0, MAX_LINES);
      return {
        heading: `${title}: ${counted(entries.length, "entry", "entries")}${hasArchive ? `, and older ones in ${archiveFile(name)}` : ""}`,
        previews: shown.map(({ text }) => `- ${shortened(text.slice(0, 1000).replace(/\s+/g, " "), MAX_PREVIEW)}`),
      };
    } catch (error) {
      return { heading: `${title}: unreadable`, previews: [`- ${shortened(errorMessage(error), MAX_PREVIEW)}`] };
    }
  });
}

function otherFiles({ memoryFolder, categories }: Memory): Section[] {
  const declared = Object.keys(categories).flatMap((name) => [categoryFile(name), archiveFile(name)]);
  const names = memoryFileNames(memoryFolder).filter((name) => !declared.includes(name));
  const previews = names.slice(0, MAX_OTHER_FILES).map((name) => `- ${name.replace(/\s/g, " ")}`);
  return names.length === 0 ? [] : [{ heading: `## Other files: ${names.length}`, previews }];
}

/** Every count, then a line from each section in turn for as long as there is room. */
function indexText(memory: Memory): string {
  const top = [
    MARK,
    "# Memory index",
    `The files are in ${memory.memoryFolder}. Entries may be cut short or left out here, so read a file before you rely on it.`,
    "To remember something, add a list item to its category's file. Begin an episodic one with the date.",
  ];
  const sections = [...readSections(memory), ...otherFiles(memory)].map((each) => ({ ...each, lines: [each.heading] }));
  const all = () => [...top, ...sections.flatMap(({ lines }) => lines)];
  let length = all().join("\n").length;
  let count = all().length;
  for (let row = 0; row < MAX_LINES; row++) {
    for (const { previews, lines } of sections) {
      const line = previews[row];
      if (line === undefined || count >= MAX_LINES || length + line.length >= MAX_LENGTH) continue;
      lines.push(line);
      length += line.length + 1;
      count++;
    }
  }
  return `${all().join("\n")}\n`;
}

/** Counts each file's entries and writes the index. It gives the text even if the disk is full. */
export function writeIndex(memory: Memory): { text: string; hasChanged: boolean } {
  const path = join(memory.memoryFolder, INDEX_FILE);
  try {
    const old = readMemoryFile(path);
    const saysMore = old.replace(BARE_LINK, "").trim() !== "";
    if (saysMore && !old.includes(MARK)) appendFileSync(join(memory.memoryFolder, EARLIER_INDEX), old);
    const text = indexText(memory);
    if (text !== old) writeMemoryFile(path, text, { flush: false });
    return { text, hasChanged: text !== old };
  } catch (error) {
    const fault = `${INDEX_FILE} could not be written: ${shortened(errorMessage(error), MAX_PREVIEW)}\n`;
    return { text: indexText(memory) + fault, hasChanged: true };
  }
}

export function isIndexNew({ memoryFolder }: Memory): boolean {
  const writtenAtMs = statSync(join(memoryFolder, INDEX_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - writtenAtMs < NEW_FOR_MS;
}
