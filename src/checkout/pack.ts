// The archive is written here and not by the machine's tar. macOS's tar decomposes accented letters in names, and
// git in the box would take those for other files.
import { createReadStream, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { createTarPacker, type TarHeader } from "modern-tar";
import { pathIn } from "./git.ts";

/** Each name in the box, in latin1, with the path on this machine that holds it. */
export type FileList = Map<string, Buffer>;

const BATCH_BYTES = 1024 * 1024;

type Packer = ReturnType<typeof createTarPacker>["controller"];

async function addEntry(packer: Packer, header: TarHeader, body: AsyncIterable<Buffer> | Buffer[] = []): Promise<void> {
  const writer = packer.add(header).getWriter();
  for await (const chunk of body) await writer.write(chunk);
  await writer.close();
}

/** GNU's records for long names take any bytes, where a header takes only UTF-8. */
function addName(packer: Packer, type: "gnu-long-name" | "gnu-long-link-name", name: Buffer): Promise<void> {
  return addEntry(packer, { name: "././@LongLink", type, size: name.length + 1 }, [name, Buffer.alloc(1)]);
}

async function addFile(packer: Packer, name: string, path: Buffer): Promise<void> {
  const stats = lstatSync(path);
  const fitsHeader = /^[ -~]{1,98}$/.test(name);
  const header = {
    name: fitsHeader ? `./${name}` : "-",
    size: 0,
    mode: stats.mode & 0o7777,
    mtime: new Date(Math.max(stats.mtimeMs, 0)),
  };
  if (!fitsHeader) await addName(packer, "gnu-long-name", Buffer.from(`./${name}`, "latin1"));
  if (stats.isDirectory()) return addEntry(packer, { ...header, type: "directory" });
  if (stats.isSymbolicLink()) {
    await addName(packer, "gnu-long-link-name", readlinkSync(path, "buffer"));
    return addEntry(packer, { ...header, type: "symlink", linkname: "-" });
  }
  // A file that grows meanwhile, such as a log, is cut at the size in its header.
  if (stats.size > BATCH_BYTES)
    return addEntry(packer, { ...header, size: stats.size }, createReadStream(path, { end: stats.size - 1 }));
  const content = readFileSync(path);
  return addEntry(packer, { ...header, size: content.length }, [content]);
}

async function addFiles(packer: Packer, files: FileList): Promise<void> {
  for (const [name, path] of files) await addFile(packer, name, path);
  packer.finalize();
}

/** Each write to gzip waits for another thread, which is too slow to do for every header. */
async function* inBatches(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  const batch: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    batch.push(chunk);
    bytes += chunk.length;
    if (bytes < BATCH_BYTES) continue;
    yield Buffer.concat(batch.splice(0));
    bytes = 0;
  }
  yield Buffer.concat(batch);
}

/** A compressed tar, so that one that is cut short anywhere fails to unpack. */
export function packFiles(files: FileList): Readable {
  // Nothing is read, and so nothing fails, before a reader is there to meet the error.
  async function* compressed() {
    const { readable, controller } = createTarPacker();
    addFiles(controller, files).catch((error) => controller.error(error));
    yield* pipeline(inBatches(readable), createGzip({ level: 1, chunkSize: BATCH_BYTES }), () => {});
  }
  return Readable.from(compressed(), { objectMode: false });
}

/** The file or folder `name` in `parent`, with all that is under it. Links are not followed. */
export function listTree(parent: string, name: string, files: FileList = new Map()): FileList {
  const path = pathIn(parent, name);
  const stats = lstatSync(path);
  if (stats.isFile() || stats.isSymbolicLink() || stats.isDirectory()) files.set(name, path);
  if (stats.isDirectory()) for (const inner of readdirSync(path, "latin1")) listTree(parent, `${name}/${inner}`, files);
  return files;
}
