import { expect, test } from "vitest";
import { partName } from "../names.ts";
import { checkedBoxName, impliedBox } from "./choose-box.ts";

test("the box meant is this folder's, else the only one", () => {
  const boxes = [
    { name: "app", source: "/code/app" },
    { name: "plugin", source: "/code/app/plugin" },
    { name: "empty", source: "" },
  ];
  expect(impliedBox(boxes, "/code/app/src").name).toBe("app");
  expect(impliedBox(boxes, "/code/app/plugin").name).toBe("plugin");
  expect(() => impliedBox(boxes, "/code/application")).toThrow('several boxes: "app", "plugin", "empty"');
  expect(() => impliedBox(boxes, "/code/application")).toThrow(
    expect.objectContaining({ next: expect.stringContaining("start --repo .") }),
  );
  expect(impliedBox(boxes.slice(0, 1), "/elsewhere").name).toBe("app");
  expect(impliedBox([], "/elsewhere")).toBeUndefined();
});

test.each(["", " a", "..", "../a", "a\\b", "a\nb", "a\u202eb", "x".repeat(121)])("%j cannot name a box", (name) => {
  expect(() => checkedBoxName(name)).toThrow("The box name");
});

test("any other name stays as typed, and has engine names of its own", () => {
  const names = ["my box", "my-box", "My-Box", "my_box", "мой", "箱", 'it\'s "$(x)"', "a.box", "a"];
  expect(names.map(checkedBoxName)).toEqual(names);
  expect(checkedBoxName("e\u0301")).toBe("é");
  const containers = names.map((name) => partName(name, "box"));
  expect(new Set(containers).size).toBe(names.length);
  for (const container of containers) expect(container).toMatch(/^[a-z0-9][a-z0-9_.-]+$/);
});
