// The examples of the pages that make a box of their own kind.
import { createHash } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "smol-toml";
import { afterAll, describe, expect, onTestFinished } from "vitest";
import { downloadAgent } from "../../src/agents/download.ts";
import { AGENTS } from "../../src/agents/index.ts";
import { PATHS } from "../../src/box/paths.ts";
import { packFiles } from "../../src/engine/archive.ts";
import { GIT_HOST_PORT } from "../addresses.ts";
import { git, makeRepository, writeFiles } from "../git.ts";
import { SAMPLE } from "../hosts/github/sample.ts";
import { labWalls, MODEL_KEY, PROVIDER_KEYS, TOOL_PACKAGES } from "../settings.ts";
import { DOWNLOADS } from "../setup/images.ts";
import { bash, waitUntilDone } from "../support/agent.ts";
import { boxShell, CTRL_C, ownerShell, press, testPage } from "../support/examples.ts";
import { agreeing, newShop } from "../support/examples-shop.ts";
import { hosts } from "../support/hosts.ts";
import { lab, scratchFolder } from "../support/lab.ts";
import { succeeds } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

afterAll(() => hosts.model.reset());

/** A shop for one test. `programs` are stand-ins for the owner's own, by name. */
function ownShop(page, files = {}, programs = {}) {
  const shop = newShop(files);
  onTestFinished(shop.remove);
  enterWith(shop, page, programs);
  return shop;
}

function enterWith(shop, page, programs) {
  shop.enter(page);
  writeFiles(join(shop.home, "bin"), programs);
  page.shell.env.PATH = `${shop.home}/bin:${page.shell.env.PATH}`;
}

describe("a box with PostgreSQL", () => {
  const shop = newShop({
    "package.json": '{ "scripts": { "test": "true", "start": "node server.js" } }',
    "server.js": `require("http").createServer((_, reply) => reply.end("Open")).listen(3000, () => console.log("Listening"));`,
    "notes.md": "Notes\n",
  });
  const { box } = shop;
  const inBox = (line) => succeeds(box.sh(`set -e; ${line}`));
  // The lab cannot reach Debian, so the packages are in the image already.
  const useImageWithTools = () => shop.configure("box.toml", { packages: TOOL_PACKAGES });
  afterAll(shop.remove);

  testPage("docs/boxes.md", async (page) => {
    enterWith(shop, page, { code: '#!/bin/sh\necho "$@" >~/opened\n' });
    useImageWithTools();
    await page.type("walledbox start");
    await page.type("walledbox launch", { terminal: press(/bypass permissions on/i, "\x1d") });
    await page.typeUntil("walledbox list");
    await page.sh("walledbox start");
    await page.type("walledbox list");
    await page.sh("walledbox status", {
      shell: ownerShell(makeRepository(join(shop.home, "blog"), { "post.md": "" })),
    });

    await page.typeUntil("walledbox exec -- git log");
    await inBox("git commit -q --allow-empty -m 'Fix the basket total'");
    await inBox(
      "rm -f /etc/apt/sources.list.d/*; echo 'deb [trusted=yes] http://web.test/apt ./' >/etc/apt/sources.list",
    );
    const marketplace = { name: "market", owner: { name: "lab" }, plugins: [{ name: "tool", source: "./tool" }] };
    await hosts.github.addRepository("lab/market", {
      ".claude-plugin/marketplace.json": JSON.stringify(marketplace),
      "tool/.claude-plugin/plugin.json": '{ "name": "tool" }',
    });
    writeFiles(shop.home, { ".claude/CLAUDE.md": "Be brief.\n" });
    page.fill = { imagemagick: "lab-hello", "OWNER/REPOSITORY": "lab/market", "NAME@MARKETPLACE": "tool@market" };
    await page.typeUntil("walledbox open");

    await inBox("mkdir build; touch build/report; walledbox service add shop -- node server.js");
    const visit = async (terminal) => {
      await page.sh("curl -fsS --retry 30 --retry-delay 1 --retry-all-errors http://localhost:3000/");
      terminal.type(CTRL_C);
    };
    await page.type("walledbox open", { terminal: visit });
    await inBox("walledbox service remove shop");
    await page.type("walledbox code", agreeing);
    expect(await page.sh("cat ~/opened")).toContain("attached-container");
    await page.typeRest();
  });

  testPage("docs/bounds.md", async (page) => {
    shop.enter(page);
    if ((await box.cli(["status"])).code !== 0) useImageWithTools();
    page.rename[lab.variables.DOCKER_HOST] = "unix:///var/run/docker.sock";
    onTestFinished(() => box.cli(["release"]));
    await page.sh("walledbox start");
    await inBox("mkdir out; head -c 300M /dev/zero >out/video.mp4");
    await page.type("walledbox storage");
    await page.type("walledbox storage free", agreeing);
    await page.type("walledbox storage free /", agreeing);

    const shell = boxShell(box);
    await page.type("walledbox service add db", { shell });
    await page.type("walledbox service add web", { shell });
    await waitFor("the database", () => inBox("pg_isready"));
    await page.type("walledbox service list", { shell });
    await page.type("walledbox service logs", { shell, terminal: press("Listening", CTRL_C), code: 130 });
    await page.type("walledbox service restart", { shell });
    await page.type("walledbox service remove", { shell });
    await page.typeRest();
  });
});

