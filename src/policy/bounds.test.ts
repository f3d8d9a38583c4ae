import { expect, test } from "vitest";
import { formatSize, parseSize } from "../lib/size.ts";
import { classifyUsage, storageBounds, storageSchema } from "../storage/settings.ts";
import { capsOn, limitsSchema, unwaivedCaps } from "./limits.ts";
import { dailyCapUsd } from "./model.ts";

const GIB = 1024 ** 3;

test.each([
  [1, 0.7, 1, 0.5],
  [4, 15.6, 3, 7.5],
  [64, 256, 8, 16],
])("a machine of %d cores and %d GiB gives a box %d and %d", (cores, memory, cpus, boxMemory) => {
  expect(capsOn({ cpus: cores, memoryBytes: memory * GIB }, limitsSchema.parse({}))).toEqual({
    cpus,
    memoryBytes: boxMemory * GIB,
    processes: 4096,
  });
});

test.each([
  [[], {}],
  [["cpus"], { cpus: 0 }],
  [["memory"], { memoryBytes: 0 }],
  [["processes"], { processes: 0 }],
])("waiving %j lifts no other cap", (waive, lifted) => {
  const caps = { cpus: 1, memoryBytes: GIB, processes: 99 };
  expect(unwaivedCaps(caps, { waive })).toEqual({ ...caps, ...lifted });
});

test("each storage level begins at its share of the budget", () => {
  expect([69, 70, 84, 85, 99, 100].map((used) => classifyUsage(used, 100)).join(" ")).toBe(
    "ok warning warning repair-only repair-only full",
  );
  expect(storageBounds(storageSchema.parse({}))).toEqual({ budgetBytes: 40 * GIB, reserveBytes: 4 * GIB });
  expect(storageBounds({ budget: "?", reserve: "?" })).toEqual({ budgetBytes: 0, reserveBytes: Infinity });
});

test("an API key has a spending cap unless the owner turns it off", () => {
  const capsOf = (daily_cap_usd) =>
    [false, true].map((isSubscription) => dailyCapUsd({ daily_cap_usd }, isSubscription));
  expect([undefined, 0, "off"].map(capsOf)).toEqual([
    [50, null],
    [0, 0],
    [null, null],
  ]);
});

test("sizes are read and written in powers of 1024", () => {
  const typed = [" 1,5 GB ", "1.25g", "512Mi", "100b", "2 TiB"];
  expect(typed.map((text) => formatSize(parseSize(text)))).toEqual([
    "1.5 GiB",
    "1.25 GiB",
    "512 MiB",
    "100 B",
    "2 TiB",
  ]);
  expect(["-4g", "4g more", "4", "g", "1,024 MB"].flatMap((text) => parseSize(text) ?? [])).toEqual([]);
});
