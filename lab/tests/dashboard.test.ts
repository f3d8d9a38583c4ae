// One path through the dashboard. dashboard-page.test.ts has the rest.
import { once } from "node:events";
import { request } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { inspect, launchBrowser, openPage, startDashboard } from "../support/browser.ts";
import { closeAll } from "../support/dashboard-page.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { docker, succeeds } from "../support/run.ts";

const BEFORE = `export function toCsv(orders) {
  const rows = orders.map((order) => [order.id, order.customer, order.total]);
  return rows.map((row) => row.join(",")).join("\\n");
}
`;
const AFTER = `// A field with a comma or a quote in it must be quoted.
const quote = (field) => (/[",]/.test(field) ? JSON.stringify(field) : field);

${BEFORE.replace("row.join", "row.map(quote).join")}`;

let box: LabBox;
let dashboard;
let browser;

beforeAll(async () => {
  const repo = sampleRepository({ "export.js": BEFORE, "check.sh": "grep -q quote export.js\n" });
  const settings = { tasks: { check: "sh check.sh" } };
  [box, dashboard, browser] = await Promise.all([
    startBox({ name: "shop", repo, settings }),
    startDashboard(),
    launchBrowser(),
  ]);
});
afterAll(() => closeAll(browser, dashboard, box));

test("it answers only its own host, origin and secret", async () => {
  const { url } = dashboard;
  const statusOf = async (method, path, headers) => {
    const [response] = await once(request(url, { method, path, headers, agent: false }).end(), "response");
    return response.resume().statusCode;
  };
  const authorization = `Bearer ${url.hash.slice(1)}`;
  expect(await statusOf("GET", "/api/overview", { authorization })).toBe(200);
  expect(await statusOf("GET", "/api/overview", {})).toBe(401);
  expect(await statusOf("POST", "/api/kill", { authorization: "Bearer guess", origin: url.origin })).toBe(401);
  expect(await statusOf("GET", "/api/overview", { authorization, host: `rebind.test:${url.port}` })).toBe(403);
  expect(await statusOf("POST", "/api/kill", { authorization, origin: "http://web.test" })).toBe(403);
});

test("in Chromium a task is added, reviewed and accepted, and the button kills", async () => {
  const summary = "A customer whose name has a comma no longer shifts the columns of the export.";
  const commit = `git commit -qam 'Quote fields that have a comma' && walledbox done '${summary}'`;
  await hosts.model.play({
    steps: [
      { ...bash(`cat >export.js <<'END'\n${AFTER}END\n${commit}`), usage: { output_tokens: 9000 } },
      { text: "Done." },
    ],
  });
  const { page, mishaps } = await openPage(browser, dashboard.url);
  const press = (name) => page.getByRole("button", { name, exact: true }).last().click();
  await page.getByText("Nothing needs you").waitFor();
  await page.getByRole("link", { name: "shop" }).click();
  await press("Add a task");
  await page.getByLabel("What should the agent do?").fill("Fix the CSV export");
  await press("Add to the queue");

  await page.getByRole("region", { name: "In review" }).getByRole("link").click();
  await page.getByText(summary).waitFor();
  await press("Comment on added line 2");
  await page.keyboard.type("CSV doubles a quote, and JSON puts a backslash before it.");
  expect(await page.locator(".line.added .token-keyword").first().innerText()).toBe("const");
  await page.getByRole("status").getByText("t1").waitFor({ state: "detached" });
  await page.evaluate("scrollTo(0, 0)");
  // The README's picture is the first of these.
  expect(await inspect(page, "review")).toEqual([]);
  await press("Accept");
  await page.locator(".badge", { hasText: "accepted" }).waitFor();
  expect((await reported(box, "task", "show", "t1")).state).toBe("accepted");

  await press("Kill every box");
  await press("Kill every box");
  await page.getByRole("dialog").waitFor({ state: "hidden" });
  expect(await succeeds(docker(["ps", "--quiet"]))).toBe("");
  await page.getByText("The kill switch is on").first().waitFor();
  expect(mishaps).toEqual([]);
});
