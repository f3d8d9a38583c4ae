import { expect, test } from "vitest";
import { createJoinableChanges } from "./joinable-changes.ts";

function begin(changes, key) {
  const work = {};
  work.result = changes.start(key, (tell) => new Promise((finish) => Object.assign(work, { tell, finish })));
  return work;
}

test("a repeat hears the present stage and the later ones, and gets the first one's result", async () => {
  const [changes, heard] = [createJoinableChanges(), []];
  const work = begin(changes, "restore a");
  work.tell("Stopping");
  work.tell("Saving");
  const joined = changes.join("restore a", (text) => heard.push(text));
  work.tell("Switching");
  work.finish("done");
  expect([await joined, heard.slice(1)]).toEqual(["done", ["Saving", "Switching"]]);
  expect(changes.join("restore a", () => {})).toBeUndefined();
});

test("a change that another will overwrite cannot be joined", () => {
  const changes = createJoinableChanges();
  begin(changes, "restore a");
  expect(changes.join("restore b", () => {})).toBeUndefined();
  begin(changes, "restore b");
  expect(changes.join("restore a", () => {})).toBeUndefined();
});
