import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { labWalls } from "../settings.ts";
import { testPage } from "../support/examples.ts";
import { agreeing, newShop } from "../support/examples-shop.ts";
import { lab } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";

testPage("docs/gvisor.md", async (page) => {
  const daemon = JSON.parse(readFileSync(new URL("../engines/gvisor.json", import.meta.url), "utf8"));
  expect(daemon.runtimes.runsc, "the runtime of the lab's engine").toEqual(JSON.parse(page.file("{")).runtimes.runsc);

  const shop = newShop();
  onTestFinished(shop.remove);
  shop.enter(page);
  shop.configure("walls.toml", { network: labWalls(lab).network });
  await page.sh("walledbox start");
  page.rename["runsc-overlay"] = "runsc";
  await page.sh("walledbox config set runtime runsc-overlay --yes", { code: 1 });

  await page.type("walledbox config set", agreeing);
  expect(await succeeds(shop.box.sh("dmesg"))).toContain("Starting gVisor");
  await page.typeRest();
});
