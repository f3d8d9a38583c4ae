import { PATHS } from "../box/paths.ts";
import { readInstalled } from "../config/read-installed.ts";
import { followGitLogin } from "../forges/git-host/gate/follow-login.ts";
import { serveHeartbeat } from "../heartbeat/gate/sender.ts";
import { openMailQueue } from "../inbox/gate/mail-queue.ts";
import { mailMethods } from "../inbox/gate/mail-server.ts";
import { BareSocket } from "../lib/bare-socket.ts";
import { errorMessage } from "../lib/failure.ts";
import { credentialStore } from "../login/credential-store.ts";
import { networkMethods } from "../network/gate/methods.ts";
import { ownNetworks } from "../network/gate/own-networks.ts";
import { openSecrets } from "../secrets/gate/store.ts";
import { serveGithubCalls } from "../tasks/github/gate/methods.ts";
import { createContext } from "./context.ts";
import { createDirectSender } from "./direct-sender.ts";
import { createResolver } from "./dns/resolver.ts";
import { logFile } from "./log/file.ts";
import { createLog } from "./log/log.ts";
import { openPorts } from "./ports.ts";
import { createRoutes } from "./routes.ts";
import { serve } from "./serve.ts";

export async function main(): Promise<void> {
  const log = createLog(logFile(PATHS.log));
  process.on("exit", log.flush);
  // PID 1 gets no default action for a signal.
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => process.exit(0));
  try {
    const installed = readInstalled();
    const credentials = credentialStore(PATHS.credentials);
    const networks = ownNetworks(installed.ownerNetworks);
    const outbound = {
      network: installed.walls.network,
      extraCa: installed.extraCa,
      ownerNetworks: networks.list,
      cluster: installed.clusterHosts,
      proxyLogin: async () => credentials.proxyLogin(),
    };
    const mail = openMailQueue(PATHS);
    const secrets = openSecrets(PATHS, mail.reportDamage);
    const gate = createContext({
      ...outbound,
      log,
      secrets,
      lookUp: createResolver(),
      connectBare: BareSocket.connect,
    });
    const send = createDirectSender(outbound);
    await serveHeartbeat(installed, credentials, send);
    await serveGithubCalls({ installed, store: credentials, send, log, logFolder: PATHS.log });
    await openPorts(installed, log);
    followGitLogin(installed.walls.repository.url);
    const logins = createRoutes(installed);
    await serve(gate, logins, [
      networkMethods(gate),
      networks,
      secrets,
      mailMethods(mail, logins.limits, secrets.mask),
    ]);
  } catch (error) {
    console.error(`The gate did not start, so nothing passes: ${errorMessage(error)}`);
    process.exit(1);
  }
}
