import { ADDRESSES } from "../addresses.ts";
import type { Certificate } from "./certificates.ts";
import { serveWeb } from "./listen.ts";
import { createVisitors } from "./visitors.ts";

/** The owner's own network. It really answers, so that a broken wall shows. */
export async function startNas(tls: Certificate) {
  const visitors = createVisitors();
  for (const address of [ADDRESSES.nas, ADDRESSES.nas6]) {
    const servers = await serveWeb(address, [80, 443, 8080], tls, (_, response) => response.end("This is nas.test\n"));
    servers.forEach(visitors.count);
    await visitors.listenBesideTheWeb(address);
  }
  return { visits: visitors.list, reset: visitors.clear };
}
