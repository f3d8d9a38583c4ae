import { note } from "../../cli/output.ts";
import { counted } from "../../lib/plain-text.ts";
import type { Progress } from "../control/runner.ts";

const BAR_WIDTH = 24;
const PLAIN_EVERY_MS = 10_000;

/** On a terminal, one line that is redrawn. Elsewhere, a line now and then. */
export function progressBar(maxCostUsd: number): { show(progress: Progress): void; close(): void } {
  const stream = process.stderr;
  const isLive = stream.isTTY && process.env.TERM !== "dumb";
  let isLineOpen = false;
  let printedAtMs = 0;
  const close = () => {
    if (isLineOpen) stream.write("\n");
    isLineOpen = false;
  };
  return {
    show({ stage, done, total, errors, spentUsd }) {
      const bar = "#".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, "-");
      const line = `${stage} [${bar}] ${done}/${total}, $${spentUsd.toFixed(2)} of $${maxCostUsd}${errors > 0 ? `, ${counted(errors, "error")}` : ""}`;
      if (isLive) {
        stream.write(`\r${line.slice(0, stream.columns - 1)}\x1b[K`);
        isLineOpen = true;
        if (done === total) close();
      } else if (done === 0 || done === total || Date.now() - printedAtMs >= PLAIN_EVERY_MS) {
        printedAtMs = Date.now();
        note(line);
      }
    },
    close,
  };
}
