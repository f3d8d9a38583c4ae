import { expect, test } from "vitest";
import { isStuck } from "./start-helper.ts";

test.each([
  ["failed to create task for container: task 3f2a: already exists", true],
  ["failed to create task for container: AlreadyExists: task 3f2a already exists: unknown", true],
  ["mkdir /run/containerd/io.containerd.runtime.v2.task/moby/3f2a: file exists: unknown", true],
  ["failed to create task for container: write /var/lib/docker/x: no space left on device", false],
  ["socket hang up", false],
])("%s", (text, expected) => {
  expect(isStuck(new Error(`The engine refused: ${text}`))).toBe(expected);
});
