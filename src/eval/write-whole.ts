import { renameSync, writeFileSync } from "node:fs";

/** After a crash the file is either all there or as it was. */
export function writeWhole(path: string, content: string): void {
  const draft = `${path}.${process.pid}.new`;
  writeFileSync(draft, content, { flush: true });
  renameSync(draft, path);
}
