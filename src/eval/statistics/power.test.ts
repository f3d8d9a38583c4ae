// decide.test.ts holds the formula itself to a simulation of the rule.
import { expect, test } from "vitest";
import { THRESHOLDS } from "../rule/thresholds.ts";
import { computePower, detectableEffect, probesFor } from "./power.ts";
import { seededRandom, shuffled } from "./random.ts";

test("five probes can detect nothing, since five gains have a p of 1/16", () => {
  expect([detectableEffect(5, THRESHOLDS), computePower(9, 5, THRESHOLDS)]).toEqual([null, 0]);
});

test.each([6, 20, 500])("what %d probes can detect passes four times in five", (probes) => {
  expect(computePower(detectableEffect(probes, THRESHOLDS), probes, THRESHOLDS)).toBeCloseTo(0.8, 3);
});

test("the probes needed are the fewest that do", () => {
  const needed = probesFor(0.5, THRESHOLDS);
  expect([needed - 1, needed].map((probes) => computePower(0.5, probes, THRESHOLDS) >= 0.8)).toEqual([false, true]);
});

test("a shuffle gives every order about equally often", () => {
  const random = seededRandom(1);
  const orders = Array.from({ length: 6000 }, () => shuffled(["a", "b", "c"], random).join(""));
  for (const order of ["abc", "acb", "bac", "bca", "cab", "cba"])
    expect(Math.abs(orders.filter((each) => each === order).length - 1000)).toBeLessThan(120);
});
