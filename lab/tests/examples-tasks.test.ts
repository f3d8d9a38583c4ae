// The pages on tasks, typed as they are written. They follow one box, so each page goes on from the one before.
import { afterAll, beforeAll, expect } from "vitest";
import { readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { git, writeFiles } from "../git.ts";
import { answer, bash, hold, waitForWork } from "../support/agent.ts";
import { engine } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { CTRL_C, press, testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { commitAndFinish, done, playPriced, release, SHOP_FILES, typeIn, waitUntilHeld } from "../support/shop.ts";

const BACKLOG = `- [ ] Add a CSV export
      Put the newest order first.
  - [ ] Add a test for it
- [x] Upgrade the linter
- [ ] Shorten the README
- [ ] Move the tests to Vitest
- [ ] Speed up the search
- [ ] Add a health endpoint
`;

const INSTALL_VITEST = `mkdir -p node_modules/.bin && ln -s /bin/true node_modules/.bin/vitest && sed -i 's/node test.js/vitest/' package.json`;

let box: LabBox;
let checkout = "";

async function waitForReview(...ids) {
  const isDone = ({ id, state }) => !ids.includes(id) || state === "review";
  await waitForWork(
    box,
    `${ids} to pass`,
    async () => (await readTaskList(engine, box.name)).tasks.every(isDone),
    300_000,
  );
}

beforeAll(async () => {
  await hosts.model.reset();
  checkout = sampleRepository(SHOP_FILES);
  git(checkout, "tag", "v1.0");
  const walls = { model: { providers: ["openai"] }, sessions: { rest_seconds: 0.1 } };
  box = await startBox({ name: "shop", repo: checkout, walls });
  writeFiles(checkout, { "backlog.md": BACKLOG, "upgrade.md": "Upgrade to Node 24\n" });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

testPage("docs/tasks.md", async (page) => {
  typeIn(page, checkout, box.env);
  await playPriced(
    "Fix the date picker",
    commitAndFinish("sed -i 's/getMonth()/getMonth() + 1/' date.js", "Count months from one"),
  );
  await playPriced("Add a CSV export", bash('walledbox ask --blocking "Commas or semicolons?"'), { text: "Asked." });
  await playPriced("Shorten the README", commitAndFinish(": >README.md", "Shorten the README"));
  await playPriced("Move the tests to Vitest", commitAndFinish(INSTALL_VITEST, "Run the tests with Vitest"));
  await playPriced("because it failed its check", done("The tests pass for me."));
  await playPriced("Speed up the search", bash(hold("search")));
  await playPriced(
    "Add a health endpoint",
    bash('walledbox ask "Should it check the database too?"'),
    commitAndFinish("echo 'export const health = () => 200;' >health.js", "Add a health endpoint"),
  );
  await playPriced("Upgrade to Node 24", commitAndFinish("echo 24 >.nvmrc", "Ask for Node 24"));

  await page.typeUntil("walledbox task list");
  await waitUntilHeld(box, "search");
  await page.typeRest();
  expect(await page.sh("git branch --remotes")).toContain("task/t9-upgrade-to-node-24");
});

testPage("docs/task-review.md", async (page) => {
  typeIn(page, checkout, box.env);
  await playPriced(
    "Use commas.",
    commitAndFinish(`echo 'export const csv = (row) => row.join(",");' >csv.js`, "Add a CSV export"),
  );
  await playPriced(
    "Add a test for February.",
    bash(hold("february")),
    commitAndFinish("echo 'assert.ok(29);' >>test.js", "Test February"),
  );

  await page.typeUntil("walledbox tell --task");
  await waitUntilHeld(box, "february");
  await page.type("walledbox tell --task");
  await release(box, "february");
  await waitForReview("t1", "t2");
  await page.typeRest();
});

testPage("docs/task-checks.md", async (page) => {
  typeIn(page, checkout, box.env);
  await playPriced("Backport the date fix", bash("git cherry-pick task/t1-fix-the-date-picker~"), done("Backported."));
  await page.typeRest();
  await waitForReview("t10");
});

testPage("docs/task-runs.md", async (page) => {
  typeIn(page, checkout, box.env);
  await playPriced(
    "Rewrite the shop in Rust",
    { ...bash("touch main.rs"), usage: { output_tokens: 55_000 } },
    done("Done."),
  );
  await page.typeUntil("walledbox task wait");
  await page.type("walledbox task wait", { code: 1 });
  await page.typeRest();
});

testPage("docs/second-opinion.md", async (page) => {
  typeIn(page, checkout, box.env);
  const discount = "echo 'export const discount = (price) => price * 0.9;' >discount.js";
  await playPriced(
    "Round the prices",
    commitAndFinish("echo 'export const round = Math.floor;' >round.js", "Round the prices"),
  );
  await playPriced("> Math.floor", commitAndFinish("sed -i s/floor/round/ round.js", "Round to the nearest cent"));
  await playPriced("# Review the change for t12", answer({ approve: false, reason: "Math.floor always rounds down." }));
  await playPriced(
    "What a critic last objected to",
    answer({ approve: true, reason: "It now rounds to the nearest cent." }),
  );
  await playPriced("on the branch task/t13-", commitAndFinish(discount, "Add a discount code"));
  await playPriced(
    "on the branch task/t14-",
    commitAndFinish(`${discount}; echo 'SAVE10 takes 10% off.' >>README.md`, "Add SAVE10"),
  );

  await page.typeUntil("walledbox task show");
  await waitForReview("t12");
  await page.typeUntil("walledbox task compare");
  await waitForReview("t13", "t14");
  await page.typeRest();
});

testPage("docs/dashboard.md", async (page) => {
  typeIn(page, checkout);
  page.varying = [/(?<=127\.0\.0\.1:)\d+\/#\S+/g];
  await page.typeRest({ terminal: press("http://127.0.0.1:", CTRL_C) });
});
