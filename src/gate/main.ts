import { networkInterfaces } from "node:os";
import { PATHS } from "../box/paths.ts";
import { readInstalled } from "../config/read-installed.ts";
import { createMessenger, createMessengerServer } from "../heartbeat/gate/sender.ts";
import { MESSENGER_SOCKET } from "../heartbeat/protocol.ts";
import { createAgentMail } from "../inbox/gate/mail-server.ts";
import { messageOf } from "../lib/failure.ts";
import { credentialStore } from "../login/gate/credential-store.ts";
import type { LoginStatus } from "../login/status.ts";
import { networksOf } from "../policy/own-networks.ts";
import { isTrusted } from "../policy/profile.ts";
import { createContext } from "./context.ts";
import { createDirectSender } from "./direct-sender.ts";
import { createResolver } from "./dns/resolver.ts";
import { logFile } from "./log/file.ts";
import { createLog } from "./log/log.ts";
import { openPorts } from "./ports.ts";
import { createRoutes } from "./routes.ts";
import { listenIn, serve } from "./serve.ts";

/** A trusted box logs in by itself and goes past the gate, which therefore knows of no obstacle and meters nothing. */
function nativeLogins(): LoginStatus {
  return {
    isNative: true,
    model: { kind: "subscription" },
    spend: { day: new Date().toISOString().slice(0, 10), usd: 0, capUsd: null },
  };
}

export async function main(_args: string[]): Promise<void> {
  const log = createLog(logFile(PATHS.log));
  process.on("exit", log.flush);
  // PID 1 gets no default action for a signal.
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => process.exit(0));
  try {
    const installed = readInstalled();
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
    await openPorts(installed, log);
    const { routes, status } = createRoutes(installed);
    await serve(
      gate,
      { routes, status: isTrusted(installed.walls) ? async () => nativeLogins() : status },
      createAgentMail(),
    );
  } catch (error) {
    console.error(`The gate did not start, so nothing passes: ${messageOf(error)}`);
    process.exit(1);
  }
}
