import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { MODEL_HOST } from "../../box/paths.ts";
import { ADDRESSES, keyOf, ruleOf, setUp, WHOLE } from "./test-rig.ts";

describe("each provider's route", () => {
  const BEARER = ["authorization"];
  const MANTLE = "bedrock-mantle.us-east-1.api.aws";
  const AZURE = "lab.services.ai.azure.com";

  it.each([
    ["anthropic", "messages", "claude-fable-5-2", "api.anthropic.com/v1/messages", ["x-api-key"], 1],
    ["openai", "responses", "gpt-6.3-astra", "api.openai.com/v1/responses", BEARER, 1],
    ["openai", "chat", "gpt-5", "api.openai.com/v1/chat/completions", BEARER, 0.25],
    ["bedrock", "messages", "anthropic.claude-opus-5-6", `${MANTLE}/anthropic/v1/messages`, BEARER, 0.55],
    ["bedrock", "responses", "openai.gpt-6.3-astra", `${MANTLE}/openai/v1/responses`, BEARER, 1.1],
    ["bedrock", "chat", "openai.gpt-oss-120b", `${MANTLE}/v1/chat/completions`, BEARER, 0.015],
    ["foundry", "messages", "claude-opus-5-6", `${AZURE}/anthropic/v1/messages`, ["x-api-key"], 0.5],
    ["foundry", "responses", "gpt-6.3-astra", `${AZURE}/openai/v1/responses`, ["api-key"], 1],
    ["foundry", "chat", "my-deployment", `${AZURE}/openai/v1/chat/completions`, ["api-key"], 1.875],
    ["gateway", "messages", "claude-opus-5-6", "gateway.test/api/v1/messages", [...BEARER, "x-api-key"], 0.5],
    ["gateway", "responses", "gpt-6.3-astra", "gateway.test/api/v1/responses", BEARER, 1],
    ["gateway", "chat", "gpt-6.3-astra", "gateway.test/api/v1/chat/completions", BEARER, 1],
    ["local", "chat", "qwen3", "nas.test:11434/v1/chat/completions", [], 0],
  ])(
    "%s, %s, %s goes to %s with its key in %j, and costs $%d",
    async (provider, format, model, address, names, usd) => {
      const prices = { "local:*": { input: 0, output: 0 } };
      const { ask, seen, spent } = await setUp({ model: { prices } });
      const own = ["authorization", "x-api-key", "api-key", "openai-project", "anthropic-workspace-id", "cookie"];
      const reply = await ask(provider, format, { model }, Object.fromEntries(own.map((name) => [name, "the-box's"])));
      expect([reply.status, reply.body]).toEqual([200, WHOLE[format]]);
      expect(seen.map(({ headers, url }) => headers.host + url)).toEqual([address]);
      const sent = Object.entries(seen[0].headers).filter(([name]) => own.includes(name));
      const expected = names.map((name) => [name, `${name === "authorization" ? "Bearer " : ""}${keyOf(provider)}`]);
      expect(sent.sort()).toEqual(expected);
      expect(await spent()).toBe(usd);
    },
  );

  it.each(["anthropic", ...Object.keys(ADDRESSES)])("%s has no path but those of inference", async (provider) => {
    const { gate, seen, order } = await setUp();
    const paths = [
      "/v1/files",
      "/v1/batches",
      "/v1/responses/resp_1/cancel",
      "/v1/responses?background=true",
      "/v1/responses/",
      "/v1/responses/../files",
      "/v1/%72esponses",
      "//v1/responses",
      "/../gateway/v1/responses",
      "/providers/gateway/v1/responses",
      "/v1/chat/completions#",
      "@web.test/v1/responses",
      "/responses",
    ];
    for (const path of paths)
      expect((await gate.call(MODEL_HOST, `/providers/${provider}${path}`, { body: order() })).status, path).toBe(404);
    for (const path of ["models", "responses", "chat/completions"])
      expect((await gate.call(MODEL_HOST, `/providers/${provider}/v1/${path}`)).status, path).toBe(404);
    expect(seen).toEqual([]);
  });

  it("takes only the formats that the provider speaks", async () => {
    const { ask, seen } = await setUp();
    const replies = [await ask("anthropic", "chat"), await ask("openai", "messages"), await ask("local", "responses")];
    expect([replies.map(ruleOf), seen]).toEqual([Array(3).fill("model-path"), []]);
  });

  it("is closed unless the walls list it, whatever is stored", async () => {
    const { gate, ask, seen } = await setUp({ model: { providers: undefined } });
    const replies = [await ask("openai", "responses"), await ask("local", "chat")];
    expect([replies.map(ruleOf), seen]).toEqual([["model-provider", "model-provider"], []]);
    expect((await gate.status()).providers).toEqual([]);
  });
});

describe("a provider's key", () => {
  it("does not go to model.url, and no other key stands in for it", async () => {
    const { gate, ask, seen, statusOf } = await setUp({ model: { url: "https://llm.web.test" } });
    await ask("gateway", "messages");
    gate.store.removeProvider("gateway");
    gate.store.removeModel();
    const replies = [await ask("gateway", "messages"), await ask("anthropic", "messages")];
    expect(replies.map(({ status }) => status)).toEqual([401, 401]);
    expect(replies[0].body).toContain("walledbox login model --provider gateway");
    expect(seen.map(({ headers }) => headers.host)).toEqual(["gateway.test"]);
    expect((await statusOf("gateway")).model).toBe(null);
  });

  it("does not follow a redirect", async () => {
    const answer = (response) => response.writeHead(307, { location: "/v1/files" }).end();
    const { ask, seen } = await setUp({ answer });
    const reply = await ask("openai", "responses");
    expect([reply.status, reply.headers.location, seen.length]).toEqual([307, undefined, 1]);
  });

  it.each([
    ["identity", Buffer.from],
    ["gzip", gzipSync],
  ])("is taken out of an error in %s that quotes it, and only its own provider is marked", async (encoding, encode) => {
    const body = '{"error":{"message":"Wrong key key/of-gateway, or key\\/of-gateway"}}';
    const answer = (response) => response.writeHead(401, { "content-encoding": encoding }).end(encode(body));
    const { gate, ask, statusOf } = await setUp({ answer });
    expect((await ask("gateway", "chat")).body).toBe('{"error":{"message":"Wrong key …, or …"}}');
    expect(await statusOf("gateway")).toMatchObject({
      model: { rejected: true },
      answers: { lastFailure: { status: 401 } },
    });
    for (const other of ["openai", "anthropic"]) {
      const { model, answers } = await statusOf(other);
      expect([model.rejected, answers]).toEqual([false, {}]);
    }
    expect(JSON.stringify(await gate.status())).not.toContain("key/of");
  });

  it("is in a file that an older gate does not read, and stops only its own provider when damaged", async () => {
    const { gate, ask } = await setUp();
    expect(readdirSync(gate.folders.credentials).filter((name) => !name.startsWith("provider-"))).toEqual([
      "model.json",
    ]);
    writeFileSync(join(gate.folders.credentials, "provider-openai.json"), `${keyOf("openai")}"}`);
    const said = JSON.stringify([await ask("openai", "chat"), await gate.status()]);
    expect(said).toContain("is damaged");
    expect(said).not.toContain("key/of");
    expect((await ask("gateway", "chat")).status).toBe(200);
  });
});
