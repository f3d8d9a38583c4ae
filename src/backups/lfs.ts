// Git LFS keeps a file's content outside git, under its SHA-256, and commits a pointer to it.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { pipeline } from "node:stream/promises";

export const MAX_POINTER_BYTES = 1024;

export const lfsObjectName = (id: string) => `objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;

export const formatPointer = (id: string, size: number) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize ${size}\n`;

/** The objects that the pointers in a text name. */
export function findPointers(text: string): { id: string; size: number }[] {
  const pointers = text.matchAll(/^version https:\S+\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d{1,15})$/gm);
  return [...pointers].map(([, id = "", size]) => ({ id, size: Number(size) }));
}

/** Puts an object in a store, unless its content does not have the hash `id`. Resolves to whether it did. */
export async function storeLfsObject(store: string, id: string, content: AsyncIterable<Buffer>): Promise<boolean> {
  const [draft, path] = [`${store}/tmp/${randomUUID()}`, `${store}/${lfsObjectName(id)}`];
  const hash = createHash("sha256");
  async function* hashed() {
    for await (const chunk of content) {
      hash.update(chunk);
      yield chunk;
    }
  }
  mkdirSync(dirname(draft), { recursive: true });
  try {
    await pipeline(hashed(), createWriteStream(draft, { flush: true }));
    if (hash.digest("hex") !== id) return false;
    mkdirSync(dirname(path), { recursive: true });
    renameSync(draft, path);
    return true;
  } finally {
    rmSync(draft, { force: true });
  }
}
