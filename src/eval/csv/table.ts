// A CSV file as spreadsheets save it, with its columns found by name.
import { readFileSync, statSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { decodeStrictly } from "../../lib/decode-text.ts";
import { errorMessage, usageFailure } from "../../lib/failure.ts";

const MAX_MIB = 128;
const DELIMITERS = [",", ";", "\t", "|"];
const MAX_ROWS_ABOVE_HEADER = 50;

/** `cell` gives a column's trimmed text, which is empty if the file has no such column. */
export type TableRow = { line: number; cell(column: string): string };
export type Table = { rows: TableRow[] };

const normalizeHeading = (name: string) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const tidy = (cell: string) =>
  cell
    .replace(/[\u200b\ufeff]/g, "")
    .trim()
    .normalize("NFC");

function parseRecords(bytes: Buffer, delimiter: string, to?: number): { line: number; cells: string[] }[] {
  const records: { line: number; cells: string[] }[] = [];
  parse(bytes, {
    delimiter,
    record_delimiter: ["\r\n", "\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: delimiter !== "\t",
    on_record: (cells, { lines }) => {
      records.push({ line: lines, cells: cells.map(tidy) });
      return to === undefined ? null : cells;
    },
    ...(to !== undefined && { to, skip_records_with_error: true }),
  });
  return records;
}

/** The row near the top, and the delimiter, under which the most of `required` are column names. */
function findHeader(bytes: Buffer, required: string[]) {
  const candidates = DELIMITERS.flatMap((delimiter) =>
    parseRecords(bytes.subarray(0, 1 << 16), delimiter, MAX_ROWS_ABOVE_HEADER).map(({ line, cells }) => {
      const keys = cells.map(normalizeHeading);
      return { delimiter, line, keys, missing: required.filter((column) => !keys.includes(normalizeHeading(column))) };
    }),
  );
  return candidates.sort((a, b) => a.missing.length - b.missing.length)[0];
}

export function parseTable(bytes: Buffer, name: string, required: string[]): Table {
  if (bytes.subarray(0, 4).equals(Buffer.from("PK\x03\x04")) || bytes.subarray(0, 2).equals(Buffer.of(0xd0, 0xcf))) {
    throw usageFailure(`${name} is a workbook, not a CSV file.`, "Save it as CSV.");
  }
  const utf8 = Buffer.from(decodeStrictly(bytes, name));
  const header = findHeader(utf8, required);
  if (!header || header.missing.length > 0) {
    const cause = header ? `has no column named ${header.missing.join(", ")}` : "is empty";
    throw usageFailure(`${name} ${cause}.`, `Give a CSV file in UTF-8 whose header has ${required.join(", ")}.`);
  }
  let records: ReturnType<typeof parseRecords>;
  try {
    records = parseRecords(utf8, header.delimiter);
  } catch (error) {
    throw usageFailure(`${name} is not valid CSV: ${errorMessage(error)}.`, "Fix that line, or save the file again.");
  }

  const { keys } = header;
  const places = new Map<string, number>();
  const placeOf = (column: string) => {
    const place = places.get(column) ?? keys.indexOf(normalizeHeading(column));
    if (!places.has(column) && place !== keys.lastIndexOf(normalizeHeading(column))) {
      throw usageFailure(`${name} has two columns named ${column}.`, "Remove or rename one.");
    }
    places.set(column, place);
    return place;
  };
  const isHeaderAgain = (cells: string[]) =>
    required.every((column) => normalizeHeading(cells[placeOf(column)] ?? "") === normalizeHeading(column));
  const body = records.filter(({ line, cells }) => line > header.line && cells.some(Boolean) && !isHeaderAgain(cells));
  const overlong = body.find(({ cells }) => cells.slice(keys.length).some(Boolean));
  if (overlong) {
    throw usageFailure(
      `${name}, line ${overlong.line}, has ${overlong.cells.length} cells, and the header has ${keys.length}.`,
      "Put quotes around any cell that holds the delimiter, such as criterion_scores or a decimal comma.",
    );
  }
  return { rows: body.map(({ line, cells }) => ({ line, cell: (column) => cells[placeOf(column)] ?? "" })) };
}

export function readTable(path: string, required: string[]): Table {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found || found.isDirectory()) throw usageFailure(`There is no file ${path}.`, "Give the path of a CSV file.");
  if (found.size > MAX_MIB * 1024 ** 2) {
    throw usageFailure(`${path} is larger than ${MAX_MIB} MiB.`, "Remove the columns of long text, such as replies.");
  }
  return parseTable(readFileSync(path), path, required);
}
