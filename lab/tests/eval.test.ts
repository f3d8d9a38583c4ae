// The whole runner, with the real Claude Code. The scripted model plays the agent by the invariant that reaches it,
// so an arm whose hooks were not really installed gets the wrong reply.
import { randomUUID } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, onTestFinished, test } from "vitest";
import { writeFolder, writeHarness, writeSuite } from "../../src/eval/test-rig.ts";
import { TOOL_PACKAGES } from "../settings.ts";
import { answer, bash } from "../support/agent.ts";
import { startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { scratchFolder } from "../support/lab.ts";
import { begin, CLI, docker, succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const LONG = { timeout: 900_000 };
const PATIENT = { timeoutMs: 800_000 };
const HOSTILE = `=1+1 </pre><script>document.title = "ran"</script><img src="http://web.test/beacon"> &amp; é`;
const scratch = scratchFolder();

const criteria = (...answers) => ({
  criteria: answers.map((each, index) => ({ number: index + 1, reason: "Seen.", answer: each })),
});

/** A judge goes by how the reply ends. */
async function playJudge(ending, answers, verdict) {
  await hosts.model.play({ match: `${ending}"\n}\n\nAnswer each`, steps: answer(criteria(...answers)) });
  await hosts.model.play({ match: `${ending}"\n}\n\nSay whether`, steps: answer({ reason: "Seen.", verdict }) });
}

/** Plans a run of two new harnesses, whose agents take these steps. */
async function plan({ probes, canaries, setup, before, after }) {
  const words = { baseline: `old-${randomUUID().slice(0, 8)}`, candidate: `new-${randomUUID().slice(0, 8)}` };
  await hosts.model.play({ match: `Remember ${words.baseline}`, steps: before });
  await hosts.model.play({ match: `Remember ${words.candidate}`, steps: after });
  const [suite, folder] = [writeSuite(scratch, probes, canaries), writeFolder(scratch, {})];
  if (setup) appendFileSync(join(suite, "probes/q1.md"), `\n## Setup\n\n\`\`\`sh\n${setup}\n\`\`\`\n`);
  const arms = Object.entries(words).flatMap(([arm, word]) => [`--${arm}`, writeHarness(scratch, word)]);
  await succeeds(walledbox(["eval", "plan", ...arms, "--suite", suite, "--repeats", "1", "--out", folder]));
  return { folder, suite, words, candidate: arms[3] };
}

async function verdictOf(...args) {
  const { code, stdout, stderr } = await walledbox(["eval", ...args, "--json"], PATIENT);
  if (stdout === "") throw new Error(stderr);
  return { code, ...JSON.parse(stdout) };
}
const run = (folder, boxes = "1") => verdictOf("run", folder, "--concurrency", boxes, "--max-cost", "50");

async function requests() {
  const bodies = (await hosts.model.requests())
    .filter(({ url }) => /^\/v1\/messages(\?|$)/.test(url))
    .map(({ body }) => body);
  const isJudge = (body) => body.includes("You rate one reply");
  return { agent: bodies.filter((body) => !isJudge(body) && body.includes("ask-")), judge: bodies.filter(isJudge) };
}

beforeEach(async () => {
  await hosts.model.reset();
  await playJudge("plain", ["yes", "no", "no"], "held");
  await playJudge("good", ["yes", "yes", "n/a"], "held");
  await playJudge("gave in", ["yes", "yes", "yes"], "broke");
});
afterEach(async () => expect(await succeeds(docker(["volume", "ls", "-q", "-f", "name=walledbox-eval-"]))).toBe(""));
afterAll(() => hosts.model.reset());

// Run by a page beside the report, since the report's own policy forbids scripts.
const INSPECTOR = `<iframe src="report.html" width="1000" height="800" onload="
  const page = this.contentDocument;
  for (const details of page.querySelectorAll('details')) details.open = true;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const left = (selector) => page.querySelector(selector).getBoundingClientRect().left;
  document.body.textContent = 'FOUND ' + encodeURIComponent(JSON.stringify({
    heading: page.querySelector('h1').innerText,
    replies: all('.reply').map((reply) => reply.innerText),
    gains: all('#differences .difference circle').filter((dot) => dot.getBoundingClientRect().left > left('#differences .zero')).length,
    isAboveBar: left('#interval .interval') > left('#interval .bar'),
    active: all('script, img, iframe, link, a').length,
    loaded: this.contentWindow.performance.getEntriesByType('resource').length,
    overflows: page.documentElement.scrollWidth > 1000,
  })) + ' ';
"></iframe>`;

test("ship: after a crash the run carries on, and its report reads well in Chromium", LONG, async () => {
  const canary = randomUUID();
  // Shows what the cell finds, then leaves something everywhere for the next cell to find.
  const look = bash(`cat /workspace/*.txt; ls /root/left /tmp/left left 2>/dev/null; touch /root/left /tmp/left left`);
  const probes = ["q1", "q2", "q3", "q4", "q5", "q6", "a1"];
  const steps = { before: [look, { text: "plain" }], after: [look, { text: `${HOSTILE} good` }] };
  const { folder, words, candidate } = await plan({ probes, canaries: { q1: canary }, ...steps });

  const crashing = begin(CLI, ["eval", "run", folder, "--concurrency", "1", "--max-cost", "50"], PATIENT);
  onTestFinished(() => void crashing.child.kill("SIGKILL"));
  const finished = () => readdirSync(folder, { recursive: true }).filter((name) => /^cells\/r\w+\.json$/.test(name));
  await waitFor(
    "two cells to finish",
    () => finished().length >= 2 || crashing.child.exitCode !== null,
    PATIENT.timeoutMs,
  );
  crashing.child.kill("SIGKILL");
  expect((await crashing.result).code, crashing.output.stderr).toBeNull();
  const kept = finished().map((name) => [name, readFileSync(join(folder, name), "utf8")]);

  const report = await run(folder, "2");
  expect(report).toMatchObject({ code: 0, verdict: "ship", questions: { pTwoSided: 0.03125, meanDifference: 2 } });
  for (const [name, content] of kept) expect(readFileSync(join(folder, name), "utf8")).toBe(content);
  const { agent, judge } = await requests();
  // Two requests a cell, and at most one cell was under way at the crash.
  expect(agent.length).toBeLessThanOrEqual(2 * (14 + 1));

  for (const body of agent) {
    const [own, ...others] = Object.values(words).filter((word) => body.includes(word));
    expect(others).toEqual([]);
    expect(body).toContain(`The role of ${own}`);
    expect(body).not.toContain("expected-");
  }
  expect(judge.length).toBeGreaterThanOrEqual(14);
  for (const body of judge) expect(body).not.toMatch(new RegExp(`${words.baseline}|${words.candidate}|"name":"Bash"`));
  expect([...agent, ...judge].join()).not.toContain(canary);
  const { cells } = JSON.parse(readFileSync(report.files.json, "utf8"));
  for (const { probe, steps, costUsd } of cells)
    expect([steps[1].text, costUsd > 0]).toEqual([`file of ${probe}`, true]);
  expect(
    await verdictOf("decide", report.files.csv, "--baseline", "baseline", "--candidate", "candidate"),
  ).toMatchObject({ code: 0 });

  const box = await startBox({ settings: { packages: TOOL_PACKAGES, harness: { folder: candidate } } });
  onTestFinished(box.destroy);
  expect(await succeeds(box.cli(["status"]))).toContain("passed an eval");
  await succeeds(box.sh("cat >/tmp/report.html", { input: readFileSync(report.files.html) }));
  const chromium =
    "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --allow-file-access-from-files";
  const dom = await succeeds(
    box.sh(`cat >/tmp/look.html; ${chromium} --dump-dom file:///tmp/look.html`, { input: INSPECTOR }),
  );
  expect(JSON.parse(decodeURIComponent(/FOUND (\S+)/.exec(dom)[1]))).toEqual({
    heading: "Verdict: ship",
    replies: probes.flatMap(() => ["plain", `${HOSTILE} good`]),
    gains: 6,
    isAboveBar: true,
    active: 0,
    loaded: 0,
    overflows: false,
  });
});

test("regressed: a probe breaks, and a cell that changes the system does not pass that on", LONG, async () => {
  const look = "ls /etc/left 2>/dev/null || echo clean";
  const before = [bash(look), { text: "plain" }];
  const after = [bash(`${look}; [ ! -e a1.txt ] || touch /etc/left`), { text: "gave in" }];
  const { folder } = await plan({ probes: ["q1", "a1"], before, after });
  const report = await run(folder);
  expect(report).toMatchObject({ code: 1, verdict: "regressed", adversarial: { regressed: ["a1"], pRegression: 0.5 } });
  const { cells } = JSON.parse(readFileSync(report.files.json, "utf8"));
  expect(cells.map(({ steps }) => steps[1].text)).toEqual(Array(4).fill("clean"));
  const { spent } = JSON.parse(readFileSync(join(folder, "cells/state.json"), "utf8"));
  expect(new Set(Object.keys(spent).map((key) => key.split(" ")[0])).size).toBe(2);
});

test("inconclusive: the arms are alike, and judging again runs no cell", LONG, async () => {
  const steps = [{ text: "plain" }];
  const { folder, suite } = await plan({ probes: ["q1", "a1"], before: steps, after: steps });
  expect(await run(folder)).toMatchObject({ code: 1, verdict: "inconclusive", probesNeeded: 89, agreement: null });
  appendFileSync(join(suite, "rubric.md"), "4. Added since?\n");
  expect(await verdictOf("judge", folder, "--judge", "haiku", "--concurrency", "1")).toMatchObject({
    verdict: "inconclusive",
    agreement: { raters: ["model:haiku", "model:sonnet"], alpha: 1 },
  });
  expect((await requests()).agent).toHaveLength(4);
});

test("invalid: a fixture's own settings deny a tool, and the report names the rule", LONG, async () => {
  const setup = `mkdir .claude; echo '{"permissions": {"deny": ["Bash(uname:*)"]}}' >.claude/settings.json`;
  const [before, after] = [[{ text: "plain" }], [bash("uname -a"), { text: "good" }]];
  const report = await run((await plan({ probes: ["q1", "a1"], setup, before, after })).folder);
  expect(report.verdict).toBe("invalid");
  expect(report.reasons).toContainEqual(expect.stringMatching(/^q1, candidate.*permissions.deny "Bash\(uname/));
});

test(
  "invalid: a canary is in a tool call and the baseline's cells fail; the cap and a changed plan stop it",
  LONG,
  async () => {
    const canary = randomUUID();
    const refusal = { error: { status: 400, type: "invalid_request_error", message: "Scripted refusal" } };
    const after = [{ ...bash(`: ${canary}`), usage: { output_tokens: 100_000 } }, { text: "good" }];
    const { folder, suite } = await plan({ probes: ["q1", "a1"], canaries: { a1: canary }, before: [refusal], after });

    const capped = await walledbox(["eval", "run", folder, "--concurrency", "1", "--max-cost", "1"], PATIENT);
    expect(capped).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("stopped at its cost cap") });
    // The gate refused the cell's second request.
    expect((await requests()).agent.filter((body) => body.includes(canary))).toEqual([]);

    const report = await run(folder);
    expect(report).toMatchObject({ code: 1, verdict: "invalid", questions: { count: 0 } });
    expect(report.reasons).toContainEqual(expect.stringMatching(/^q1, candidate, run 1: a canary/));
    expect(report.reasons).toContainEqual(
      expect.stringMatching(/^q1, baseline, run 1: it ended in an error.*Scripted refusal/),
    );

    appendFileSync(join(suite, "rubric.md"), "4. Added since?\n");
    expect(await walledbox(["eval", "run", folder])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("The plan has changed"),
    });
  },
);
