// The dashboard's page while a box works, hangs, stops and is killed. The tests follow each other.
import { expect, onTestFinished, test } from "vitest";
import { bash, requestsWith } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { afterNextFrame, hasFocus, KEYBOARD, PHONE } from "../support/browser.ts";
import {
  bothSay,
  box,
  button,
  card,
  dashboard,
  dialog,
  eventually,
  link,
  looksRight,
  open,
  page,
  region,
  restartDashboard,
  shows,
  stateOnPage,
  tab,
  usePage,
} from "../support/dashboard-page.ts";
import { hosts } from "../support/hosts.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";
import { avoidMidnight } from "../support/wait.ts";

const DOLLAR = { usage: { output_tokens: 100_000 } };

const sh = (line) => succeeds(docker(["exec", box.container(), "bash", "-c", line]));
const held = (name) => bash(`until [ -e /srv/${name} ]; do sleep 0.2; done; echo after-${name}`);

usePage("blog", 1.5);

test("a live transcript is followed or read back, and no update takes the focus, a selection or the place", async () => {
  // Claude Code refuses a tool that it lacks at once, so this makes a long transcript quickly.
  const read = { name: "Skim", input: { file_path: "README.md" } };
  await hosts.model.play({
    match: "Read a lot",
    steps: [
      { text: "The beginning.", tools: Array(120).fill(read) },
      held("one"),
      held("two"),
      held("three"),
      bash("walledbox done Read"),
      { text: "The end." },
    ],
  });
  await succeeds(box.cli(["run", "Read a lot"]));
  onTestFinished(() => sh("touch /srv/one /srv/two /srv/three").then(() => {}));
  await open("/", PHONE);
  await bothSay("working");
  await KEYBOARD.press(link("Watch", card()));
  const entry = (text) => page.locator("summary", { hasText: text });
  const isInSight = async (target) => {
    const { y } = await target.boundingBox();
    return y > -40 && y < PHONE.height;
  };
  await entry("/srv/one").waitFor();
  await sh("touch /srv/one");
  await eventually(() => isInSight(entry("/srv/two"))).toBe(true);

  const earlier = page.locator("[data-index='150'] summary");
  await earlier.focus();
  await earlier.locator("strong").selectText();
  await button("Follow").waitFor();
  await afterNextFrame(page);
  const place = async () => [
    Math.round((await earlier.boundingBox()).y),
    await page.evaluate("String(getSelection())"),
  ];
  const before = await place();
  expect(before[1]).not.toBe("");
  const title = await page.title();
  await sh("touch /srv/two");
  await succeeds(box.sh("walledbox ask 'Is this enough?'"));
  await entry("/srv/three").waitFor();
  await eventually(() => page.title()).not.toBe(title);
  expect([await place(), await hasFocus(earlier)]).toEqual([before, true]);

  await eventually(() => page.url()).toMatch(/\?at=1[2-5]\d$/);
  await page.reload();
  await eventually(() => isInSight(earlier)).toBe(true);
  await page.getByRole("button", { name: "Show earlier entries" }).click();
  await button("Go to the start").click();
  await eventually(() => isInSight(page.getByText("The beginning."))).toBe(true);
  await button("Follow").click();
  await eventually(() => isInSight(entry("/srv/three"))).toBe(true);

  await tab("Inbox").click();
  await KEYBOARD.write(page.getByLabel("Your answer"), "Half an ans");
  await succeeds(box.cli(["inbox", "--clear"]));
  await shows("This question is no longer open.");
  await page.keyboard.type("wer");
  expect(await page.getByLabel("Your answer").inputValue()).toBe("Half an answer");
  await button("Discard").click();
  await KEYBOARD.write(page.getByLabel("Your message"), "Read the licence too.");
  await KEYBOARD.press(button("Send"));
  await eventually(() => page.getByLabel("Your message").inputValue()).toBe("");
  await sh("touch /srv/three");
  await eventually(async () => (await requestsWith("Read the licence too.")).length).toBeGreaterThan(0);
  await shows("The agent has finished");
  await KEYBOARD.press(button("Clear the inbox"));
  await KEYBOARD.press(button("Clear", dialog()));
  await shows("The inbox is empty");
  await bothSay("idle");
});

