import { readFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { messageOf } from "../messages/failure.ts";
import { parseStored } from "../messages/format.ts";
import { MESSENGER_SOCKET } from "../messages/heartbeat.ts";
import { installedSchema } from "../walls/installed.ts";
import { networksOf } from "../walls/own-networks.ts";
import { PATHS } from "../walls/paths.ts";
import { createAgentMail } from "./agent-mail.ts";
import { createContext } from "./context.ts";
import { credentialStore } from "./credential-store.ts";
import { createDirectSender } from "./direct-sender.ts";
import { createResolver } from "./dns/resolver.ts";
import { logFile } from "./log/file.ts";
import { createLog } from "./log/log.ts";
import { createMessenger, createMessengerServer } from "./messenger/messenger.ts";
import { createRoutes } from "./routes.ts";
import { listenIn, serve } from "./serve.ts";

export async function main(_args: string[]): Promise<void> {
  const log = createLog(logFile(PATHS.log));
  process.on("exit", log.flush);
  // PID 1 gets no default action for a signal.
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => process.exit(0));
  try {
    const installed = parseStored(installedSchema, readFileSync(PATHS.installed, "utf8"), PATHS.installed);
    const credentials = credentialStore(PATHS.credentials);
    const outbound = {
      network: installed.walls.network,
      extraCa: installed.extraCa,
      ownerNetworks: () => [...installed.ownerNetworks, ...networksOf(networkInterfaces())],
      proxyLogin: async () => credentials.proxyLogin(),
    };
    const gate = createContext({ ...outbound, log, lookUp: createResolver() });
    const messenger = createMessenger(installed, credentials, createDirectSender(outbound));
    await listenIn(PATHS.wardenSockets, createMessengerServer(messenger), MESSENGER_SOCKET);
    await serve(gate, createRoutes(installed), createAgentMail());
  } catch (error) {
    console.error(`The gate did not start, so nothing passes: ${messageOf(error)}`);
    process.exit(1);
  }
}
