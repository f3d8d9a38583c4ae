// An owner's work on the dashboard's page, in Chromium. The tests follow each other.
import { expect, test } from "vitest";
import { JOURNAL } from "../../src/journal/cli/read-journal.ts";
import { readTask } from "../../src/tasks/cli/read-tasks.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { engine, reported } from "../support/backups.ts";
import {
  DESKTOP,
  HOSTILE,
  HOSTILE_SHOWN,
  HOSTILE_WORD,
  hasFocus,
  KEYBOARD,
  MOUSE,
  PHONE,
  tabTo,
} from "../support/browser.ts";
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
  shows,
  tab,
  usePage,
} from "../support/dashboard-page.ts";
import { hosts } from "../support/hosts.ts";
import { docker, succeeds, walledbox } from "../support/run.ts";

const QUESTION = `Which of these should the export use?\n\n${"- One more choice, with its reasons.\n".repeat(12)}Or none?`;

const finish = (line) => [
  {
    ...bash(`${line}; git add -A; git commit -qm 'Do the work'; walledbox done 'It is done.'`),
    usage: { output_tokens: 20_000 },
  },
  { text: "Done." },
];
const task = (id) => readTask(engine, box.name, id);

usePage("shop", 50);

test.for([
  { how: "with a mouse on a desktop", viewport: DESKTOP, hand: MOUSE, ids: ["t1", "t2", "t3"] },
  { how: "by keyboard alone at 360 px", viewport: PHONE, hand: KEYBOARD, ids: ["t4", "t5", "t6"] },
])("the owner steers tasks from the queue to a decision, $how", async ({ viewport, hand, ids }) => {
  const [asker, spare, other] = ids;
  const { press, write } = hand;
  const isFirst = hand === MOUSE;
  const confirm = async (name) => {
    await press(button(name, dialog()));
    await dialog().waitFor({ state: "hidden" });
  };
  const column = (name) => region(name).locator(".id").allInnerTexts();
  await hosts.model.play({
    match: `Export orders ${asker}`,
    steps: [bash(`walledbox ask --blocking '${QUESTION}'`), { text: "Asked." }],
  });
  await hosts.model.play({ match: `Speed up ${other}`, steps: finish("echo fast >search.txt") });
  await hosts.model.play({
    match: `Commas for ${asker}`,
    steps: finish(`printf 'const a = 1;\\nconst b = 2;\\n' >${asker}.js`),
  });
  await hosts.model.play({ match: `Rename b in ${asker}`, steps: finish(`sed -i s/b/better/ ${asker}.js`) });

  await open("/", viewport);
  await press(link("shop", card()));
  await press(button("Pause"));
  await confirm("Pause");
  await bothSay("paused");
  for (const text of [`Export orders ${asker}`, `Drop the old API ${spare}`, "Speed up"]) {
    await press(button("Add a task"));
    await write(page.getByLabel("What should the agent do?"), text);
    await confirm("Add to the queue");
  }
  await eventually(() => column("Queued")).toEqual(ids);
  await press(button(`Move up ${other}`));
  await eventually(() => column("Queued")).toEqual([asker, other, spare]);
  expect(await hasFocus(button(`Move up ${other}`))).toBe(true);
  await press(button(`Edit ${other}`));
  await write(page.getByLabel("What should the agent do?"), `Speed up ${other}`);
  await write(page.getByLabel("Budget in dollars"), "7.50");
  if (isFirst) await looksRight("edit-task");
  await confirm("Save");
  expect(await task(other)).toMatchObject({ title: `Speed up ${other}`, limits: { budgetUsd: 7.5 } });
  await press(button(`Cancel ${spare}`));
  await confirm("Cancel the task");
  await press(button(`Retry ${spare}`));
  await eventually(() => column("Queued")).toContain(spare);
  await press(button(`Cancel ${spare}`));
  await confirm("Cancel the task");

  await press(button("Resume"));
  await eventually(() => column("In review")).toEqual([other]);
  expect(await column("Waiting for you")).toEqual([asker]);
  await bothSay("waiting for you");
  if (isFirst) await looksRight("tasks");
  await press(link("walledbox"));
  const question = page.getByRole("article", { name: "Question in shop" });
  expect(await question.locator(".prose").innerText()).toBe(QUESTION);
  await eventually(() => page.title()).toBe("(2) walledbox");
  if (isFirst) await looksRight("overview");
  await write(question.getByLabel("Your answer"), `Commas for ${asker}`);
  await press(button("Answer"));

  await press(link(`Review ${other}`));
  await press(button("Reject"));
  await write(page.getByLabel("Why?"), "It is fast enough.");
  await confirm("Reject the task");
  expect(await task(other)).toMatchObject({ state: "rejected", ending: { text: "It is fast enough." } });

  await press(link("walledbox"));
  await press(link(`Review ${asker}`));
  await shows("const b = 2;");
  expect(await page.locator("main").innerText()).toMatch(
    /It is done\.\s+Check\s+passed on \w+: true.*\s+Cost\s+\$0\.2\d[\s\S]*1 commit\s+\w+ Do the work/,
  );
  if (isFirst) await button("Comment on added line 2").click();
  else {
    await tabTo(button("Comment on added line 1"));
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
  }
  await page.keyboard.type(`Rename b in ${asker}`);
  await press(button("Send back"));
  await write(page.getByLabel("What should change?"), "Nearly there.");
  if (isFirst) await looksRight("send-back");
  await confirm("Send back");
  await eventually(async () => (await task(asker)).state).toBe("review");
  await shows("3 sessions");
  await button("Accept").waitFor();
  expect((await requestsWith(`Rename b in ${asker}`))[0]).toMatch(
    new RegExp(`Nearly there.*${asker}\\.js:2.*const b = 2;.*Rename b`),
  );
  await shows("The agent has worked on this since");
  await press(button("Accept"));
  await shows("not the latest");
  expect((await task(asker)).state).toBe("review");
  await press(button("Read again"));
  await shows("const better = 2;");
  await press(button("Accept"));
  await eventually(async () => (await task(asker)).state).toBe("accepted");

  await press(tab("Sessions"));
  await press(link(`${other} Speed up`));
  const call = page.locator(".fold", { hasText: "search.txt" }).last();
  await call.waitFor();
  expect(await call.locator("pre").first().isVisible()).toBe(false);
  await press(call.locator("summary"));
  expect(await call.locator("pre").first().innerText()).toContain("walledbox done");
  if (isFirst) await looksRight("session");
  await press(tab("Inbox"));
  await write(page.getByLabel("Your message"), "x".repeat(4001));
  await press(button("Send"));
  await shows("Shorten this one by 1.");
});

