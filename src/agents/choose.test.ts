import { expect, test } from "vitest";
import { settingsFile } from "../config/box-files.ts";
import { settingsSchema } from "../config/settings.ts";
import { parseToml } from "../config/toml-file.ts";
import { chooseAgent } from "./choose.ts";
import { withAgent } from "./cli/start-with.ts";
import { AGENTS } from "./index.ts";
import { agentsToFetch, allAgentPrograms } from "./programs.ts";
import { adviseAccess, findObstacle } from "./usable.ts";
import { withRequest } from "./with-request.ts";

const settings = (values = {}) => settingsSchema.parse(values);
const CODEX = { agent: "codex", provider: "openai", model: AGENTS.codex.defaultModels.openai };

test.each([
  [{}, {}, { agent: "claude", provider: "anthropic", model: "opus" }],
  [{ agent: "codex" }, {}, CODEX],
  [{ model: "sonnet" }, { agent: "codex" }, CODEX],
  [{ agent: "codex", model: "small" }, {}, { ...CODEX, model: "small" }],
  [
    { agents: { codex: { provider: "local", model: "m" } } },
    { agent: "codex" },
    { ...CODEX, provider: "local", model: "m" },
  ],
  [{ agents: { codex: { provider: "local", model: "m" } } }, { agent: "codex", provider: "openai" }, CODEX],
])("box.toml %j and the request %j come to %j", (values, request, choice) => {
  expect(chooseAgent(settings(values), request)).toEqual(choice);
});

test.each(["local", "constructor"])("a model must be named at the provider %s", (provider) => {
  expect(() => chooseAgent(settings(), { provider })).toThrow("has no default model");
});

test("a box that changes its agent and changes back has its model again", () => {
  const moved = withRequest(settings({ model: "sonnet" }), { agent: "codex" });
  expect(chooseAgent(moved)).toEqual(CODEX);
  expect(chooseAgent(withRequest(moved, { agent: "claude" })).model).toBe("sonnet");
});

test("a model that start is given goes where `config set model` changes it", () => {
  expect(withRequest(settings(), { model: "sonnet" })).toMatchObject({ model: "sonnet", agents: undefined });
});

test.each([
  ["that walledbox wrote", settingsFile("/box", settings({ model: "sonnet" })).text],
  ["with a table", '# mine\n[agents.codex]\nprovider = "local" # at home\nmodel = "m"\nversion = "1.2.3"\n'],
  ["that is empty", ""],
])("the choice is written into a box.toml %s", (_, text) => {
  const file = parseToml("/box/box.toml", text, settingsSchema);
  const written = withAgent(file, withRequest(file.value, { agent: "codex", provider: "openai" }));
  expect(chooseAgent(written.value)).toEqual(CODEX);
  expect(written.value.agents.codex?.version).toBe(file.value.agents?.codex?.version);
  expect(written.text).toContain(text.split("\n")[0]);
});

test("the box.toml of another agent does not name Claude Code's model, unless that is for Claude Code", () => {
  const toCodex = (file) => withAgent(file, withRequest(file.value, { agent: "codex" }));
  const [fresh, moved] = [
    settingsFile("/box", settings({ agent: "codex" })),
    toCodex(settingsFile("/box", settings())),
  ];
  for (const { text } of [fresh, moved]) expect(text.match(/^(# )?model =.*/gm)).toEqual(["# model ="]);
  expect(withAgent(moved, withRequest(moved.value, { model: "small" })).text).toMatch(/^model = "small"$/m);
  const own = parseToml("/box/box.toml", '[agents.claude]\nmodel = "opus"\n', settingsSchema);
  expect(toCodex(own).value.agents.claude.model).toBe("opus");
});

test("a launch fetches the box's agent, and another only to replace its older version", () => {
  const box = settings();
  const agentFolders = Object.fromEntries(allAgentPrograms(box).map(({ agent, folder }) => [agent, folder]));
  const fetched = (previous) => agentsToFetch(box, previous).map(({ agent, replaces }) => [agent, replaces]);
  expect(fetched(undefined)).toEqual([["claude", undefined]]);
  expect(fetched({ agentFolders })).toEqual([["claude", undefined]]);
  expect(fetched({ agentFolders: { ...agentFolders, codex: "codex-0.1.0" } })).toContainEqual(["codex", "codex-0.1.0"]);
});

const key = { kind: "api-key" };
const gate = {
  model: { kind: "subscription" },
  providers: [
    { name: "openai", formats: ["responses", "chat"], login: key },
    { name: "local", formats: ["chat"], login: key },
    { name: "bedrock", formats: [], login: null },
  ],
};

test.each([
  ["codex", "local", "speaks the Responses API", "--provider"],
  ["codex", "anthropic", "needs an API key", "walledbox login model"],
  ["claude", "bedrock", "not logged in", "walledbox login model --provider bedrock"],
  ["claude", "foundry", "do not let it use", "model.providers openai local bedrock foundry --box shop"],
])("%s cannot work with %s", (agent, provider, cause, next) => {
  const obstacle = findObstacle({ agent, provider }, gate, "shop");
  expect(obstacle.message).toContain(cause);
  expect(obstacle.next).toContain(next);
});

test("the advice is to log in only if the walls list the provider", () => {
  expect(adviseAccess(gate, "bedrock", "shop")).toBe("Run `walledbox login model --provider bedrock`.");
  expect(adviseAccess(gate, "foundry", "shop")).toContain("config set model.providers");
});

test("an agent can work with a provider that speaks its format", () => {
  expect(findObstacle(CODEX, gate, "shop")).toBeUndefined();
  expect(findObstacle({ agent: "claude", provider: "anthropic" }, gate, "shop")).toBeUndefined();
});
