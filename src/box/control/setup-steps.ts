import type { Engine } from "../../engine/client.ts";
import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { shortHash } from "../../lib/short-hash.ts";
import type { Installed } from "../../policy/installed.ts";
import { isTrusted } from "../../policy/profile.ts";
import { BOX_ENVIRONMENT } from "../environment.ts";
import { PATHS } from "../paths.ts";
import type { Step, StepContext } from "../step-graph.ts";
import setupScript from "./setup.sh?raw";

// What is done in the box, behind the walls, once it is up.

export function setupSteps(engine: Engine, { name, addedPackages, project, walls }: Installed): Step[] {
  async function inBox(context: StepContext, args: string[], failure: Failure): Promise<void> {
    const spec = {
      command: ["sh", "-euc", setupScript, "walledbox", ...args],
      env: { ...BOX_ENVIRONMENT, DEBIAN_FRONTEND: "noninteractive" },
    };
    if ((await engine.box(name).exec(spec, context)).exitCode !== 0) throw failure;
  }

  const install: Step["run"] = async (context) => {
    const action = isTrusted(walls) ? "install_with_docker" : "install_packages";
    const failure = new Failure("apt could not install them.", {
      next: "Check their names in box.toml, and that the walls let the box reach Debian's mirror.",
    });
    await context.overNetwork(() => inBox(context, [action, ...addedPackages], failure));
    return undefined;
  };

  const commands = [
    ...project.on_create.map((line) => ({ line, marks: "/var/lib/walledbox/created" })),
    ...project.on_start.map((line) => ({ line, marks: "/run/walledbox-started" })),
  ];
  const runCommands: Step["run"] = async (context) => {
    for (const { line, marks } of commands) {
      const failure = new Failure(`\`${shortened(line, 200)}\` failed.`, {
        next: "The box is up. Fix the command under [project] in box.toml, and run `walledbox apply`.",
      });
      await inBox(context, ["run_once", `${marks}/${shortHash(line)}`, PATHS.workspace, line], failure);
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
