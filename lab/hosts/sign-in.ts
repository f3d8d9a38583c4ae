import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

/** The made-up code that the sign-in page would end with, and the token that it buys. */
export const SIGN_IN = {
  code: "made-up-code",
  token: `sk-ant-oat01-made-up-for-the-lab-${"Qn7_i".repeat(14)}-end`,
};

/** The vendor's OAuth service, as far as `claude setup-token` needs it. */
export async function serveSignIn(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = await text(request).catch(() => "");
  const isGood = request.url === "/v1/oauth/token" && body.includes(`"${SIGN_IN.code}"`);
  const granted = {
    token_type: "Bearer",
    access_token: SIGN_IN.token,
    expires_in: 31_536_000,
    scope: "user:inference",
  };
  response.writeHead(isGood ? 200 : 401, { "content-type": "application/json" });
  response.end(JSON.stringify(isGood ? granted : { error: "invalid_grant" }));
}
