// A box exists before its set-up is worked out. This empty file lets a repeat of its first `start` still count as one.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../../config/home.ts";
import { shortHash } from "../../lib/short-hash.ts";

export function unfinishedStart(home: Home, box: string) {
  const path = join(home.unfinishedStarts, shortHash(box));
  return {
    exists: () => existsSync(path),
    begin(): void {
      mkdirSync(home.unfinishedStarts, { recursive: true });
      writeFileSync(path, "");
    },
    end: () => rmSync(path, { force: true }),
  };
}
