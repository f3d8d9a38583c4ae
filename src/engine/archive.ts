import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { packTar, unpackTar } from "modern-tar";
import type { Engine } from "./client.ts";

export type FileEntry = { path: string } & ({ content: string | Buffer; mode?: number } | { linkTo: string });

export async function tarOf(files: FileEntry[]): Promise<Buffer> {
  const entries = files.map((file) => {
    const header = { name: file.path, uid: 0, gid: 0 };
    if ("linkTo" in file) return { header: { ...header, type: "symlink" as const, linkname: file.linkTo, size: 0 } };
    const body = Buffer.from(file.content);
    return { header: { ...header, mode: file.mode ?? 0o644, size: body.length }, body };
  });
  return Buffer.from(await packTar(entries));
}

/**
 * The file at `path`, or the files in that folder, by name; none if it or the container is missing. It works on a
 * stopped container. All is held in memory, so use it on a helper's bounded files and never on the box.
 */
export async function readFiles(engine: Engine, container: string, path: string): Promise<Map<string, Buffer>> {
  const response = await engine.open("GET", `/containers/${container}/archive`, { query: { path }, allow: [404] });
  const archive = await buffer(response);
  const entries = response.statusCode === 404 ? [] : await unpackTar(archive);
  const files = entries.filter((entry) => entry.header.type === "file");
  return new Map(files.map((file) => [posix.basename(file.header.name), Buffer.from(file.data ?? [])]));
}

export async function readText(engine: Engine, container: string, path: string): Promise<string | undefined> {
  return (await readFiles(engine, container, path)).get(posix.basename(path))?.toString();
}
