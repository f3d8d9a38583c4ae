import { renameSync, writeFileSync } from "node:fs";

/** The hook runs on every turn, and loading write-file-atomic would cost more than all the rest of it. */
export function replaceFile(path: string, content: string | Buffer, { flush }: { flush: boolean }): void {
  writeFileSync(`${path}.${process.pid}.new`, content, { flush });
  renameSync(`${path}.${process.pid}.new`, path);
}