testPage("docs/credentials.md", async (page) => {
  const { box } = ownShop(page, {}, { pass: `#!/bin/sh\necho ${MODEL_KEY}\n` });
  page.rename[SAMPLE.repository] = "you/shop";
  await page.sh(`git remote add origin https://github.com/${SAMPLE.repository}.git && walledbox start`);
  await page.type("walledbox login model", { input: MODEL_KEY });
  await page.type("walledbox login github", { input: SAMPLE.token });
  await page.typeRest();
  const push =
    "git fetch -q && git reset -q --hard origin/main && git commit -q --allow-empty -m Fix && git push origin HEAD:main";
  await page.sh(push, { shell: boxShell(box), code: 1 });
});

testPage("docs/git-hosts.md", async (page) => {
  const { box, checkout } = ownShop(page);
  const [group, token] = [`group-${Date.now()}`, "made-up-token-of-the-git-host"];
  await hosts.gitHost.addRepository(`${group}/sub/repo`, { "README.md": "# Shop\n" });
  await hosts.gitHost.grant(token, "write");
  git(checkout, "remote", "add", "origin", `git@nas.test:${group}/sub/repo.git`);
  await page.type("walledbox start");
  const walls = page
    .file("[repository]")
    .replaceAll("git.corp.example:8443", `nas.test:${GIT_HOST_PORT}`)
    .replace("/group/", `/${group}/`)
    .replace("/etc/ssl/corp-root-ca.pem", lab.caFile);
  await box.installWalls(parse(walls));
  await page.type("walledbox login git", { input: token });
  expect(await page.type("walledbox status")).toMatch(/^Git host .*logged in/m);
  await page.typeRest();
});

testPage("docs/containers.md", async (page) => {
  const shop = ownShop(page, { "compose.yaml": "services: {}\n" });
  shop.configure("walls.toml", { ...labWalls(lab), limits: { cpus: 2, memory: "2 GiB" } });
  await page.sh("walledbox start");
  await page.type("walledbox config set", agreeing);
  await page.sh("walledbox status");
  await shop.box.destroy();
  await page.typeRest();
  await succeeds(shop.box.sh("docker info"));
});

/** A registry whose latest Codex is a script that runs the real, pinned one. Returns its address. */
async function publishNewerCodex(version) {
  const { mainPackage: name, platformPackage, executable, version: pinned } = AGENTS.codex;
  const [platform, program, folder] = [platformPackage("amd64", version), executable("amd64"), scratchFolder()];
  const files = [
    { path: "package/package.json", content: JSON.stringify(platform) },
    {
      path: `package/${program}`,
      content: `#!/bin/sh\nexec ${PATHS.programs}/codex-${pinned}/${program} "$@"\n`,
      mode: 0o755,
    },
  ];
  const tarball = gzipSync(await packFiles(files));
  writeFileSync(join(folder, "codex.tgz"), tarball);
  await hosts.web.publishFolder(folder);
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const dist = { integrity, tarball: "http://web.test/files/codex.tgz" };
  const versions = { [version]: { name, version, dist }, [platform.version]: { ...platform, dist } };
  const body = JSON.stringify({ name, "dist-tags": { latest: version }, versions });
  await hosts.web.publish(`/${name.replace("/", "%2f")}`, { body });
  onTestFinished(() => {
    for (const file of readdirSync(DOWNLOADS)) if (file.includes(version)) rmSync(join(DOWNLOADS, file));
  });
  return "http://web.test/";
}

testPage("docs/agents.md", async (page) => {
  const { box } = ownShop(page);
  await downloadAgent(AGENTS.codex, DOWNLOADS, "amd64", {});
  await hosts.model.play({ match: "Port the server", steps: [bash("walledbox done Ported."), { text: "Done." }] });
  await page.type("walledbox login", { input: PROVIDER_KEYS.openai });
  await page.typeUntil('walledbox run "Fix');
  await waitUntilDone(box);
  await page.type('walledbox run "Fix', { code: 1 });
  page.shell.env.npm_config_registry = await publishNewerCodex("99.0.0");
  await page.typeRest();
});
