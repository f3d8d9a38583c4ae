import { plainLine } from "../lib/plain-text.ts";
import { note } from "./output.ts";

const REMIND_EVERY_MS = 15_000;

/** Prints each stage of long work, and a sign of life while one lasts. */
export async function showProgress<T>(work: (progress: (text: string) => void) => Promise<T>): Promise<T> {
  const startedMs = Date.now();
  const remind = () => note(`Still working (${Math.round((Date.now() - startedMs) / 1000)} s)`);
  const timer = setInterval(remind, REMIND_EVERY_MS);
  try {
    return await work((text) => {
      note(`${plainLine(text)}...`);
      timer.refresh();
    });
  } finally {
    clearInterval(timer);
  }
}
