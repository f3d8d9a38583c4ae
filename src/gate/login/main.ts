import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";
import { Failure, messageOf } from "../../messages/failure.ts";
import { parseStored } from "../../messages/format.ts";
import { type LoginRoute, loginRequestSchema } from "../../messages/login-job.ts";
import { networksOf } from "../../walls/own-networks.ts";
import { PATHS } from "../../walls/paths.ts";
import { credentialStore } from "../credential-store.ts";
import { createDirectSender } from "../direct-sender.ts";
import { asker } from "./ask.ts";
import { carryOut } from "./carry-out.ts";

async function reply(): Promise<object> {
  const store = credentialStore(PATHS.credentials);
  const askBy = ({ walls, extraCa, ownerNetworks }: LoginRoute) =>
    asker(
      createDirectSender({
        network: walls.network,
        extraCa,
        ownerNetworks: () => [...ownerNetworks, ...networksOf(networkInterfaces())],
        proxyLogin: async () => store.proxyLogin(),
      }),
    );
  try {
    const request = parseStored(loginRequestSchema, await text(process.stdin), "The login request");
    return { result: await carryOut(request, store, askBy) };
  } catch (error) {
    return { failure: { cause: messageOf(error), next: error instanceof Failure ? error.next : undefined } };
  }
}

/** A gate that lives for one request: it checks and stores a token, or removes one. */
export async function main(_args: string[]): Promise<void> {
  // Connections that are kept alive would keep the process.
  process.stdout.write(JSON.stringify(await reply()), () => process.exit(0));
}
