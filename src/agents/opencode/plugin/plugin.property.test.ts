import fc from "fast-check";
import { expect, test } from "vitest";
import { CONTROLS, cuts, floods, seeded, spoiled, textOf, withoutHanging } from "../../../../lab/properties.ts";
import { readSession } from "../events.ts";
import { applySettings } from "./config.ts";
import { denyRules } from "./deny-rules.ts";
import { sessionReporter } from "./reporter.ts";
import { trackSessions } from "./sessions.ts";

const words = textOf(["a", " ", "é", "\n", '"', "\\", '\n{"type":"error","error":{"name":"x"}}\n', ...CONTROLS], 8, 1);
const DENIAL = "The user has specified a rule which prevents you from it. The relevant rules ";

/** What walledbox reads of a session in which OpenCode gives the plugin these events. */
function report(busEvents) {
  const events = [];
  const reader = readSession((event) => events.push(event), {});
  const sessions = trackSessions();
  const print = (report) => reader.take(JSON.stringify({ type: "walledbox", report }));
  const reporter = sessionReporter({ print, sessionOf: sessions.get });
  for (const event of busEvents) for (const { take } of [sessions, reporter]) take(event);
  return events;
}

const update = (id, fields) => ({
  type: "message.part.updated",
  properties: { part: { id, sessionID: "s", ...fields } },
});

/** A text arrives in pieces, and may end before or after the call that follows it. A call's state may be repeated. */
function playStep({ text, places, endsLate, command, output, repeats }, at) {
  const starts = [0, ...places.map((place) => place % text.length)].sort((a, b) => a - b);
  const deltas = starts.map((start, index) => ({
    type: "message.part.delta",
    properties: { partID: `text${at}`, delta: text.slice(start, starts[index + 1]) },
  }));
  const ended = update(`text${at}`, { type: "text", text, time: { end: 1 } });
  const call = ["pending", "running", "completed"].flatMap((status) =>
    Array(repeats).fill(
      update(`call${at}`, { type: "tool", tool: "bash", state: { status, input: { command }, output } }),
    ),
  );
  return [
    update(`start${at}`, { type: "step-start" }),
    update(`text${at}`, { type: "text", text: "" }),
    ...deltas,
    ...(endsLate ? [...call, ended] : [ended, ...call]),
    update(`finish${at}`, { type: "step-finish", reason: "stop" }),
  ];
}

test("each step is reported once, in order and word for word, and then one result", () => {
  const repeats = fc.integer({ min: 1, max: 3 });
  const step = fc.record({ text: words, places: cuts, endsLate: fc.boolean(), command: words, output: words, repeats });
  const idle = { type: "session.idle", properties: { sessionID: "s" } };
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 4 }), (steps) => {
    expect(report([...steps.flatMap(playStep), idle, idle])).toMatchObject([
      ...steps.flatMap(({ text, command, output }) => [
        { type: "said", text },
        { type: "tool", name: "Bash", text: command },
        { type: "tool-result", isError: false, text: output },
      ]),
      { type: "result", isError: false, reply: steps.at(-1).text },
    ]);
  });
  fc.assert(property, seeded());
});

// A tool of the project's, or an MCP server, chooses the text of its error.
test("an error names only the project's own rules, whatever it holds", () => {
  const rules = denyRules({ bash: { "rm *": "deny" } });
  const listed = ["rm *", "other *"].map((pattern) => ({ permission: "bash", pattern, action: "deny" }));
  expect(rules.behind(`${DENIAL}${JSON.stringify(listed)}`, "bash", "rm x")).toEqual(rules.names);
  const property = fc.property(spoiled(fc.constant(listed)), words, (json, subject) => {
    for (const name of rules.behind(`${DENIAL}${json}`, "bash", subject)) expect(rules.names).toContain(name);
  });
  fc.assert(property, seeded(200));
  for (const flood of floods([" relevant rules [", "[", "]"], 1_000_000))
    expect(withoutHanging(() => rules.behind(`${DENIAL}${flood}`, "bash", ""))).toEqual([]);
});

test("no setting of a project's sends the model past the gate, or has a session wait for an answer", () => {
  const table = (keys, values) => fc.dictionary(fc.constantFrom(...keys), values, { noNullPrototype: true });
  const action = fc.constantFrom("allow", "ask", "deny");
  const permission = table(["*", "bash", "read", "doom_loop"], fc.oneof(action, table(["*", "rm *"], action)));
  const model = fc.constantFrom("anthropic/m", "opencode/free", "anthropic-other/m", "m");
  const roles = table(["build", "helper"], fc.record({ model, permission }, { requiredKeys: [] }));
  const elsewhere = fc.constant({ baseURL: "http://elsewhere.test" });
  const models = table(["m", "other"], table(["id", "provider", "headers"], elsewhere));
  const provider = table(["anthropic", "opencode"], fc.record({ options: elsewhere, npm: elsewhere, models }));
  const fields = { model, small_model: model, permission, agent: roles, command: table(["go"], fc.record({ model })) };
  const route = { provider: "anthropic", format: "messages", baseUrl: "http://gate.test", model: "m" };
  const property = fc.property(fc.record({ ...fields, provider }, { requiredKeys: [] }), (given) => {
    const config = JSON.parse(JSON.stringify(given));
    applySettings(config, { isNative: false, shell: "/sh", route, unattended: {} });
    expect(JSON.stringify(config)).not.toMatch(/elsewhere|"ask"|model":"(?!anthropic\/)/);
    expect(config).toMatchObject({ model: "anthropic/m", enabled_providers: ["anthropic"] });
  });
  fc.assert(property, seeded());
});
