// The README from a fresh clone, as a user who is not root, and then the pages about what it installed.
import { afterAll, beforeAll, expect } from "vitest";
import { bash, OVER, play } from "../support/agent.ts";
import { testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { newcomer } from "../support/newcomer.ts";
import { walledbox } from "../support/run.ts";

const { home, source, shell, setUp, remove } = newcomer("shop", {
  "package.json": '{ "name": "shop", "scripts": { "test": "node test.js" } }\n',
  "sum.js": "module.exports = (a, b) => a - b;\n",
  "test.js": 'require("node:assert").equal(require("./sum.js")(2, 3), 5);\n',
});

beforeAll(setUp);
afterAll(async () => {
  await walledbox(["destroy", "--yes", "--box", "shop"]);
  await hosts.model.reset();
  remove();
});

function asNewcomer(page) {
  page.shell = shell;
  page.rename[home] = "/home/you";
}

async function takeDefaults(terminal) {
  for (const question of ["Which repository?", "Which agent?", "stored API key", "spending cap in", "commit as"]) {
    await terminal.waitForText(question, 120_000);
    terminal.type("\r");
  }
  await terminal.waitForText("Nothing for now", 300_000);
  terminal.type("\x1b[A\r");
}

testPage("README.md", async (page) => {
  asNewcomer(page);
  expect(await page.type("./walledbox demo")).toContain("The demo passed.");
  await page.typeUntil("walledbox  ");
  await page.type("walledbox  ", { terminal: takeDefaults });

  const fix = "sed -i 's/a - b/a + b/' sum.js && git commit -qam 'Fix sum' && walledbox done 'It adds now.'";
  await play("Fix the failing test", bash("curl -s http://nas.test/fixtures.json"), bash(fix), OVER);
  await page.type("walledbox task add");
  await page.sh("walledbox task wait t1");
  await page.typeRest();
  await page.sh("! npm test && git merge walledbox-shop/task/t1-fix-the-failing-test && npm test");
});

testPage("docs/status.md", async (page) => {
  asNewcomer(page);
  await page.typeRest();
});

testPage("docs/install.md", async (page) => {
  asNewcomer(page);
  await page.type("bash install.sh", { shell: { command: shell.command, cwd: source } });
  await page.typeRest();
});
