import { shortened } from "../../lib/plain-text.ts";

const SILENCE_MS = 30_000;

/** Passes a command's output on as progress. A package manager that cannot reach its registry may print none for minutes. */
export function followCommand(line: string, show: (text: string) => void) {
  show(`${shortened(line, 200)}\n`);
  const timer = setTimeout(() => show("no output; `walledbox net` shows refused hosts\n"), SILENCE_MS);
  return {
    onOutput(text: string): void {
      timer.refresh();
      show(text);
    },
    stop: () => clearTimeout(timer),
  };
}
