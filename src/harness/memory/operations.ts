import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { usageFailure } from "../../lib/failure.ts";
import { archiveFile, type Categories, categoryFile, INDEX_FILE, type Kind, type Memory } from "./categories.ts";
import { splitLog } from "./compact.ts";
import { asItem, type Entry, linesOfFile, parseEntries } from "./entries.ts";
import { memoryFileNames, readMemoryFile, writeMemoryFile } from "./files.ts";
import { writeIndex } from "./index-file.ts";

// What the `memory` command does, wherever the files are.

export const MAX_MEMORY_BYTES = 64 * 1024 ** 2;

const fileNameSchema = z.string().regex(/^[^./\\\p{Cc}][^/\\\p{Cc}]{0,200}\.md$/u);
export const memoryExportSchema = z.object({ format: z.literal(1), files: z.record(fileNameSchema, z.string()) });

export const memoryRequestSchema = z.discriminatedUnion("type", [
  // `isWhole` refuses what could not be given back exactly.
  z.object({ type: z.literal("read"), isWhole: z.boolean().optional() }),
  z.object({ type: z.literal("add"), category: z.string(), text: z.string() }),
  z.object({ type: z.literal("compact"), keep: z.int().min(0) }),
  z.object({ type: z.literal("import"), files: memoryExportSchema.shape.files }),
]);
export type MemoryRequest = z.output<typeof memoryRequestSchema>;

export const memoryAnswerSchema = z.object({
  categories: z.record(z.string(), z.enum(["semantic", "procedural", "episodic"])),
  /** Only for `read`. */
  files: z.record(z.string(), z.string()),
  /** What else is in the folder. */
  others: z.array(z.string()).optional(),
  /** Entries added or moved. */
  count: z.number(),
});
export type MemoryAnswer = z.output<typeof memoryAnswerSchema>;

export function requireKind(categories: Categories, category: string): Kind {
  const kind = Object.hasOwn(categories, category) ? categories[category] : undefined;
  if (kind) return kind;
  throw usageFailure(
    `There is no category "${category}".`,
    `Use one of ${Object.keys(categories).join(", ")}, or declare it under [harness].`,
  );
}

const joined = (old: string, more: string) => (old.trim() === "" ? more : `${old.trimEnd()}\n${more}`);

function add({ memoryFolder, categories }: Memory, category: string, text: string): number {
  const isDated = requireKind(categories, category) !== "episodic" || /^\d{4}-\d\d-\d\d/.test(text.trim());
  if (text.trim() === "") throw usageFailure("The entry is empty.");
  const path = join(memoryFolder, categoryFile(category));
  const old = readMemoryFile(path, { exact: true });
  const item = asItem(isDated ? text : `${new Date().toISOString().slice(0, 10)}: ${text.trim()}`);
  // Appended where that is safe, so that two agents who add at once both keep their entry.
  if (!existsSync(path) || readFileSync(path, "utf8") !== old) writeMemoryFile(path, joined(old, item));
  else appendFileSync(path, old === "" || old.endsWith("\n") ? item : `\n${item}`);
  return 1;
}

function compact({ memoryFolder }: Memory, category: string, keep: number): number {
  const [log, archive] = [join(memoryFolder, categoryFile(category)), join(memoryFolder, archiveFile(category))];
  const { kept, moved, count } = splitLog(readMemoryFile(log, { exact: true }), keep);
  if (count === 0) return 0;
  // The archive goes first, so a run that is cut short doubles entries and loses none.
  const archived = readMemoryFile(archive, { exact: true });
  writeMemoryFile(archive, archived.trim() === "" ? moved : joined(archived, `\n${moved}`));
  writeMemoryFile(log, kept);
  return count;
}

/** Adds the entries that the file and its archive lack. Nothing is replaced. */
function merge({ memoryFolder }: Memory, name: string, text: string): number {
  if (name.toLowerCase() === INDEX_FILE.toLowerCase()) return 0;
  const path = join(memoryFolder, name);
  const old = readMemoryFile(path, { exact: true });
  const stem = name.replace(/(\.archive)?\.md$/, "");
  const held = [categoryFile(stem), archiveFile(stem)].flatMap((file) =>
    parseEntries(readMemoryFile(join(memoryFolder, file))),
  );
  // The same words under another date are another entry.
  const keyOf = ({ heading, text }: Entry) => `${/\d{4}-\d\d-\d\d/.exec(heading?.text ?? "")?.[0]} ${text}`;
  const known = new Set(held.map(keyOf));
  const entries = parseEntries(text);
  const fresh = entries.filter((entry) => !known.has(keyOf(entry)));
  const lines = fresh.map(
    ({ text, heading }, index) =>
      `${heading && heading.line !== fresh[index - 1]?.heading?.line ? `\n${heading.text}\n` : ""}${asItem(text)}`,
  );
  const isBare = (line: string, index: number) =>
    /^#{2,6} /.test(line) &&
    !old.includes(line) &&
    !entries.some((entry) => entry.heading?.line === index || entry.text.includes(line));
  const bareHeadings = linesOfFile(text).filter(isBare);
  const added = [...lines, ...bareHeadings.map((heading) => `\n${heading}\n`)];
  if (old.trim() === "" && fresh.length === entries.length) writeMemoryFile(path, text);
  else if (added.length > 0) writeMemoryFile(path, joined(old, added.join("")));
  return fresh.length;
}

export function carryOutOnMemory(memory: Memory, request: MemoryRequest): MemoryAnswer {
  const { memoryFolder, categories } = memory;
  if (request.type === "read") {
    const names = memoryFileNames(memoryFolder);
    const files = names.map((name) => [name, readMemoryFile(join(memoryFolder, name), { exact: request.isWhole })]);
    const others = existsSync(memoryFolder)
      ? readdirSync(memoryFolder).filter((name) => name !== INDEX_FILE && !names.includes(name))
      : [];
    return { categories, files: Object.fromEntries(files), others, count: 0 };
  }
  const logs = Object.keys(categories).filter((name) => categories[name] === "episodic");
  const counts =
    request.type === "add"
      ? [add(memory, request.category, request.text)]
      : request.type === "compact"
        ? logs.map((log) => compact(memory, log, request.keep))
        : Object.entries(request.files).map(([name, text]) => merge(memory, name, text));
  writeIndex(memory);
  return { categories, files: {}, count: counts.reduce((sum, count) => sum + count, 0) };
}
