import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash, waitUntilDone } from "../support/agent.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { begin, CLI, docker, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const HOSTILE = '<img src="http://web.test/beacon" onerror="document.title=1"></pre><script>document.title=1</script>';
let box: LabBox;
let dashboard;
let browser;
let url;

beforeAll(async () => {
  box = await startBox({ name: "game-server", repo: sampleRepository() });
  await hosts.model.play({
    steps: [
      {
        ...bash("curl -s https://web.test/big/8 | wc -c; curl -s http://nas.test/ | head -n 1"),
        text: "I will fetch the level data.",
        usage: { output_tokens: 40_000 },
      },
      bash("git commit --allow-empty -m 'Keep scores across restarts'"),
      bash("walledbox ask 'Should old scores expire?'; walledbox done 'Scores now survive a restart.'"),
      { text: "Scores now survive a restart." },
    ],
  });
  await succeeds(box.cli(["run", "Keep the scores across restarts"]));
  await waitUntilDone(box);
  // The warden waits a while before its first measurement.
  await succeeds(box.cli(["storage"]));
  dashboard = begin(CLI, ["dashboard", "--json"]);
  url = new URL((await waitFor("the address", () => JSON.parse(dashboard.output.stdout))).url);
  browser = await chromium.launch({
    executablePath: "/usr/bin/chromium",
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
});
afterAll(async () => {
  await browser?.close();
  dashboard?.child.kill();
  await hosts.model.reset();
  await walledbox(["release"]);
  await box?.destroy();
});

test("it answers only its own host, origin and secret", async () => {
  const statusOf = async (method, path, headers) => {
    const [response] = await once(request(url, { method, path, headers, agent: false }).end(), "response");
    return response.resume().statusCode;
  };
  const authorization = `Bearer ${url.hash.slice(1)}`;
  expect(await statusOf("GET", "/boxes", { authorization })).toBe(200);
  expect(await statusOf("GET", "/boxes", {})).toBe(401);
  expect(await statusOf("POST", "/kill", { authorization: "Bearer guess" })).toBe(401);
  expect(await statusOf("GET", "/boxes", { authorization, host: `rebind.test:${url.port}` })).toBe(403);
  expect(await statusOf("POST", "/kill", { authorization, origin: "http://web.test" })).toBe(403);
  expect(await statusOf("GET", "/kill", { authorization })).toBe(404);
});

test("in Chromium it tells the box's story as text, loads nothing else, and its button kills", async () => {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
  const origins = new Set();
  page.on("request", (sent) => origins.add(new URL(sent.url()).origin)).on("dialog", (dialog) => dialog.accept());
  await page.goto(url.href);
  const shown = await page.locator("section").innerText();
  for (const text of [
    "game-server running",
    "1 session, 1 commit",
    "Should old scores expire?",
    "Keep scores across restarts",
  ])
    expect(shown).toContain(text);
  expect(shown).toMatch(/Hosts contacted[\s\S]*web\.test\s+\d+\s+8(\.\d+)? MiB[\s\S]*Refused\s+nas\.test/);
  expect(await page.locator("svg rect:not([height='0'])").count()).toBeGreaterThanOrEqual(2);
  // This is how the README's picture is made.
  for (const colorScheme of process.env.SCREENSHOTS ? ["light", "dark"] : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `dashboard-${colorScheme}.png`), fullPage: true });
  }

  await succeeds(box.cli(["exec", "--", "walledbox", "ask", HOSTILE]));
  await page.getByText(HOSTILE).waitFor();
  expect([await page.title(), await page.locator("main img, main script").count(), [...origins]]).toEqual([
    "walledbox",
    0,
    [url.origin],
  ]);

  await page.getByRole("button", { name: "Kill every box" }).click();
  await page.getByText("Every box has stopped.").waitFor();
  expect(await succeeds(docker(["ps", "--quiet"]))).toBe("");
  await page.getByText("The kill switch is on").waitFor();
});
