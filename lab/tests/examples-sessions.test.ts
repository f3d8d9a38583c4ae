// The pages on sessions, GitHub, audits and the harness, typed as they are written on one box that has a GitHub login.
import { randomBytes } from "node:crypto";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect } from "vitest";
import { AGENTS } from "../../src/agents/index.ts";
import { readTaskList } from "../../src/tasks/cli/read-tasks.ts";
import { writeFiles } from "../git.ts";
import { CHECKOUT } from "../layout.ts";
import { DOWNLOADS } from "../setup/images.ts";
import { answer, bash, hold, requestsWith, waitForWork, waitUntilDone } from "../support/agent.ts";
import { engine } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { ownerShell, testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { run, succeeds, walledbox } from "../support/run.ts";
import { commitAndFinish, playPriced, release, SHOP_FILES, typeIn, waitUntilHeld } from "../support/shop.ts";

const REPOSITORY = "ada/shop";
const URL = `https://github.com/${REPOSITORY}`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;
const OWN_TOKEN = `ghp_made_up_${randomBytes(12).toString("hex")}`;
const RULE =
  "#cents [important] [O] Keep every price in whole cents. | Why: Floats round. | Counter: A price is only being displayed.";

const home = scratchFolder();
const checkout = join(home, "shop");
let box: LabBox;

const github = () => hosts.github.repository(REPOSITORY);

beforeAll(async () => {
  await Promise.all([hosts.model.reset(), hosts.web.reset()]);
  await hosts.github.addRepository(REPOSITORY, SHOP_FILES);
  for (const token of [TOKEN, OWN_TOKEN])
    await hosts.github.grant(token, { repositories: [REPOSITORY], account: "ada" });
  writeFiles(home, {
    ".gitconfig": "[user]\nname = Ada\nemail = ada@web.test\n[credential]\nhelper = store\n",
    ".git-credentials": `https://ada:${OWN_TOKEN}@github.com\n`,
  });
  const { command, env } = ownerShell(checkout);
  const [program, ...args] = command(`git clone -q ${URL}.git`);
  await succeeds(run(program, args, { cwd: home, env }));
  await succeeds(walledbox(["login", "github", "--repo", REPOSITORY], { input: TOKEN }));
  const walls = { alerts: { webhook: "https://web.test/hook/shop" }, sessions: { rest_seconds: 0.1 } };
  box = await startBox({ name: "shop", repo: checkout, walls, settings: { tasks: { github_poll_seconds: 1 } } });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
  await succeeds(walledbox(["logout", "github", "--repo", REPOSITORY]));
});

testPage("docs/sessions.md", async (page) => {
  typeIn(page, checkout, box.env);
  await playPriced(
    "Keep the cart across restarts",
    bash('walledbox ask "May I add a table for carts?"'),
    bash(hold("cart")),
    bash(hold("end")),
  );

  await page.type("walledbox run");
  await waitUntilHeld(box, "cart");
  await page.typeUntil("walledbox pause");
  await release(box, "cart");
  await waitUntilHeld(box, "end");
  expect(await requestsWith("Leave the schema alone.")).not.toEqual([]);
  await page.type("walledbox pause");
  await playPriced(
    "Keep the cart across restarts",
    commitAndFinish("echo '{}' >carts.json", "Keep the carts in a file"),
  );
  await page.type("walledbox resume");
  await waitUntilDone(box);
  await page.typeRest();

  await succeeds(
    box.sh(`mkdir .claude; echo '{"permissions": {"deny": ["Bash(git commit:*)"]}}' >.claude/settings.json`),
  );
  await playPriced("Commit nothing", bash("git commit --allow-empty -m Nothing"), { text: "It was denied." });
  await page.sh('walledbox run --once "Commit nothing"', { code: 1 });
  await succeeds(box.sh("rm -r .claude"));
});

testPage("docs/task-github.md", async (page) => {
  typeIn(page, checkout, box.env);
  await hosts.github.addIssue(REPOSITORY, {
    title: "January is month 0",
    body: "It should be 1.",
    user: { login: "stranger" },
  });
  await playPriced(
    "January is month 0",
    commitAndFinish("sed -i 's/getMonth()/getMonth() + 1/' date.js", "Count months from one"),
  );

  await page.typeUntil("walledbox task show");
  await waitForWork(
    box,
    "a pull request",
    async () => (await readTaskList(engine, box.name)).tasks.at(-1).pullRequest,
    200_000,
  );
  await page.typeRest();
});

testPage("docs/heartbeat.md", async (page) => {
  typeIn(page, checkout, box.env);
  await page.typeUntil("walledbox heartbeat test");
  await hosts.github.changeRepository(REPOSITORY, { workflowStates: { "walledbox-heartbeat-shop.yml": "active" } });
  await page.typeRest();
  expect((await github()).refs["refs/heads/main"]).toBe(await page.sh("git rev-parse HEAD"));
  expect((await hosts.web.posts()).map(({ body }) => body)).toContainEqual(expect.stringContaining("a test alert"));
});

testPage("docs/audit.md", async (page) => {
  typeIn(page, checkout, box.env);
  // That follows from the machine's memory.
  page.varying = [/(?<=Agents at once: )\d+/g];
  const empty = {
    title: "The total of an empty cart throws",
    kind: "defect",
    harm: "A new customer's cart page fails.",
    evidence: [
      {
        type: "command",
        command: `node -e 'import("./total.js").then((m) => m.total([]))'`,
        exitCode: 1,
        output: "Reduce of empty array",
      },
    ],
  };
  const taxed = {
    title: "Tax is added twice",
    kind: "defect",
    harm: "Customers pay too much.",
    evidence: [{ type: "quote", file: "total.js", firstLine: 1, lastLine: 1, quote: "price * tax * tax" }],
  };
  const rulings = ["C1", "C2"].map((id) => ({ id, fate: "accepted", reason: "The evidence shows it." }));
  await playPriced("# Audit: ", answer({ claims: [] }));
  await playPriced("# Audit: hypotheses", answer({ hypotheses: ["The totals are wrong."], claims: [] }));
  await playPriced("# Audit: research", answer({ claims: [empty, taxed] }));
  await playPriced("# Audit: verify", answer({ synthesis: "The totals are the weak spot.", gaps: [] }));
  await playPriced("# Audit: critic", answer({ rulings, synthesisFaults: [] }));
  await playPriced("# Audit: reconcile", answer({ rulings, summary: "The totals are the weak spot." }));
  await playPriced(
    "# Resolve issue",
    commitAndFinish("sed -i 's/price);/price, 0);/' total.js", "Start the total at zero"),
  );
  await playPriced("# Review the change", answer({ approve: true, reason: "An empty cart now totals 0." }));

  await page.typeRest();
  expect(await page.sh("cat reports/audit-*.md")).toContain(empty.title);
  expect((await github()).issues.at(-1).body).toContain("Closes #3");
});

testPage("docs/harness.md", async (page) => {
  // The owner's own Claude Code is played by the copy that boxes run.
  const archive = join(
    DOWNLOADS,
    `claude-code-${AGENTS.claude.version}-${process.arch === "x64" ? "amd64" : "arm64"}.tgz`,
  );
  await succeeds(run("tar", ["-xzf", archive, "-C", home]));
  typeIn(page, checkout, { ...box.env, PATH: [CHECKOUT, join(home, "package"), process.env.PATH].join(":") });
  cpSync(join(CHECKOUT, "plugin"), join(checkout, "my-harness"), { recursive: true });
  mkdirSync(join(checkout, "node_modules"));
  symlinkSync(CHECKOUT, join(checkout, "node_modules/walledbox"));
  writeFiles(checkout, { "ours.txt": `${RULE}\n`, "draw.js": page.file("import ") });

  await page.typeUntil("walledbox frame check");
  await page.type("walledbox frame check", { code: 1 });
  await page.typeRest();
  expect(await page.sh("claude plugin list")).toContain("walledbox@walledbox");
  expect(await page.sh("node draw.js")).toContain("Keep every price in whole cents.");
});
