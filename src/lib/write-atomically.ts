import { writeFileSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";

/** After a crash or a failure the file is either whole or as it was. It keeps its mode, and a link stays a link. */
export function writeAtomically(path: string, content: string, mode?: number): void {
  // The library does not notice when a full disk takes only a part of its write, and writeFileSync does.
  writeFileAtomic.sync(path, "", { mode, tmpfileCreated: (draft) => writeFileSync(draft, content) });
}
