// npm has ways of installing a package badly and still exiting 0, so each route ends by running the program.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { serveGit } from "../hosts/git-backend.ts";
import { scratchFolder } from "../support/lab.ts";
import { copyCheckout } from "../support/newcomer.ts";
import { docker, run, succeeds } from "../support/run.ts";

const clone = scratchFolder();
// npm's cache holds all that the lockfile names, so no registry is asked.
const npm = (args, cwd) => succeeds(run("npm", args, { cwd, env: { npm_config_offline: "true" }, timeoutMs: 300_000 }));

beforeAll(() => copyCheckout(clone));

async function serveClone() {
  const server = createServer((request, response) => {
    const path = request.url.split("?")[0].replace("/walledbox.git", "/.git");
    serveGit(request, response, { root: clone, path });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `git+http://127.0.0.1:${server.address().port}/walledbox.git`;
}

const ROUTES = {
  "a git URL": serveClone,
  "npm pack's tarball": async () => join(clone, (await npm(["pack", "--silent"], clone)).split("\n").at(-1)),
};

test.each(Object.keys(ROUTES))(
  "installed from %s, it runs the demo, which cleans up",
  { timeout: 600_000 },
  async (route) => {
    const prefix = scratchFolder();
    await npm(["install", "--global", "--prefix", prefix, "--allow-git=all", await ROUTES[route]()]);
    expect(readFileSync(join(prefix, "lib/node_modules/walledbox/dist/THIRD-PARTY-NOTICES.txt"), "utf8")).toMatch(
      /^zod /m,
    );

    const uses = `import { parseInvariants } from "walledbox/harness"; import { wilcoxon } from "walledbox/eval"; console.log(parseInvariants("[style] A.").invariants.length, typeof wilcoxon)`;
    expect(await succeeds(run("node", ["--input-type=module", "-e", uses], { cwd: join(prefix, "lib") }))).toBe(
      "1 function",
    );
    expect(readdirSync(join(prefix, "lib/node_modules/walledbox/plugin/dist"))).toContain("hook.cjs");

    const holdings = async () => [
      await succeeds(docker(["ps", "-aq"])),
      await succeeds(docker(["volume", "ls", "-q"])),
    ];
    const before = await holdings();
    const story = await succeeds(run(join(prefix, "bin/walledbox"), ["demo", "--yes"]));
    expect(story).toContain("scripted");
    expect(story).toMatch(/not ok 2 - an even count[\s\S]+\| ok 2 - an even count/);
    expect(story).toMatch(/refused http GET nas\.demo\.test\/ .*private-address/);
    expect(story.match(/^(ok|FAILED) /gm)).toEqual(["ok ", "ok ", "ok ", "ok "]);
    expect(await holdings()).toEqual(before);
  },
);
