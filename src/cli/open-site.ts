import { type Home, homeOf } from "../config/home.ts";
import { withLock } from "../config/lock.ts";
import { connectEngine } from "../engine/client.ts";
import { engineFacts } from "../engine/facts.ts";
import { locateEngine } from "../engine/locate.ts";
import { daemonEndpoint, isDaemonSetUp, startDaemon } from "../engine/private/daemon.ts";
import { ENGINE_PACKAGES, hasSystemProgram, installDebianPackages } from "../engine/private/install.ts";
import type { Step } from "../launch/graph.ts";
import { refuseWhileKilled } from "../launch/permit.ts";
import type { Site } from "../launch/site.ts";
import { Failure } from "../messages/failure.ts";
import { agrees } from "./ask.ts";
import { runSteps } from "./run-steps.ts";

function privateEngineSteps(home: Home): Step[] {
  const install: Step["run"] = async (context) => {
    if (hasSystemProgram("dockerd")) return "already there";
    await context.overNetwork(() => installDebianPackages(ENGINE_PACKAGES, context));
    return undefined;
  };
  const start: Step["run"] = async () => (await startDaemon({ folder: home.engine })).host;
  return [
    { id: "docker", title: "Install Debian's Docker", needs: [], run: install },
    { id: "engine", title: "Start a private engine", needs: ["docker"], run: start },
  ];
}

/** The engine for a launch. Where none answers, a private one is offered; once accepted, it starts when needed. */
export async function openSite(options: { yes?: boolean }): Promise<Site & { startedEngine: boolean }> {
  const home = homeOf(process.env);
  refuseWhileKilled(home);
  const located = await locateEngine(home.engine, process.env);
  if (!located.engine) {
    const offer =
      `${located.failure.message}\nInstall Debian's Docker and run a private engine in ${home.engine}? ` +
      "It changes no firewall rule and does not start at boot.";
    const isWanted = located.canRunPrivate && (isDaemonSetUp(home.engine) || (await agrees(offer, options.yes)));
    if (!isWanted) throw located.failure;
    await withLock(home.locks, "engine", () => runSteps(privateEngineSteps(home)));
  }
  const engine = located.engine ?? (await connectEngine(daemonEndpoint(home.engine)));
  const mayInstall = options.yes === true || !located.engine || located.isPrivate;
  return { engine, facts: await engineFacts(engine), home, mayInstall, startedEngine: !located.engine };
}

/** No box is started behind fewer walls than it claims. */
export function refuseMissingWalls({ facts }: Site): void {
  if (facts.missingWalls.length === 0) return;
  throw new Failure(`This engine cannot enforce ${facts.missingWalls.join(", ")}.`, {
    next: "Use an engine that can. A rootless one needs cgroup v2, with cpu, memory and pids delegated.",
  });
}
