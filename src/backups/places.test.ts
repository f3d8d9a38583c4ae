import { expect, test } from "vitest";
import { classifyPath, isSystemPath, isWithin, savedPath } from "./places.ts";

test.each([
  ["/var", "volume"],
  ["/workspace/a", "volume"],
  ["/variety", "layer"],
  ["/etc/passwd", "layer"],
  ["/etc/hosts", "unsaved"],
  ["/tmp/a", "unsaved"],
  ["/walledbox/mirror", "unsaved"],
])("%s is stored as %s", (path, place) => expect(classifyPath(path)).toBe(place));

test("a renewal of the system leaves what may be data", () => {
  const system = ["/etc", "/usr/bin/git", "/usr/local/bin/tool"];
  expect([...system, "/usr/local/pgsql/data", "/data", "/opt/app", "/library"].filter(isSystemPath)).toEqual(system);
  expect(isWithin("/data", "/")).toBe(true);
});

test("a typed path is resolved before it is judged", () => {
  expect([savedPath("src/../a"), savedPath("a", "/srv"), savedPath("/")]).toEqual(["/workspace/a", "/srv/a", "/"]);
  expect(() => savedPath("../tmp/a")).toThrow("Snapshots do not hold /tmp/a.");
  for (const typed of ["", "a\0b", "a".repeat(4097)]) expect(() => savedPath(typed)).toThrow("not a path");
});
