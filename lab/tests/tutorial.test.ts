// Types each command of docs/tutorial.md as a user who is not root, and expects the output that the page shows.
import { afterAll, beforeAll } from "vitest";
import { MODEL_KEY } from "../settings.ts";
import { bash } from "../support/agent.ts";
import { testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { newcomer } from "../support/newcomer.ts";
import { walledbox } from "../support/run.ts";

const { home, shell, setUp, remove } = newcomer("shop", {
  "package.json": '{ "name": "shop", "type": "module", "scripts": { "test": "node --test" } }\n',
  "README.md": "# Shop\n",
  "total.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price);\n",
  "total.test.js": `import assert from "node:assert";
import { total } from "./total.js";

assert.equal(total([2, 3]), 5);
`,
  "backlog.md": "- [ ] Fix the total of an empty cart\n- [ ] Add a CSV export\n- [ ] Shorten the README\n",
});

const finish = (change, summary) => [
  bash(`${change} && git add -A && git commit -qm '${summary}' && walledbox done '${summary}.'`),
  { text: "Done." },
];
// Of the scripts that match, the last one plays.
const SCRIPTS = {
  "Fix the total of an empty cart": finish("sed -i 's/price);/price, 0);/' total.js", "Start the total at zero"),
  "Add a CSV export": [bash("walledbox ask --blocking 'Commas or semicolons?'"), { text: "Asked." }],
  "Shorten the README": finish(": >README.md", "Shorten the README"),
  "Use commas.": finish(`echo 'export const csv = (row) => row.join(",");' >csv.js`, "Add a CSV export"),
  "Add a test for it.": finish("echo 'assert.equal(total([]), 0);' >>total.test.js", "Test an empty cart"),
};

beforeAll(async () => {
  await setUp();
  await hosts.model.reset();
  for (const [match, steps] of Object.entries(SCRIPTS)) await hosts.model.play({ match, steps });
});
afterAll(async () => {
  await walledbox(["destroy", "--yes", "--box", "shop"]);
  await hosts.model.reset();
  remove();
});

testPage("docs/tutorial.md", async (page) => {
  page.shell = shell;
  page.rename[home] = "/home/you";
  await page.typeUntil("walledbox login");
  await page.type("walledbox login", { input: MODEL_KEY });
  await page.typeRest();
});
