import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describeFailure } from "../../box/step-event.ts";
import type { Markup } from "../../lib/markup.ts";
import script from "./page.browser.js?raw";
import { PAGE, STYLE } from "./page.ts";

type Actions = { boxes(): Promise<Markup>; kill(): Promise<string> };

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
const FIXED = new Map([
  ["GET /", ["text/html", PAGE]],
  ["GET /style.css", ["text/css", STYLE]],
  ["GET /script.js", ["text/javascript", script]],
]);

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Serves the dashboard on loopback, and gives its address with the secret. */
export async function serveDashboard(port: number, actions: Actions): Promise<string> {
  const secret = randomBytes(24).toString("base64url");
  const server = createServer(async ({ method, url, headers, socket }, response) => {
    const answer = (status: number, text = "", type = "text/plain") =>
      void response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(text);
    // Another name is a page that has rebound its own to this address.
    const isOwnHost = ["127.0.0.1", "localhost"].some((name) => headers.host === `${name}:${socket.localPort}`);
    if (!isOwnHost || (headers.origin ?? `http://${headers.host}`) !== `http://${headers.host}`)
      return answer(403, "This page is only for this machine.");
    const [type, fixed] = FIXED.get(`${method} ${url}`) ?? [];
    if (fixed) return answer(200, fixed, type);
    if (!timingSafeEqual(digest(headers.authorization ?? ""), digest(`Bearer ${secret}`)))
      return answer(401, "Open the whole address that `walledbox dashboard` printed.");
    try {
      if (method === "GET" && url === "/boxes") answer(200, (await actions.boxes()).markup, "text/html");
      else if (method === "POST" && url === "/kill") answer(200, await actions.kill());
      else answer(404, "There is no such page.");
    } catch (error) {
      answer(500, describeFailure(error));
    }
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/#${secret}`;
}
