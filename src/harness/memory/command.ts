import { existsSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { usageFailure } from "../../lib/failure.ts";
import { tryParseJson } from "../../lib/lines.ts";
import { plainJson, plainLine, plainText } from "../../lib/plain-text.ts";
import { refuseNewerFormat } from "../../lib/record.ts";
import { archiveFile, categoryFile } from "./categories.ts";
import { parseEntries } from "./entries.ts";
import { readMemoryFile } from "./files.ts";
import { type MemoryAnswer, type MemoryRequest, memoryExportSchema, requireKind } from "./operations.ts";

// `walledbox memory`, for the owner and in the box alike.

type Options = { json?: boolean; box?: string; local?: boolean };
type Ask = (request: MemoryRequest, options: Options) => Promise<MemoryAnswer>;

const DEFAULT_KEEP = 20;

function print({ json }: Options, value: object, text: string): void {
  process.stdout.write(`${json ? plainJson(value, 2) : plainText(text)}\n`);
}

function filesToImport(path: string): Record<string, string> {
  if (!existsSync(path))
    throw usageFailure(`There is no file ${path}.`, "Name what `walledbox memory export` wrote, or a Markdown file.");
  const text = readMemoryFile(path, { exact: true });
  if (path.endsWith(".md")) return { [basename(path)]: text };
  refuseNewerFormat(Object(tryParseJson(text)).format, memoryExportSchema.shape.format.value, path, 2);
  const files = memoryExportSchema.safeParse(tryParseJson(text)).data?.files;
  if (!files) throw usageFailure(`${path} is not what \`walledbox memory export\` writes.`, "Nothing was changed.");
  return files;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

export function defineMemory(command: Command, ask: Ask): void {
  const sub = (name: string, description: string, isDefault = false) =>
    command.command(name, { isDefault }).description(description);

  sub("list", "count each category's entries", true).action(async (options: Options) => {
    const { categories, files } = await ask({ type: "read" }, options);
    const count = (name: string) => parseEntries(files[name] ?? "").length;
    const rows = Object.entries(categories).map(([name, kind]) => ({
      name,
      kind,
      entries: count(categoryFile(name)),
      archived: count(archiveFile(name)),
    }));
    const lines = rows.map(
      ({ name, kind, entries, archived }) =>
        `${name} (${kind}): ${entries}${archived ? `, and ${archived} archived` : ""}`,
    );
    print(options, { categories: rows }, lines.join("\n"));
  });

  sub("show <category>", "print a category")
    .option("--archive", "print its archive")
    .action(async (category: string, options: Options & { archive?: boolean }) => {
      const { categories, files } = await ask({ type: "read" }, options);
      const kind = requireKind(categories, category);
      const text = files[(options.archive ? archiveFile : categoryFile)(category)] ?? "";
      const entries = parseEntries(text).map((entry) => entry.text);
      print(options, { name: category, kind, entries }, text.trimEnd() || "It is empty.");
    });

  sub("add <category> <text...>", "add an entry; an episodic one gets today's date").action(
    async (category: string, words: string[], options: Options) => {
      await ask({ type: "add", category, text: words.join(" ") }, options);
      print(options, { added: 1 }, `Added to ${category}.`);
    },
  );

  sub("compact", "move each log's older entries to its archive")
    .option("--keep <count>", "entries to leave in each log", wholeNumber, DEFAULT_KEEP)
    .action(async (options: Options & { keep: number }) => {
      const { count } = await ask({ type: "compact", keep: options.keep }, options);
      print(options, { archived: count }, `Entries moved to the archive: ${count}.`);
    });

  sub("export [file]", "export the memory's Markdown files as JSON, to a file or to standard output").action(
    async (file: string | undefined, options: Options) => {
      if (file && existsSync(file)) throw usageFailure(`${file} exists.`, "Name a new file.");
      const { files, others = [] } = await ask({ type: "read", isWhole: true }, options);
      if (others.length > 0)
        console.error(plainLine(`Left out, since they are not Markdown files: ${others.join(", ")}`));
      const json = `${plainJson({ format: 1, files }, 2)}\n`;
      if (!file) process.stdout.write(json);
      else {
        writeFileSync(file, json, { flag: "wx", mode: 0o600 });
        print(options, { file }, `Wrote ${file}.`);
      }
    },
  );

  sub("import <file>", "add the entries of an export or a Markdown file; nothing is replaced").action(
    async (file: string, options: Options) => {
      const { count } = await ask({ type: "import", files: filesToImport(file) }, options);
      print(options, { added: count }, `Entries added: ${count}.`);
    },
  );
}
