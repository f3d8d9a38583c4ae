import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { isTrusted } from "../../policy/profile.ts";
import { BOX_ENVIRONMENT } from "../environment.ts";
import { PATHS } from "../paths.ts";
import type { Step, StepContext } from "../step-graph.ts";

// What is done in the box, behind the walls, once it is up.

const INSTALL = `missing=$(for name; do dpkg-query --show --showformat='\${db:Status-Status}' "$name" 2>/dev/null | grep -q ^installed || echo "$name"; done)
[ -n "$missing" ] || exit 0
apt-get update
apt-get install -y -o DPkg::Lock::Timeout=600 --no-install-recommends $missing`;

// A command is marked once it has succeeded, so one that failed is run again by the next start.
const RUN_ONCE = `[ ! -e "$1" ] || exit 0; cd ${PATHS.workspace}; /bin/sh -c "$2" </dev/null; mkdir -p "\${1%/*}"; : >"$1"`;

export function furnishingSteps(engine: Engine, { name, addedPackages, project, walls }: Installed): Step[] {
  async function inBox(context: StepContext, script: string, args: string[], failure: Failure): Promise<void> {
    const spec = {
      command: ["sh", "-euc", script, "walledbox", ...args],
      env: { ...BOX_ENVIRONMENT, DEBIAN_FRONTEND: "noninteractive" },
    };
    if ((await engine.box(name).exec(spec, context)).exitCode !== 0) throw failure;
  }

  const install: Step["run"] = async (context) => {
    const script = `${isTrusted(walls) ? 'command -v docker >/dev/null || set -- "$@" docker-cli docker-buildx' : ""}\n${INSTALL}`;
    const failure = new Failure("apt could not install them.", {
      next: "Check their names in box.toml, and that the walls let the box reach Debian's mirror.",
    });
    await context.overNetwork(() => inBox(context, script, addedPackages, failure));
    return undefined;
  };

  const commands = [
    ...project.on_create.map((line) => ({ line, marks: "/var/lib/walledbox/created" })),
    ...project.on_start.map((line) => ({ line, marks: "/run/walledbox-started" })),
  ];
  const runCommands: Step["run"] = async (context) => {
    for (const { line, marks } of commands) {
      const failure = new Failure(`\`${shortened(line, 200)}\` failed.`, {
        next: "The box is up. Mend the command under [project] in box.toml, and run `walledbox install`.",
      });
      await inBox(context, RUN_ONCE, [`${marks}/${shortHash(line)}`, line], failure);
    }
    return undefined;
  };

  const packages =
    addedPackages.length > 0 || isTrusted(walls)
      ? [{ id: "packages", title: "Install the packages", needs: ["network", "trust"], run: install }]
      : [];
  const needs = ["repository", ...packages.map(({ id }) => id)];
  return [
    ...packages,
    ...(commands.length > 0 ? [{ id: "commands", title: "Run the project's commands", needs, run: runCommands }] : []),
  ];
}
