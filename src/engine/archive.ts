import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { packTar, unpackTar } from "modern-tar";
import { Failure } from "../lib/failure.ts";
import type { Api } from "./api.ts";

export type FileEntry = { path: string } & ({ content: string | Buffer; mode?: number } | { linkTo: string });

export async function packFiles(files: FileEntry[]): Promise<Buffer> {
  const entries = files.map((file) => {
    const header = { name: file.path, uid: 0, gid: 0 };
    if ("linkTo" in file) return { header: { ...header, type: "symlink" as const, linkname: file.linkTo, size: 0 } };
    const body = Buffer.from(file.content);
    return { header: { ...header, mode: file.mode ?? 0o644, size: body.length }, body };
  });
  return Buffer.from(await packTar(entries));
}

/** The engine cannot open the container's files at all, which says nothing about what they hold. */
export class Unreadable extends Failure {}

/** A 404 also comes when the source of a bind mount is gone, as it can be after WSL restarts. */
async function isOpenable(api: Api, container: string): Promise<boolean> {
  const url = `/containers/${container}`;
  const root = await api.call("HEAD", `${url}/archive`, { query: { path: "/" }, allow: [404, 500] });
  return root.status === 200 || (await api.call("GET", `${url}/json`, { allow: [404] })).status === 404;
}

/**
 * The file at `path`, or the files in that folder, by name; none if it or the container is missing. It works on a
 * stopped container. All is held in memory, so use it on a helper's bounded files and never on the box.
 */
export async function readFiles(api: Api, container: string, path: string): Promise<Map<string, Buffer>> {
  const response = await api.open("GET", `/containers/${container}/archive`, { query: { path }, allow: [404, 500] });
  const archive = await buffer(response);
  if (response.statusCode === 500 || (response.statusCode === 404 && !(await isOpenable(api, container)))) {
    throw new Unreadable(`The engine cannot open the files of the container ${container}.`, {
      output: response.statusCode === 500 ? archive.toString() : "The source of one of its mounts is missing.",
      next: "Run `walledbox start` for the box, which recreates that container. No data is lost.",
    });
  }
  const entries = response.statusCode === 404 ? [] : await unpackTar(archive);
  const files = entries.filter((entry) => entry.header.type === "file");
  return new Map(files.map((file) => [posix.basename(file.header.name), Buffer.from(file.data ?? [])]));
}
