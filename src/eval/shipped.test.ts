import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homeOf } from "../config/home.ts";
import { noteVerdict, shipReportOf } from "./shipped.ts";

test("a harness is evaluated while a report of its hash says ship", () => {
  const folder = mkdtempSync(join(tmpdir(), "shipped-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const home = homeOf({ WALLEDBOX_HOME: folder });
  noteVerdict(home, "abc", "/first.html", false);
  expect(shipReportOf(home, "abc")).toBeUndefined();
  noteVerdict(home, "abc", "/second.html", true);
  noteVerdict(home, "abc", "/first.html", false);
  expect([shipReportOf(home, "abc"), shipReportOf(home, "abd")]).toEqual(["/second.html", undefined]);
  noteVerdict(home, "abc", "/second.html", false);
  expect(shipReportOf(home, "abc")).toBeUndefined();
});
