// The examples of the pages on fitting a box to a project, and on engines and downloads.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { expect, onTestFinished } from "vitest";
import { fetchMise } from "../../src/toolchains/mise.ts";
import { REGISTRY_HOST } from "../addresses.ts";
import { REGISTRY_ACCOUNT } from "../hosts/registry/tokens.ts";
import { DOWNLOADS } from "../setup/images.ts";
import { engine } from "../support/backups.ts";
import { boxNamed } from "../support/box.ts";
import { importDebian12 } from "../support/debian-12.ts";
import { ownerShell, press, testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { lab, sampleRepository, scratchFolder } from "../support/lab.ts";
import { startRegistry } from "../support/registry.ts";
import { begin, CLI } from "../support/run.ts";
import { SERVED, serveToolchains } from "../support/toolchain-hosts.ts";
import { waitFor } from "../support/wait.ts";

const box = boxNamed("shop");

/** Has the page's commands typed in a new project, whose box is not made yet. */
function openShop(page, files = {}, project = undefined) {
  const checkout = join(scratchFolder(), "shop");
  renameSync(sampleRepository(files), checkout);
  page.shell = ownerShell(checkout, { DOCKER_CONFIG: scratchFolder() });
  onTestFinished(async () => void (await box.cli(["destroy", "--yes"])));
  if (!project) return;
  mkdirSync(box.folder, { recursive: true });
  writeFileSync(join(box.folder, "box.toml"), stringify({ project }));
}

testPage("docs/setup.md", async (page) => {
  const scripts = { dev: "touch /srv/serving; sleep 600" };
  openShop(page, { Makefile: "deps:\n\techo ran >>/srv/deps\n", "package.json": JSON.stringify({ scripts }) });
  await page.typeRest();
  expect(await page.sh("walledbox exec -- cat /srv/deps")).toBe("ran\nran");

  writeFileSync(join(box.folder, "box.toml"), page.file("[project]"));
  await page.sh("walledbox setup");
  await waitFor("the server", async () => (await box.sh("test -e /srv/serving")).code === 0);
  await page.sh("walledbox start --setup only-there");
});

testPage("docs/toolchains.md", async (page) => {
  // The owner's shell is in the lab's closed network, where npm cannot fetch it.
  await fetchMise(DOWNLOADS, (await engine.facts()).architecture, {});
  openShop(page, {}, { env: await serveToolchains() });
  await page.sh("walledbox start");
  await page.typeRest();
  const versions = await page.sh("walledbox exec -- sh -c 'node --version; uv --version'");
  expect(versions).toContain(`v${SERVED.node}\nuv ${SERVED.uv}`);
});

testPage("docs/devcontainer.md", async (page) => {
  const devcontainer = { dockerComposeFile: "compose.yaml", service: "app", forwardPorts: [3000, "db:5432"] };
  const services = { app: { image: await importDebian12() }, db: { image: "postgres" } };
  openShop(page, { ".devcontainer.json": JSON.stringify(devcontainer), "compose.yaml": JSON.stringify({ services }) });
  const readRelease = () => page.sh("walledbox exec -- sh -c '. /etc/os-release; echo $VERSION_ID'");
  await page.type("walledbox start --repo . --yes");
  expect(await readRelease()).toBe("12");
  await page.sh("walledbox destroy --yes");
  await page.type("walledbox start --repo . --no-devcontainer");
  expect(await readRelease()).toBe("13");
  await page.type("walledbox rebuild", {
    async terminal(terminal) {
      for (const question of ["Reinstall the system", "from devcontainer.json?"]) await press(question, "y")(terminal);
    },
  });
  expect(await readRelease()).toBe("12");
});

testPage("docs/downloads.md", async (page) => {
  await startRegistry();
  await hosts.registry.addImage("private/page", { architectures: [(await engine.facts()).architecture] });
  const image = `${REGISTRY_HOST}/private/page`;
  onTestFinished(() => engine.images.remove(image));
  openShop(page, {}, { image });
  page.fill["registry.example.com"] = REGISTRY_HOST;
  await page.type("docker login", {
    async terminal(terminal) {
      await press("Username", `${REGISTRY_ACCOUNT.user}\r`)(terminal);
      await press("Password:", `${REGISTRY_ACCOUNT.password}\r`)(terminal);
    },
  });
  // The image is only a shell, so it cannot become a box once it is pulled.
  await page.sh("walledbox start", { code: 1 });
  expect(await engine.images.has(image)).toBe(true);
});

testPage("docs/engines.md", async (page) => {
  page.shell = ownerShell(scratchFolder());
  page.rename[lab.variables.DOCKER_HOST] = "unix:///var/run/docker.sock";
  await page.type("walledbox engine");

  // A machine with no engine, and no link to any other.
  const setUp = "mount -t tmpfs none /run && ip link set lo up && echo ready && exec sleep 600";
  const machine = begin("unshare", ["--net", "--mount", "sh", "-c", setUp], { timeoutMs: 600_000 });
  await waitFor("the machine", () => machine.output.stdout.includes("ready"));
  const home = scratchFolder();
  page.shell = {
    command: (script) => ["nsenter", "--target", String(machine.child.pid), "--net", "--mount", "bash", "-c", script],
    env: { ...page.shell.env, DOCKER_HOST: "", DOCKER_CONFIG: home, WALLEDBOX_HOME: home },
  };
  onTestFinished(async () => {
    await page.sh(`${CLI} engine stop || true`);
    machine.child.kill();
  });
  await page.type("walledbox engine start");
  expect(JSON.parse(await page.sh("walledbox engine --json")).private).toBe(true);
  await page.type("walledbox engine stop");
  await page.sh("walledbox list", { code: 1 });
});
