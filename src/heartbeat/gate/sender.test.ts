import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { createDirectSender } from "../../gate/direct-sender.ts";
import { wallsSchema } from "../../policy/schema.ts";
import { createHeartbeatSender } from "./sender.ts";
import { webhookRequest } from "./webhook.ts";

const HOSTILE = { text: 'Asked "<!channel> <https://a.test|b>"\r\nRun: x\x1b[2J & é', next: "Run `walledbox inbox`." };

/** Whatever host the gate sends to, one server on loopback answers. */
async function setUp({ alerts = {}, token = "made-up", status = 200, headers = {} }) {
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push({ url: request.url, headers: request.headers, body: await text(request) });
    response.writeHead(status, headers).end('{"message":"No."}');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const origin = new URL(`http://127.0.0.1:${server.address().port}`);
  const walls = wallsSchema.parse({ alerts, repository: { url: "https://github.com/acme/kit" } });
  const send = createDirectSender({ ...walls, extraCa: "", ownerNetworks: () => [], proxyLogin: async () => {} });
  const deliver = createHeartbeatSender({ name: "kit", walls }, { github: () => ({ token }) }, (request, signal) =>
    send({ ...request, origin, namedByOwner: true }, signal),
  );
  return { seen, deliver };
}

it("sends ntfy plain text, with the agent's words on one line and no token", async () => {
  const { seen, deliver } = await setUp({ alerts: { webhook: "https://ntfy.test/topic?priority=4" } });
  expect(await deliver({ type: "alert", ...HOSTILE })).toEqual({ outcome: "sent" });
  const body = '[kit] Asked "<!channel> <https://a.test|b>" Run: x\\x1b[2J & é\nRun `walledbox inbox`.';
  expect(seen).toMatchObject([{ url: "/topic?priority=4", headers: { title: "walledbox" }, body }]);
  expect(seen[0].headers).not.toHaveProperty("authorization");
});

it.each([
  { webhook: "https://hooks.slack.com/services/T/B/x" },
  { webhook: "https://a.test", webhook_format: "slack" },
])("writes for Slack so that no word becomes a mention or a masked link: %j", (alerts) => {
  const message = JSON.parse(webhookRequest(alerts, "kit", HOSTILE).body);
  expect(message).toMatchObject({ mrkdwn: false, text: expect.stringContaining("&lt;!channel&gt; &lt;https") });
});

it("keeps a long alert within ntfy's limit, with its next step", () => {
  const { body } = webhookRequest({ webhook: "https://a.test" }, "k".repeat(120), {
    text: "語".repeat(9000),
    next: `Run ${"語".repeat(9000)}`,
  });
  expect(body.length).toBeLessThan(4096);
  expect(body.toString()).toContain("…\nRun ");
});

it("follows no redirect, and reports a failure without the address's secret", async () => {
  const alerts = { webhook: "https://ntfy.test/secret" };
  const { seen, deliver } = await setUp({ alerts, status: 307, headers: { location: "/elsewhere" } });
  expect(await deliver({ type: "alert", ...HOSTILE })).toEqual({
    outcome: "failed",
    problem: "ntfy.test answered 307",
  });
  expect(seen).toHaveLength(1);
});

it.each([
  [{ alerts: { heartbeat: false } }, { outcome: "off" }, 0],
  [{ token: null }, { outcome: "no-login" }, 0],
  [{ status: 401 }, { outcome: "rejected" }, 1],
  [{ status: 409 }, { outcome: "failed", problem: "GitHub answered 409 No." }, 1],
])("with %j, a beat gets %j", async (setting, result, requests) => {
  const { seen, deliver } = await setUp(setting);
  expect(await deliver({ type: "beat", beat: {} })).toMatchObject(result);
  expect(seen).toHaveLength(requests);
});

it("sends GitHub nothing while its rate limit lasts", async () => {
  const { seen, deliver } = await setUp({ status: 403, headers: { "retry-after": "600" } });
  await deliver({ type: "beat", beat: {} });
  expect((await deliver({ type: "beat", beat: {} })).problem).toMatch(/rate limit allows no request for \d+ s/);
  expect(seen).toHaveLength(1);
});

it.each(["ntfy.test/topic", "file:///etc/passwd", "https://user:pass@ntfy.test/topic", ""])(
  "takes %j for no webhook",
  (webhook) => expect(wallsSchema.safeParse({ alerts: { webhook } }).success).toBe(false),
);
