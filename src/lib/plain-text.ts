// Controls, and the invisible characters that reorder or break a line.
const UNSAFE = /[\p{Cc}\u2028\u2029\p{Bidi_Control}]/gu;

function spelledOut(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16).padStart(4, "0")}`;
}

/** Text that is safe to print as part of one terminal line. */
export function plainLine(text: string): string {
  return text.replace(UNSAFE, spelledOut);
}

/** Text that is safe to print in a terminal, with its line breaks and tabs kept. */
export function plainText(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => (character === "\n" || character === "\t" ? character : spelledOut(character)));
}

/** JSON that is safe to print: `JSON.stringify` leaves C1 controls and reordering marks as they are. */
export function plainJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(UNSAFE, (character) =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Rows in aligned columns, safe to print. */
export function tableLines(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(plainLine));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  const pad = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  return cells.map((row) => row.map(pad).join("  ").trimEnd());
}

export function shortened(text: string, maxLength: number): string {
  return text.length <= maxLength ? text : `${text.slice(0, maxLength - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Someone else's text on one line and in quotes, so that it cannot be read as part of our own sentence. */
export const quotedLine = (text: string, maxLength: number) =>
  JSON.stringify(plainLine(shortened(text.trim().replace(/\s+/g, " "), maxLength)));

/** One word for a POSIX shell, for commands that a message asks the owner to run. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** In UTC, as the logs are. */
export const shortTime = (time: string | number) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** For a name that sorts by time, as 20270101-093000. */
export const compactTime = (time: string | number) => shortTime(time).replace(/[-:]/g, "").replace(" ", "-");

export const counted = (count: number, one: string, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** The first few of `count` names, on one line that is safe to print. */
export function someNames(names: string[], count = names.length, most = 10): string {
  const shown = names.slice(0, most).map((name) => plainLine(shortened(name, 100)));
  return `${shown.join(", ")}${count > shown.length ? ` and ${count - shown.length} more` : ""}`;
}