test("the box's words stay text, and a diff of 20,000 lines can be read to its end while a larger one is cut", async () => {
  const files = `echo ${HOSTILE_WORD} >${HOSTILE_WORD}.html; seq -f 'let n%g = 0;' 20000 >big.js; seq 25000 >huge.txt`;
  await hosts.model.play({
    match: "Many lines",
    steps: [{ ...bash(`walledbox ask ${HOSTILE_WORD}`), text: HOSTILE }, ...finish(files)],
  });
  await open("/boxes/shop/tasks");
  const { id } = await reported(box, "task", "add", "Many lines");
  await link(id, region("In review")).click();
  const asText = async (within) => {
    await shows(HOSTILE_SHOWN, within);
    expect(await page.locator("#app img, #app b").count()).toBe(0);
  };
  await asText(page.getByRole("article", { name: "Question in shop" }));
  await asText(page.locator(".file summary"));
  await page.locator(".file").first().scrollIntoViewIfNeeded();
  await asText(page.locator(".line"));
  await shows("The rest of this file's changes are cut.");
  await shows(`walledbox diff ${id}`, region("Changes").locator(".notice code"));

  await page.locator(".file", { hasText: "big.js" }).locator(".lines > div").last().scrollIntoViewIfNeeded();
  await button("Comment on added line 20000").click();
  await page.keyboard.type("The last line");
  // Only the lines near the window are drawn one by one.
  expect(await page.locator(".line").count()).toBeLessThan(2000);
  await eventually(() => page.evaluate("history.state?.scrollY === scrollY")).toBe(true);
  await page.reload();
  expect(await page.getByLabel("Your comment on line 20000 of big.js").inputValue()).toBe("The last line");

  await link("1 session").click();
  await link("Many lines").click();
  await asText(region("Transcript"));
  await link("See its changes").click();
  await asText(page.locator(".file summary"));
  await looksRight("session-changes");
});

