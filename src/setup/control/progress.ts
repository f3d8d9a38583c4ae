import { shortened } from "../../lib/plain-text.ts";

const SILENCE_MS = 30_000;

/** A package manager that cannot reach its registry may print nothing for minutes. */
const MAY_BE_REFUSED = "no output; `walledbox net` shows refused hosts";
export const MAY_BE_A_SERVER = "no output; if it is a server, end the command with &";

/** Passes a command's output on as progress, and shows `hint` when there has been none for a while. */
export function followCommand(line: string, show: (text: string) => void, hint = MAY_BE_REFUSED) {
  show(`${shortened(line, 200)}\n`);
  const timer = setTimeout(() => show(`${hint}\n`), SILENCE_MS);
  return {
    onOutput(text: string): void {
      timer.refresh();
      show(text);
    },
    stop: () => clearTimeout(timer),
  };
}
