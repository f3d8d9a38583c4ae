import { errorCode, errorMessage, Failure } from "../lib/failure.ts";
import { connectEngine, type Engine } from "./client.ts";
import { type Endpoint, isDockerChosen, ownerEndpoint } from "./endpoint.ts";
import { START_PODMAN } from "./podman/endpoint.ts";
import { daemonEndpoint, daemonPid, isDaemonSetUp } from "./private/daemon.ts";
import { canInstallPackages, hasSystemProgram } from "./private/install.ts";

export type Located =
  { engine: Engine; isPrivate: boolean } | { engine: undefined; failure: Failure; canRunPrivate: boolean };

const CAUSES: Record<string, string> = {
  ENOENT: "there is no socket there",
  ECONNREFUSED: "nothing is listening there",
  EACCES: "this user may not open its socket",
  ABORT_ERR: "it did not answer in time",
};

function nextStep(endpoint: Endpoint, code: string | undefined, privateFolder: string): string {
  const isPodman = endpoint.host.includes("podman");
  if (code === "EACCES" && isPodman) return "Only root may use that Podman. Run walledbox as root.";
  if (code === "EACCES") return 'Join the "docker" group (`sudo usermod -aG docker "$USER"`), then log in again.';
  if (endpoint.chosenBy) return `Start that engine, or change ${endpoint.chosenBy}.`;
  if (isDaemonSetUp(privateFolder)) return "Start walledbox's private engine with `walledbox engine start`.";
  if (isPodman || (hasSystemProgram("podman") && !hasSystemProgram("dockerd"))) return `${START_PODMAN}.`;
  if (canInstallPackages())
    return "Start Docker, or let walledbox run a private engine: `walledbox engine start --yes`.";
  return "Start Docker, or install it (20.10 or later). On Debian or Ubuntu, as root, walledbox can run a private engine.";
}

const usesPrivate = (owners: Endpoint, folder: string) => !isDockerChosen(owners) && daemonPid(folder) !== undefined;

/** The engine to use: the one the owner named, else a running private one, else the machine's own. */
export function currentEndpoint(privateFolder: string, env = process.env): Endpoint {
  const owners = ownerEndpoint(env);
  return usesPrivate(owners, privateFolder) ? daemonEndpoint(privateFolder) : owners;
}

export async function locateEngine(privateFolder: string, signal?: AbortSignal): Promise<Located> {
  const owners = ownerEndpoint(process.env);
  const isPrivate = usesPrivate(owners, privateFolder);
  const endpoint = isPrivate ? daemonEndpoint(privateFolder) : owners;
  try {
    return { engine: await connectEngine(endpoint, signal), isPrivate };
  } catch (error) {
    if (error instanceof Failure) throw error;
    const code = errorCode(error);
    const where = endpoint.chosenBy ? `${endpoint.host} (from ${endpoint.chosenBy})` : endpoint.host;
    const failure = new Failure(`No Docker engine answers at ${where}: ${CAUSES[code ?? ""] ?? errorMessage(error)}.`, {
      next: nextStep(endpoint, code, privateFolder),
    });
    // An engine that the owner named is never swapped for another.
    return { engine: undefined, failure, canRunPrivate: !owners.chosenBy && canInstallPackages() };
  }
}