test("the page and status agree on a single run, a silent warden, a stop in mid-session and a spent budget", async () => {
  await avoidMidnight(5);
  await hosts.model.play({ match: "Count the sheep", steps: [{ ...bash("true"), ...DOLLAR }, { hang: true }] });
  await open("/", PHONE);
  const once = box.cli(["run", "Count the sheep", "--once"]);
  await shows(/\$1\.\d\d of \$1\.50 today/, card());
  await shows("Count the sheep", card());
  await bothSay("working");

  const signal = (name) => succeeds(docker(["kill", `--signal=${name}`, box.container("warden")]));
  await signal("STOP");
  try {
    await bothSay("unknown");
    await link("Watch", card()).click();
    await shows("Following the session");
  } finally {
    await signal("CONT");
  }
  await page.goto("/");
  await succeeds(box.cli(["stop"]));
  await once;
  await shows("walledbox start --box blog", card().locator("code"));
  await bothSay("stopped");
  // The request that was cut short is charged too.
  const { todayUsd } = (await reported(box, "status")).spending;
  expect(todayUsd).toBeGreaterThanOrEqual(1);
  await shows(`$${todayUsd.toFixed(2)} of $1.50 today`, card());
  expect(await page.locator("main").innerText()).not.toContain("`");

  await succeeds(walledbox(["start", "--box", "blog"]));
  await succeeds(box.cli(["run", "Count the sheep again"]));
  await bothSay("out of budget");
  await looksRight("overview-out-of-budget");
});

test("a server that hangs is said to, and no state is shown as if it were known", async () => {
  await open();
  const { workState } = await reported(box, "status");
  await eventually(stateOnPage).toBe(workState);
  dashboard.child.kill("SIGSTOP");
  onTestFinished(() => void dashboard.child.kill("SIGCONT"));
  await shows("The dashboard's server does not answer.");
  expect(await stateOnPage()).toBe("unknown");
  await eventually(() => page.title()).toBe("(not connected) walledbox");
  await looksRight("stale");
  dashboard.child.kill("SIGCONT");
  await eventually(stateOnPage).toBe(workState);
  expect(await region("Notices").isVisible()).toBe(false);
});

test("with a wrong secret a kill says that it failed, and is then not offered", async () => {
  await open();
  await button("Kill every box").click();
  await restartDashboard();
  await button("Kill every box", dialog()).click();
  await shows(/The kill failed.*The secret is missing or wrong/, dialog());
  expect(await succeeds(docker(["ps", "--format={{.Names}}"]))).toContain(box.container("warden"));
  await page.reload();
  await shows("This page does not have the dashboard's secret.");
  expect(await button("Kill every box").count()).toBe(0);
  await looksRight("wrong-secret");
  await page.goto(dashboard.url.href);
  await card().waitFor();
});

test("a kill is shown while a word is selected, fits 320 px, and is no longer shown once it is over", async () => {
  await open("/", { width: 320, height: 640 });
  await KEYBOARD.press(button("Kill every box"));
  await KEYBOARD.press(button("Kill every box", dialog()));
  await dialog().waitFor({ state: "hidden" });
  const notice = region("Notices").getByRole("alert");
  const { width, height } = await notice.boundingBox();
  expect([width > 250, height < 160]).toEqual([true, true]);
  await bothSay("stopped");
  await looksRight("killed");

  await succeeds(walledbox(["release"]));
  await succeeds(box.cli(["start"]));
  await notice.waitFor({ state: "detached" });
  await eventually(stateOnPage).toMatch(/^(out of budget|working)$/);
  expect(await page.locator("body").innerText()).not.toMatch(/Every box has|kill switch is on/);

  await page.getByRole("heading", { name: "Overview" }).selectText();
  await succeeds(walledbox(["kill"]));
  await shows("The kill switch is on", notice);
  expect(await page.evaluate("String(getSelection())")).toBe("Overview");
});
