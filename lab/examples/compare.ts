// Compares the output that a page shows with what a command printed.

/** What differs from run to run: ids, times, versions and amounts. Counts and addresses must be the same. */
const VARYING = [
  /\b\d{8}-\d{6}(-[0-9a-f]{4})?\b/g,
  /\b\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?Z?)?|\b\d\d:\d\d:\d\d\b/g,
  /\b[0-9a-f]{7,64}\b|(?<=undo-)[0-9a-f]{6}\b/g,
  /(under )?\$\d+(\.\d+)?/g,
  /(?<![\d.])\b\d+(\.\d+)? ?(ms|s|min|h|days?|bytes|B|[KMGT]iB)\b( \d+ ?(s|min)\b)?/g,
  /(?<![\d.])\d+(\.\d+){1,2}(?!\.?\d)/g,
];

/** The width of a table's columns follows from its values, so spaces and empty lines do not count. */
function steadyLines(text: string, varying: RegExp[]): string[] {
  const steady = [...varying, ...VARYING].reduce((rest, pattern) => rest.replaceAll(pattern, "#"), text);
  return steady
    .split("\n")
    .map((line) => line.trim().replace(/\s+/g, " "))
    .filter(Boolean);
}

const escaped = (line: string) => line.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** In `shown`, a line of three dots stands for any lines. */
export function isShownBy(shown: string, printed: string, varying: RegExp[] = []): boolean {
  const pattern = steadyLines(shown, varying).map((line) => (line === "..." ? "(?:.*\\n)*" : `${escaped(line)}\\n`));
  const lines = steadyLines(printed, varying).map((line) => `${line}\n`);
  return new RegExp(`^${pattern.join("")}$`).test(lines.join(""));
}

/** Whether `shown` is some whole lines of `printed`. */
export const isExcerptOf = (shown: string, printed: string, varying: RegExp[] = []) =>
  isShownBy(`...\n${shown}\n...`, printed, varying);
