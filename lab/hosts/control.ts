import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod";
import { guarded } from "./listen.ts";

export const controlSocket = (folder: string) => `${folder}/control.sock`;

/** `POST /HOST/FUNCTION` with a JSON array of arguments calls that function, and answers `{"result": …}`. */
export async function serveControl(socketPath: string, hosts: Record<string, object>): Promise<void> {
  const server = createServer(
    guarded(async (request, response) => {
      const [, host = "", name = ""] = request.url?.split("/") ?? [];
      const control = hosts[host];
      const action: unknown = control && Object.hasOwn(control, name) ? Reflect.get(control, name) : undefined;
      if (typeof action !== "function") return response.writeHead(404).end(`The lab has no ${host}.${name}()\n`);
      const result: unknown = await action.apply(control, z.array(z.unknown()).parse(await json(request)));
      return response.end(JSON.stringify({ result }));
    }),
  );
  await once(server.listen(socketPath), "listening");
}
