// A user who is not root, with a project, a clone of walledbox that is not installed yet, and access to the lab's engine.
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { git, makeRepository } from "../git.ts";
import { CHECKOUT } from "../layout.ts";
import { labWalls } from "../settings.ts";
import type { Shell } from "./examples.ts";
import { lab } from "./lab.ts";
import { type RunOptions, run, succeeds } from "./run.ts";

const NOBODY = 65534;

const COPY_CHECKOUT = `set -eo pipefail; mkdir -p "$0"
  git ls-files -z --cached --others --exclude-standard | tar -c --ignore-failed-read --null -T - | tar -x -C "$0"
  cd "$0"; git init -qb stable; git add .; git -c user.name=lab -c user.email=lab@lab.test commit -qm Copy`;

/** Makes `folder` a repository of the checkout's files as they are now, with nothing installed or built. */
export const copyCheckout = (folder: string) => succeeds(run("bash", ["-c", COPY_CHECKOUT, folder], { cwd: CHECKOUT }));

const npmSetting = (key: string) => succeeds(run("npm", ["config", "get", key]));

function writeDefaults(home: string): void {
  const defaults = join(home, ".config/walledbox/defaults");
  mkdirSync(defaults, { recursive: true });
  copyFileSync(lab.caFile, join(defaults, "ca.pem"));
  const network = { ...labWalls(lab).network, extra_ca_files: ["ca.pem"] };
  writeFileSync(join(defaults, "walls.toml"), stringify({ network }));
}

/** The lab's own socket is root's. */
function relayToEngine() {
  return createServer({ allowHalfOpen: true }, (client) => {
    const engine = connect({ path: lab.variables.DOCKER_HOST.replace("unix://", ""), allowHalfOpen: true });
    for (const each of [client, engine]) each.on("error", () => {});
    client
      .on("close", () => engine.destroy())
      .pipe(engine)
      .pipe(client);
  });
}

export function newcomer(projectName: string, files: Record<string, string>) {
  const home = mkdtempSync(join(tmpdir(), "walledbox-user-"));
  const [source, project, socket] = [join(home, "walledbox"), join(home, projectName), join(home, "engine.sock")];
  const relay = relayToEngine();
  const variables: Record<string, string> = {
    HOME: home,
    SHELL: "/bin/bash",
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    DOCKER_HOST: `unix://${socket}`,
    PATH: `${join(process.execPath, "..")}:/usr/bin:/bin`,
    npm_config_offline: "true",
  };
  /** The arguments of `setpriv` that run a line of bash as the user. */
  const asUser = (line: string) => [
    ...[`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", "env", "-i"],
    ...Object.entries(variables).map((pair) => pair.join("=")),
    ...["bash", "-c", line],
  ];
  return {
    home,
    source,
    project,
    asUser,
    /** For a page's examples. It begins in the clone, and finds walledbox once that is installed. */
    shell: {
      command: (script) => ["setpriv", ...asUser(`PATH=~/.local/bin:$PATH\n${script}`)],
      cwd: source,
    } satisfies Shell,
    user: (line: string, options?: RunOptions) =>
      run("setpriv", asUser(line), { cwd: project, timeoutMs: 300_000, ...options }),
    async setUp(): Promise<void> {
      await copyCheckout(source);
      mkdirSync(join(home, ".npm"));
      await succeeds(run("cp", ["-r", join(await npmSetting("cache"), "_cacache"), join(home, ".npm")]));
      variables.npm_config_registry = await npmSetting("registry");
      makeRepository(project, files);
      git(project, "config", "user.name", "Ada O'Neil");
      git(project, "config", "user.email", "ada@web.test");
      writeDefaults(home);
      await once(relay.listen(socket), "listening");
      await succeeds(run("chown", ["-R", `${NOBODY}:${NOBODY}`, home]));
    },
    remove(): void {
      relay.close();
      rmSync(home, { recursive: true, force: true });
    },
  };
}
