import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { resolveHome } from "../config/home.ts";
import { findShipReport, noteVerdict } from "./shipped.ts";

test("a harness is evaluated while a report of its hash says ship", () => {
  const folder = mkdtempSync(join(tmpdir(), "shipped-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const home = resolveHome({ WALLEDBOX_HOME: folder });
  noteVerdict(home, "abc", "/first.html", false);
  expect(findShipReport(home, "abc")).toBeUndefined();
  noteVerdict(home, "abc", "/second.html", true);
  noteVerdict(home, "abc", "/first.html", false);
  expect([findShipReport(home, "abc"), findShipReport(home, "abd")]).toEqual(["/second.html", undefined]);
  noteVerdict(home, "abc", "/second.html", false);
  expect(findShipReport(home, "abc")).toBeUndefined();
});
