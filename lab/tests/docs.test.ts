// The examples of the pages about a box that is already there. They share one.

import { parse } from "smol-toml";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { ADDRESSES } from "../addresses.ts";
import { PROVIDER_KEYS } from "../settings.ts";
import { bash, requestsWith } from "../support/agent.ts";
import { reported, slowSnapshots } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { boxShell, CTRL_C, press, testPage } from "../support/examples.ts";
import { agreeing, newShop } from "../support/examples-shop.ts";
import { hosts } from "../support/hosts.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const shop = newShop({
  ".gitignore": ".env\nkey.pem\nbox.tar\n",
  "src/db/schema.sql": "create table prices (cents integer);\n",
  "src/lib/size.ts": "export const unit = 1024;\n",
  "src/lib/wait.ts": "export const pauseMs = 500;\n",
});
const { box } = shop;
const inBox = (line) => succeeds(box.sh(`set -e; ${line}`));

beforeAll(() => succeeds(box.cli(["start", "--repo", shop.checkout])));
afterAll(async () => {
  await hosts.model.reset();
  await shop.remove();
});

testPage("docs/git.md", async (page) => {
  shop.enter(page);
  await inBox(`git switch -qc fix-sum; echo '// Down.' >>src/lib/size.ts; git commit -qam 'Round sizes down'
    echo More >>README.md; git stash -q; echo Notes >notes.md; echo '// To do' >src/lib/size.test.ts; truncate -s 101M dump.sql`);
  await page.typeUntil("walledbox push");

  await inBox("git clean -qf; git stash drop -q; git switch -q main");
  const commit = (file) => `echo x >>${file} && git add ${file} && git commit -qm 'Change ${file}'`;
  await page.sh(`${commit("a")} && ${commit("b")} && echo x >>a`);
  await page.type("walledbox push");
  await inBox(commit("c"));
  await page.sh(`${commit("a")} && git branch fix-prices`);
  await page.type("walledbox push main");

  await hosts.model.reset();
  await hosts.model.play({ steps: [{ text: "Over." }] });
  await page.sh("walledbox run --once 'Carry on'");
  const [prompt] = await requestsWith("The owner pushed");
  page.saw(
    prompt
      .replaceAll("\\n", "\n")
      .match(/The owner pushed .*/g)
      .join("\n"),
  );
  await page.typeRest();
});

testPage("docs/undo.md", async (page) => {
  shop.enter(page);
  const work = "sed -i s/500/100/ src/lib/wait.ts && git commit -qam 'Poll more often' && echo Measure >TODO.md";
  await hosts.model.play({ match: "Shorten the wait", steps: [bash(work), { text: "Done." }] });
  await page.sh("walledbox run --once 'Shorten the wait'");
  await page.typeRest();
});

testPage("docs/network.md", async (page) => {
  shop.enter(page);
  await page.type("curl", { shell: boxShell(box) });
  await inBox("curl -s http://web.test/");
  Object.assign(page.rename, { "web.test": "example.com", "treat-as-public": "public" });
  await page.typeUntil("walledbox net --follow");
  await page.type("walledbox net --follow", { terminal: press("private-address", CTRL_C), code: 130 });
  await page.typeRest();
});

testPage("docs/secrets.md", async (page) => {
  shop.enter(page);
  await page.sh("echo made-up-signing-key >key.pem; echo DATABASE_PASSWORD=made-up-password >.env");
  await page.type("walledbox secret set NPM_TOKEN", { input: "made-up-npm-token" });
  await page.typeRest();
});

testPage("docs/providers.md", async (page) => {
  shop.enter(page);
  onTestFinished(async () => {
    for (const name of ["openrouter", "local"]) await walledbox(["logout", "model", "--provider", name]);
  });
  page.fill = { "openrouter.ai": "gateway.test", "llm.example.com": "gateway.test", "192.168.1.20": ADDRESSES.nas };
  page.rename["gateway.test"] = "llm.example.com";
  page.rename["lab/sample"] = "you/shop";
  await page.type("walledbox login model --provider openai", { input: PROVIDER_KEYS.openai });
  await page.type("walledbox config set", agreeing);
  await page.typeRest({ input: PROVIDER_KEYS.gateway });
  await box.installWalls(parse(page.file("[model]")));
});

testPage("docs/check.md", async (page) => {
  shop.enter(page);
  // The number of attempts grows with the product, and with the box's secrets.
  page.varying.push(/^\d+ passed/gm);
  await page.typeUntil("walledbox apply");
  await page.sh(`sed -i 's/^processes = .*/processes = 5000/' ${box.wallsFile}`);
  await page.type("walledbox apply", agreeing);
  await page.typeUntil("walledbox proposals");

  const propose = (processes, reason) =>
    inBox(`{ echo '# looser'; sed -E 's/^processes = .*/processes = ${processes}/' /walledbox/walls.toml; } >/tmp/p.toml
      walledbox propose /tmp/p.toml --reason '${reason}'`);
  await propose(8192, "The build runs out of processes.");
  await propose(16384, "So do the tests.");
  await waitFor("the proposals", async () => (await reported(box, "proposals")).proposals.length === 2);
  await page.typeUntil("walledbox apply 1");
  await page.type("walledbox apply 1", agreeing);
  await page.typeRest();
});

// It destroys the box, so it comes last.
testPage("docs/recovery.md", async (page) => {
  shop.enter(page);
  await page.typeUntil("walledbox restore");
  page.fill["3f2a"] = (await reported(box, "snapshots")).snapshots.at(-1).id.slice(-4);
  const rehearsal = boxNamed("rehearsal");
  onTestFinished(() => rehearsal.cli(["destroy", "--yes"]));
  await page.typeUntil("walledbox rebuild");
  await rehearsal.destroy();
  await page.type("walledbox rebuild");

  // So that the restore is still at work when Ctrl-C comes.
  await slowSnapshots(box, { size: "500M" });
  const advice = await page.type("walledbox restore latest --yes", {
    terminal: press("Stopping the box", CTRL_C),
    code: 130,
  });
  await page.sh(/Run `(.*)`/.exec(advice)[1]);

  await page.type("walledbox snapshots export");
  await page.type("walledbox destroy", { terminal: press("Type the box's name", "shop\r") });
  await page.typeRest();
});
