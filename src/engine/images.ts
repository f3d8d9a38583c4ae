import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import * as z from "zod";
import { Failure } from "../lib/failure.ts";
import { readLines, tryParseJson } from "../lib/lines.ts";
import type { Api } from "./api.ts";
import type { RegistryLogin } from "./registry-login.ts";

type Progress = { onOutput: (text: string) => void; signal: AbortSignal };

const progressSchema = z
  .object({
    stream: z.string(),
    status: z.string(),
    errorDetail: z.object({ message: z.string().optional() }),
    // Deprecated in favour of errorDetail.
    error: z.string(),
  })
  .partial();

/** The engine answers 200 at once and reports a failure in the stream. */
async function follow(response: IncomingMessage, { onOutput }: Progress): Promise<void> {
  for await (const line of readLines(response, 1024 * 1024)) {
    const { stream, status, errorDetail, error } = progressSchema.safeParse(tryParseJson(line)).data ?? {};
    if (errorDetail || error)
      throw new Failure(errorDetail?.message || error || "The engine failed without giving a reason.");
    onOutput(stream ?? (status ? `${status}\n` : ""));
  }
}

type Build = { reference: string; context: Buffer; args: Record<string, string>; onHostNetwork: boolean };

export function openImages(api: Api) {
  return {
    async has(reference: string): Promise<boolean> {
      return (await api.call("GET", `/images/${reference}/json`, { allow: [404] })).status !== 404;
    },
    async pull(reference: string, progress: Progress, login?: RegistryLogin) {
      // The engine wants the URL alphabet with padding, and Node's own "base64url" has none.
      const encoded = login && Buffer.from(JSON.stringify(login.credentials)).toString("base64");
      const headers = encoded ? { "x-registry-auth": encoded.replaceAll("+", "-").replaceAll("/", "_") } : undefined;
      const call = { query: { fromImage: reference }, headers, signal: progress.signal };
      await follow(await api.open("POST", "/images/create", call), progress);
    },
    async tag(source: string, reference: string): Promise<void> {
      const [repo, tag] = reference.split(":");
      await api.call("POST", `/images/${source}/tag`, { query: { repo, tag } });
    },
    /** Makes an image of a root file system's tar. */
    async import(reference: string, archive: Readable, progress: Progress) {
      const [repo, tag] = reference.split(":");
      const call = { query: { fromSrc: "-", repo, tag }, archive, signal: progress.signal };
      await follow(await api.open("POST", "/images/create", call), progress);
    },
    async build(build: Build, progress: Progress): Promise<void> {
      const query = {
        t: build.reference,
        buildargs: JSON.stringify(build.args),
        networkmode: build.onHostNetwork ? "host" : undefined,
        forcerm: true,
      };
      await follow(
        await api.open("POST", "/build", { query, archive: build.context, signal: progress.signal }),
        progress,
      );
    },
    /** The ids of a repository's images, newest first. */
    async list(repository: string): Promise<string[]> {
      const query = { filters: JSON.stringify({ reference: [repository] }) };
      const { body } = await api.call("GET", "/images/json", { query });
      return z
        .array(z.object({ Id: z.string() }))
        .parse(body)
        .map((image) => image.Id);
    },
    /** Removes an image or one of its tags, unless a container uses it. */
    async remove(reference: string): Promise<void> {
      await api.call("DELETE", `/images/${reference}`, { allow: [404, 409] });
    },
    /** Such as `linux/amd64`. The containerd image store may give none for an image that the engine cannot run. */
    async platform(reference: string): Promise<string | undefined> {
      const schema = z.object({ Os: z.string(), Architecture: z.string() }).partial();
      const { Os, Architecture } = schema.parse((await api.call("GET", `/images/${reference}/json`)).body);
      return Os && Architecture ? `${Os}/${Architecture}` : undefined;
    },
    async declaredVolumes(reference: string): Promise<string[]> {
      const schema = z.object({ Config: z.object({ Volumes: z.record(z.string(), z.unknown()).nullish() }).nullish() });
      return Object.keys(schema.parse((await api.call("GET", `/images/${reference}/json`)).body).Config?.Volumes ?? {});
    },
  };
}
