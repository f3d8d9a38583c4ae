// One box, the dashboard and a page of it, for the length of a test file.
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { reported } from "./backups.ts";
import { type LabBox, startBox } from "./box.ts";
import { DESKTOP, inspect, launchBrowser, openPage, startDashboard } from "./browser.ts";
import { hosts } from "./hosts.ts";
import { sampleRepository } from "./lab.ts";
import { walledbox } from "./run.ts";

export let box: LabBox;
export let dashboard: Awaited<ReturnType<typeof startDashboard>>;
export let page: Page;
let browser: Browser;
let mishaps: string[];

/** Each part is missing if the set-up failed before it. */
export async function closeAll(chromium?: Browser, server?: typeof dashboard, served?: LabBox): Promise<void> {
  await chromium?.close();
  server?.child.kill();
  await hosts.model.reset();
  await walledbox(["release"]);
  await served?.destroy();
}

/** The model's output costs $10 for a million tokens. */
export function usePage(name: string, dailyCapUsd: number): void {
  beforeAll(async () => {
    const model = { prices: { "claude-lab": { input: 0.000001, output: 10 } }, daily_cap_usd: dailyCapUsd };
    box = await startBox({
      name,
      repo: sampleRepository(),
      walls: { model, limits: { processes: 4096 }, sessions: { rest_seconds: 0.1 } },
      settings: { model: "claude-lab", tasks: { check: "true" } },
    });
    [dashboard, browser] = await Promise.all([startDashboard(), launchBrowser()]);
    await hosts.model.reset();
  });
  afterEach(async ({ task }) => {
    if (task.result?.state === "fail")
      console.log(task.name, page.url(), (await page.locator("body").innerText()).slice(0, 1500));
    await page.context().close();
    expect(mishaps).toEqual([]);
  });
  afterAll(() => closeAll(browser, dashboard, box));
}

export async function open(path = "/", viewport = DESKTOP): Promise<void> {
  ({ page, mishaps } = await openPage(browser, new URL(path + dashboard.url.hash, dashboard.url), viewport));
}

/** On the same port, with a new secret. */
export async function restartDashboard(): Promise<void> {
  dashboard.child.kill();
  await dashboard.result;
  dashboard = await startDashboard(dashboard.url.port);
}

type Within = Page | Locator;

export const eventually = (look: () => unknown) => expect.poll(look, { timeout: 90_000, interval: 250 });
export const button = (name: string, within: Within = page) => within.getByRole("button", { name, exact: true });
export const link = (name: string, within: Within = page) => within.getByRole("link", { name });
export const region = (name: string) => page.getByRole("region", { name, exact: true });
export const dialog = () => page.getByRole("dialog");
export const card = () => page.getByRole("article", { name: `Box ${box.name}` });
export const tab = (name: string) => link(name, page.getByRole("navigation"));
export const shows = (text: string | RegExp, within: Within = page) => within.getByText(text).first().waitFor();
export const stateOnPage = () => page.locator(".box-state .badge").innerText();
export const looksRight = async (name: string) => expect.soft(await inspect(page, name)).toEqual([]);

const colours = new Map<string, string>();

/** The page and `status` give this state, and no other state has had its colour. */
export async function bothSay(state: string): Promise<void> {
  await eventually(stateOnPage).toBe(state);
  expect((await reported(box, "status")).workState).toBe(state);
  const colour = await page.evaluate<string>(
    "getComputedStyle(document.querySelector('.box-state .badge')).backgroundColor",
  );
  expect(colours.get(colour) ?? state).toBe(state);
  colours.set(colour, state);
}
