import { commandFor } from "../../box/cli/open-box.ts";
import { savedImageRepository } from "../../box/names.ts";
import { PARTS } from "../../engine/boxes.ts";
import type { StatusPart } from "../../status/cli/part.ts";
import { ageInDays, isOld } from "../image-age.ts";

/** The age of the oldest image under the box, the gate and the warden. Each keeps the one that it was made from. */
export const imagePart: StatusPart = async ({ engine, box }) => {
  const states = await Promise.all(PARTS.map((part) => engine.box(box.name).part(part).state()));
  const containers = states.filter((state) => state !== undefined);
  const ids = new Set(containers.map(({ imageId }) => imageId));
  const images = await Promise.all([...ids].map((id) => engine.images.inspect(id)));
  const times = images.flatMap((image) => image?.createdMs ?? []);
  if (times.length === 0) return { json: { image: null }, rows: [] };

  const advice = `${commandFor(box.name, "rebuild")} installs the current security updates`;
  // The engine dates such an image from when it was unpacked.
  if (containers.some(({ imageName }) => imageName.startsWith(savedImageRepository(box.name)))) {
    const text = `unpacked from a snapshot, so its age is unknown; ${advice}`;
    return { json: { image: { updated: null, ageDays: null, old: null } }, rows: [["Image", text]] };
  }
  const [createdMs, nowMs] = [Math.min(...times), Date.now()];
  const [ageDays, old] = [ageInDays(createdMs, nowMs), isOld(createdMs, nowMs)];
  return {
    json: { image: { updated: new Date(createdMs).toISOString(), ageDays, old } },
    rows: old ? [["Image", `${ageDays} days old; ${advice}`]] : [],
  };
};
