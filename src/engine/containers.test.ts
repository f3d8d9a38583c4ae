import { expect, test, vi } from "vitest";
import { helperSpec } from "../box/container-spec.ts";
import { Failure } from "../lib/failure.ts";
import { createContainer } from "./containers.ts";

const spec = helperSpec({ role: "job", box: "shop", image: "walledbox:1", command: ["true"], mounts: [] });

function apiThatRefusesOnce(message) {
  const call = vi
    .fn(async () => ({ status: 201 }))
    .mockRejectedValueOnce(new Failure(`The engine refused: ${message}`));
  return { name: "Docker", call };
}

// The race is too rare to bring about on a real engine. These are Docker 26's words.
test("a container is made again if another was filling its new volume at that moment", async () => {
  const path = "/var/lib/docker/volumes/walledbox-shop.setup/_data/programs";
  const api = apiThatRefusesOnce(`failed to mkdir ${path}: mkdir ${path}: file exists`);
  await createContainer(api, spec);
  expect(api.call).toHaveBeenCalledTimes(2);
});

test("any other refusal is final", async () => {
  const api = apiThatRefusesOnce("No such image: walledbox:1");
  await expect(createContainer(api, spec)).rejects.toThrow("No such image");
  expect(api.call).toHaveBeenCalledTimes(1);
});
