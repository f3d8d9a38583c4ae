import { linesOfFile, parseEntries } from "./entries.ts";

type Piece = { lines: string[]; heading: string | undefined; date: string };

const DATE = /^\W{0,8}(\d{4}-\d\d-\d\d)/;

/** The file cut at its entries, with no line left out. An undated entry is as old as the one before it. */
function splitPieces(text: string): { top: string[]; pieces: Piece[] } {
  const lines = linesOfFile(text.trimEnd());
  const entries = parseEntries(text);
  const starts = entries.map(({ line, heading }, index) =>
    heading && heading.line !== entries[index - 1]?.heading?.line ? heading.line : line,
  );
  let date = "";
  const pieces = entries.map((entry, index) => {
    date = DATE.exec(entry.text)?.[1] ?? DATE.exec(entry.heading?.text ?? "")?.[1] ?? date;
    return { lines: lines.slice(starts[index], starts[index + 1]), heading: entry.heading?.text, date };
  });
  return { top: lines.slice(0, starts[0]), pieces };
}

/** A piece that was parted from its heading gets it again. */
function linesOfPieces(pieces: Piece[]): string[] {
  return pieces.flatMap(({ lines, heading }, index) =>
    heading && heading !== pieces[index - 1]?.heading && lines[0]?.trim() !== heading ? [heading, ...lines] : lines,
  );
}

/** Parts a log into its newest `keep` entries and the rest, each word for word and in the file's own order. */
export function splitLog(text: string, keep: number): { kept: string; moved: string; count: number } {
  const { top, pieces } = splitPieces(text);
  const count = Math.max(pieces.length - keep, 0);
  const old = new Set(pieces.toSorted((a, b) => a.date.localeCompare(b.date)).slice(0, count));
  const joinLines = (lines: string[]) => `${lines.join("\n").trimEnd()}\n`;
  return {
    kept: joinLines([...top, ...linesOfPieces(pieces.filter((piece) => !old.has(piece)))]),
    moved: joinLines(linesOfPieces(pieces.filter((piece) => old.has(piece)))),
    count,
  };
}