test("each view has its own address, its headings and its figures, and a suggested command works", async () => {
  const edit = "sed 's/^processes = .*/processes = 5000/' /walledbox/walls.toml";
  await succeeds(
    box.sh(
      `curl -s https://web.test/big/8 | wc -c; curl -s http://nas.test/; { echo '# looser'; ${edit}; } >/tmp/p.toml; walledbox propose /tmp/p.toml --reason 'The build needs more.'`,
    ),
  );
  await succeeds(box.cli(["storage"]));
  const headings = (name) => page.getByRole("table", { name, exact: true }).getByRole("columnheader").allInnerTexts();

  await open("/boxes/shop/inbox");
  const proposal = page.getByRole("article", { name: "Proposal in shop" });
  expect(await proposal.locator("pre").innerText()).toMatch(/^- .*processes = 4096\n\+ .*processes = 5000/);
  const [apply, decline] = await proposal.locator(".command code").allInnerTexts();
  expect(apply).toBe("walledbox apply 1 --box shop");
  await looksRight("inbox");
  await succeeds(walledbox(decline.split(" ").slice(1)));
  await proposal.waitFor({ state: "detached" });

  await KEYBOARD.press(tab("Network"));
  expect(await page.getByRole("row", { name: /^web\.test/ }).innerText()).toMatch(/8(\.\d+)? MiB/);
  await shows("private-address", region("Latest refusals"));
  expect(await headings("Hosts")).toEqual(["Host", "Allowed", "Refused", "Failed", "Received", "Sent", "Last seen"]);
  await page.getByRole("img", { name: "Received, by hour. Up: Bytes. Across: Time" }).locator("canvas").waitFor();
  await looksRight("network");

  await KEYBOARD.press(tab("Spending"));
  const { spending } = await reported(box, "status");
  expect(spending.lastDayUsd).toBeGreaterThan(0.1);
  await shows(`Last 24 hours$${spending.lastDayUsd.toFixed(2)}`, region("Spending"));
  await looksRight("spending");

  await KEYBOARD.press(tab("Storage"));
  await shows(/^Used[\d.]+ [KMG]iB of/);
  await looksRight("storage");

  await KEYBOARD.press(tab("Snapshots"));
  await succeeds(walledbox((await page.locator(".command code").first().innerText()).split(" ").slice(1)));
  await shows("on request");
  expect(await headings("Snapshots")).toEqual(["Taken", "Why", "System", "Size", "Stored", "To restore it"]);
  await looksRight("snapshots");
  await page.goBack();
  await region("Storage").waitFor();
  expect(page.url()).toBe(`${dashboard.url.origin}/boxes/shop/storage`);

  await KEYBOARD.press(tab("Sessions"));
  await page.getByRole("table").waitFor();
  await looksRight("sessions");
  // Sixty real sessions would take minutes, so the journal is given an older half.
  const old = Array.from({ length: 60 }, (_, n) =>
    JSON.stringify({
      format: 1,
      time: new Date(1e12 + n).toISOString(),
      type: "session-started",
      session: `20010909-014640-${1000 + n}`,
      task: `Old work ${n}.`,
    }),
  );
  await succeeds(
    docker(["exec", "-i", box.container("warden"), "tee", JOURNAL.earlierEvents], { input: `${old.join("\n")}\n` }),
  );
  await succeeds(box.cli(["stop"]));
  await KEYBOARD.press(link("Older"));
  await shows("Page 2 of 2");
  await page.reload();
  await link("Old work 0.").click();
  await shows("This transcript is no longer kept");

  await page.goto("/boxes/nobody/tasks");
  await shows("There is no box called nobody");
});
