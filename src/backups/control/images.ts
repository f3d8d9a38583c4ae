// A snapshot holds a layer, and names the image under it. Before the engine may come to lack that image, in a
// rebuild or on the way to another machine, the image is saved in the store too.

import { existsSync } from "node:fs";
import { helperSpec } from "../../box/container-spec.ts";
import { partName, savedImageRepository } from "../../box/names.ts";
import type { ContainerState } from "../../engine/container.ts";
import { Failure } from "../../lib/failure.ts";
import { storageBounds } from "../../storage/settings.ts";
import { type Catalog, catalogSchema } from "../job-task.ts";
import { digestSchema, STORE } from "../snapshot.ts";
import { boxContainer, type JobContext, pipeTask, runTask } from "./run-task.ts";

/** The id that the container's image had where it was built. One put back from a store has that id as its tag. */
export function requireImageId(box: string, container: ContainerState): string {
  const [repository, tag] = container.imageName.split(":");
  return digestSchema.parse(repository === savedImageRepository(box) ? tag : container.imageId.replace("sha256:", ""));
}

/** An archive may name any id, so only walledbox's own images count. */
async function imageOnEngine({ engine, installed }: JobContext, id: string): Promise<string | undefined> {
  if ((await engine.images.list("walledbox")).includes(`sha256:${id}`)) return `sha256:${id}`;
  const saved = `${savedImageRepository(installed.name)}:${id}`;
  return (await engine.images.has(saved)) ? saved : undefined;
}

export async function readCatalog(context: JobContext, storeOf?: string): Promise<Catalog> {
  return catalogSchema.parse(await runTask(context, { type: "catalog" }, { storeOf }));
}

/** Puts the image in the store, unless it is there. Gives false if the engine has lost it. */
export async function saveImage(context: JobContext, id: string): Promise<boolean> {
  if (existsSync(`${STORE.images}/${id}.json`)) return true;
  const { engine, installed } = context;
  const current = await boxContainer(context);
  const isCurrent = current && requireImageId(installed.name, current) === id;
  const image = isCurrent ? current.imageId : await imageOnEngine(context, id);
  if (!image) return false;
  context.progress("Saving the system's image");
  const spec = helperSpec({ role: "backup", box: installed.name, image, command: ["true"], mounts: [] });
  const name = partName(installed.name, "backup-image");
  await engine.create({ ...spec, name });
  const container = engine.container(name);
  try {
    const { reserveBytes } = storageBounds(installed.walls.storage);
    await runTask(context, { type: "save-image", image: id, reserveBytes }, { input: container.exportFiles() });
    return true;
  } finally {
    await container.remove();
  }
}

/** The engine's name for the image `id`, which is put back from the store if need be. */
export async function provideImage(context: JobContext, id: string, storeOf?: string) {
  const { engine, installed } = context;
  const current = await boxContainer(context);
  if (current && requireImageId(installed.name, current) === id)
    return current.imageId === `sha256:${id}` ? current.imageId : current.imageName;
  const present = await imageOnEngine(context, id);
  if (present) return present;
  if (!(await readCatalog(context, storeOf)).images.includes(id)) {
    throw new Failure("The image that this snapshot is based on was removed from the engine.", {
      next: "Restore the parts that you need with --path, such as --path /workspace. Nothing was changed.",
    });
  }
  context.progress("Unpacking the system's image");
  // Under another name until the job has vouched for all of it.
  const draft = `${savedImageRepository(installed.name)}:draft`;
  const reference = `${savedImageRepository(installed.name)}:${id}`;
  const quiet = { onOutput: () => {}, signal: new AbortController().signal };
  const task = { type: "send-image", image: id } as const;
  await pipeTask(context, task, (tar) => engine.images.import(draft, tar, quiet), { storeOf });
  await engine.images.tag(draft, reference);
  await engine.images.remove(draft);
  return reference;
}
