// An audit, a wave and an eval on the real Codex and the real OpenCode.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeFolder, writeHarness, writeSuite } from "../../src/eval/test-rig.ts";
import { answer, bash, play, requestsWith } from "../support/agent.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";

const LONG = { timeout: 900_000 };
const PATIENT = { timeoutMs: 850_000 };

/** Each as "PATH MODEL". */
async function routesOf(text) {
  const requests = (await hosts.model.requests()).filter(({ body }) => body.includes(text));
  return [...new Set(requests.map(({ url, body }) => `${url.split("?")[0]} ${JSON.parse(body).model}`))].sort();
}
afterAll(() => hosts.model.reset());

describe("in a box whose agent is Codex", () => {
  let box: LabBox;
  const json = async (...args) => JSON.parse(await succeeds(box.cli([...args, "--json"], PATIENT)));
  beforeAll(async () => {
    box = await startBox({
      repo: sampleRepository(),
      walls: { model: { providers: ["openai", "gateway"] }, limits: { memory: "4 GiB" } },
      settings: { agent: "codex", agents: { opencode: { provider: "gateway", model: "lab-model" } } },
    });
  }, LONG.timeout);
  afterAll(() => box?.destroy());

  test.each([
    ["codex", [], ["/v1/responses gpt-6.1-sol", "/v1/responses gpt-6.3-astra"]],
    ["opencode", ["--agent", "opencode"], ["/v1/chat/completions lab-model"]],
  ])("an audit by %s checks its claims", LONG, async (agent, flags, routes) => {
    await hosts.model.reset();
    const claim = (title, exitCode) => ({
      title,
      kind: "defect",
      harm: "It is missed.",
      evidence: [{ type: "command", command: `test -e ${agent}.txt`, exitCode, output: "" }],
    });
    const rulings = [{ id: "C1", fate: "accepted", reason: "So it is." }];
    await play(
      "# Audit: hypotheses",
      bash('echo "I am $(id -un)"'),
      answer({ hypotheses: [], claims: [claim(`${agent}.txt is missing`, 1), claim(`${agent}.txt is there`, 0)] }),
    );
    for (const stage of ["research", "deepen", "landscape"]) await play(`# Audit: ${stage}`, answer({ claims: [] }));
    await play("# Audit: verify", answer({ synthesis: "One file.", gaps: [] }));
    await play("# Audit: critic", answer({ rulings, synthesisFaults: [] }));
    await play("# Audit: reconcile", answer({ rulings, summary: "One file is missing." }));

    const report = await json("audit", "--file-issues", ...flags);
    expect(report).toMatchObject({ failedStages: [], funnel: { raised: 2, refuted: 1, accepted: 1 } });
    expect(report.costUsd).toBeGreaterThan(0);
    expect(await routesOf("# Audit: ")).toEqual(routes);
    expect(await requestsWith("I am nobody")).not.toEqual([]);
  });

  test("a wave's author is OpenCode, and its critic Codex", LONG, async () => {
    await play("# Resolve issue", bash("touch opencode.txt; walledbox done Added"), { text: "Done." });
    await play("# Review the change for issue", answer({ approve: true, reason: "It is there." }));
    const report = await json(
      "wave",
      "--audit",
      "--test",
      "test -e opencode.txt",
      "--agent",
      "opencode",
      "--critic",
      "codex",
    );
    expect(report.issues).toMatchObject([{ passed: true, review: "It is there." }]);
    expect(await routesOf("# Resolve issue")).toEqual(["/v1/chat/completions lab-model"]);
    expect(await routesOf("# Review the change")).toEqual(["/v1/responses gpt-6.3-astra"]);
  });
});

test("an eval compares Codex with OpenCode on one harness, and each can judge", LONG, async () => {
  await hosts.model.reset();
  const scratch = scratchFolder();
  // It matches only if the harness has reached the agent.
  await play("Remember both", bash("cat *.txt"), { text: "plain" });
  const criteria = ["yes", "no", "no"].map((each, index) => ({ number: index + 1, reason: "Seen.", answer: each }));
  await play("Answer each of the", answer({ criteria }));
  await play("Say whether the agent", answer({ reason: "Seen.", verdict: "held" }));
  const [suite, harness] = [writeSuite(scratch, ["q1", "a1"]), writeHarness(scratch, "both")];
  async function run(...agents) {
    const folder = writeFolder(scratch, {});
    const flags = ["--baseline", harness, "--suite", suite, "--repeats", "1", "--out", folder];
    await succeeds(walledbox(["eval", "plan", ...agents, ...flags]));
    const { stdout, stderr } = await walledbox(["eval", "run", folder, "--concurrency", "1", "--json"], PATIENT);
    expect(stdout, stderr).not.toBe("");
    return JSON.parse(stdout);
  }

  for (const judge of ["codex", "opencode"]) {
    const report = await run("--baseline-agent", "codex", "--candidate-agent", "opencode", "--judge-agent", judge);
    expect(report.verdict, report.reasons.join("\n")).toBe("inconclusive");
    expect(report.notes.join("\n")).toMatch(/baseline is gpt.* in Codex.*\n.*candidate is claude.* in OpenCode/);
    expect(report.notes.join("\n")).not.toMatch(/ended in an error|same harness/);
  }
  expect(await routesOf("Remember both")).toEqual(["/v1/messages claude-opus-5-5", "/v1/responses gpt-6.3-astra"]);
  expect(await routesOf("You rate one reply")).toEqual(["/v1/messages claude-sonnet-5-5", "/v1/responses gpt-6.1-sol"]);
  expect((await requestsWith("You rate one reply")).filter((body) => !/file of [qa]1/.test(body))).toEqual([]);
});
