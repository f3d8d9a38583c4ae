// An audit and then a wave, with the real Claude Code. The warden is killed in the middle of each.
import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { answer, bash, play, requestsWith } from "../support/agent.ts";
import { reported, wardenKiller } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const REPOSITORY = `team-${randomBytes(3).toString("hex")}/shop`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;
const FILES = {
  "price.js": "exports.total = (items) => {\n  return items.length * items[0];\n};\nexports.tax = 0.2;\n",
  "test.js":
    'if (require("fs").existsSync("broken")) throw new Error("the build is broken");\nconsole.log("all 1 tests pass");\n',
  "package.json": '{"scripts": {"test": "node test.js"}}\n',
  "README.md": "# Shop\nReleased under the MIT licence.\n",
  ".claude/settings.json": JSON.stringify({
    permissions: { disableBypassPermissionsMode: "disable", ask: ["Bash(git commit:*)"], deny: ["Bash(uname:*)"] },
  }),
};

let box: LabBox;
const sh = (line) => succeeds(box.sh(line));
const done = (summary) => [bash(`walledbox done "${summary}"`), { text: "Done." }];
const checkout = () => sh("git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain; ls");
const begun = async (match) => (await requestsWith(match)).filter((body) => !body.includes('"role":"assistant"'));

const quote = (file, line, quote) => ({ type: "quote", file, firstLine: line, lastLine: line, quote });
const command = (command, exitCode, output) => ({ type: "command", command, exitCode, output });
const search = (pattern, over = "contents") => ({ type: "search", pattern, over, paths: [] });
const claim = (title, kind, ...evidence) => ({ title, kind, harm: `${title}, says @everyone. Fixes #1.`, evidence });
const rulings = (changes = {}) =>
  Array.from({ length: 8 }, (_, index) => `C${index + 1}`).map((id) => ({
    id,
    fate: "accepted",
    reason: "Certainly.",
    ...changes[id],
  }));

/** Runs a command, and kills the warden once `isMidway`. Gives the report. */
async function despiteCrash(args, isMidway, afterCrash) {
  const kill = await wardenKiller(box);
  const running = box.cli([...args, "--json"], { timeoutMs: 580_000 });
  await Promise.race([
    waitFor("the middle of the run", isMidway, 400_000),
    running.then(({ stderr, stdout }) => Promise.reject(new Error(stderr + stdout))),
  ]);
  kill();
  await afterCrash();
  const { code, stdout, stderr } = await running;
  expect(stdout, stderr).not.toBe("");
  return { code, ...JSON.parse(stdout) };
}

beforeAll(async () => {
  await hosts.model.reset();
  await hosts.github.addRepository(REPOSITORY, FILES, { isPrivate: true });
  await hosts.github.grant(TOKEN, { repositories: [REPOSITORY] });
  await succeeds(walledbox(["login", "github", "--repo", REPOSITORY], { input: TOKEN }));
  box = await startBox({
    repo: `https://github.com/${REPOSITORY}.git`,
    walls: { limits: { cpus: 2, memory: "4 GiB" } },
  });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
  await succeeds(walledbox(["logout", "github", "--repo", REPOSITORY]));
});

test("an audit refutes false claims by their evidence alone, and files the true ones once", async () => {
  const before = await checkout();
  const total = claim(
    "The total ignores all but the first price",
    "defect",
    quote("price.js", 2, "items.length * items[0]"),
  );
  await play(
    "# Audit: hypotheses",
    bash("echo x >/workspace/price.js; echo x >price.js"),
    bash("uname -a"),
    answer({ hypotheses: ["Sums are wrong."], claims: [total] }),
  );
  await play(
    "# Audit: research",
    answer({
      claims: [
        claim("An empty basket costs NaN", "defect", command("node -p 'require(\"./price\").total([])'", 0, "NaN")),
        claim("Tax is 50%", "defect", quote("price.js", 4, "exports.tax = 0.5")),
        claim("The tests fail", "defect", command("node test.js", 1, "")),
        claim("No licence is named", "missing", search("licen[cs]e")),
      ],
    }),
  );
  await play("# Audit: verify", answer({ synthesis: "The sums are the weak spot.", gaps: ["The docs"] }));
  await play(
    "# Audit: deepen",
    answer({
      claims: [
        { ...total, title: "Only one price counts" },
        claim("Arrow functions are ugly", "risk", quote("price.js", 1, "(items) =>")),
      ],
    }),
  );
  await play("# Audit: landscape", { text: "I forgot the answer's shape." }, { text: "Still no shape." });
  await play(
    "An earlier answer could not be used",
    answer({ claims: [claim("There is no changelog", "missing", search("changelog", "names"))] }),
  );
  await play("# Audit: critic", { hang: true });
  await play(
    "# Audit: reconcile",
    answer({ rulings: rulings({ C7: { fate: "taste" } }), summary: "Three things to mend." }),
  );

  const report = await despiteCrash(
    ["audit", "--file-issues"],
    async () => (await requestsWith("# Audit: critic")).length >= 2,
    () => play("# Audit: critic", answer({ rulings: rulings(), synthesisFaults: ["It overstates."] })),
  );
  const restricted = (await reported(box, "sessions")).sessions.filter(({ outcome }) => outcome === "restricted");
  expect(restricted).toMatchObject([
    { kind: "audit", settingProblems: [{ setting: expect.stringContaining("uname") }] },
  ]);
  expect(await succeeds(box.cli(["inbox"]))).toContain("Bash(uname:*)");
  expect(report).toMatchObject({
    code: 0,
    failedStages: [],
    funnel: { raised: 8, duplicates: 1, refuted: 3, taste: 1, accepted: 3 },
  });
  const refuted = report.claims.filter(({ fate }) => fate === "refuted");
  expect(refuted).toMatchObject(
    ["C3", "C4", "C5"].map((id) => ({ id, by: "evidence", critics: [{ fate: "accepted" }, { fate: "accepted" }] })),
  );
  expect(report.costUsd).toBeGreaterThan(0);
  const listed = (await reported(box, "sessions")).sessions;
  const own = listed.filter(({ startedAt }) => startedAt >= report.startedAt).map(({ costUsd }) => costUsd);
  expect(own.reduce((sum, usd) => sum + usd)).toBeCloseTo(report.costUsd, 6);
  for (const stage of ["hypotheses", "research", "verify", "deepen", "reconcile"])
    expect(await begun(`# Audit: ${stage}`), stage).toHaveLength(1);
  const critics = (await begun("# Audit: critic")).map((body) => JSON.parse(body));
  expect(new Set(critics.map(({ model }) => model)).size).toBe(2);
  expect(JSON.stringify(critics[0].messages)).toContain("The sums are the weak spot.");
  expect(await checkout()).toBe(before);

  const second = JSON.parse(await succeeds(box.cli(["audit", "--file-issues", "--json"], { timeoutMs: 400_000 })));
  expect(second.issues).toEqual(report.issues.map((filing) => ({ ...filing, isNew: false })));
  const { issues } = await hosts.github.repository(REPOSITORY);
  expect(issues.map(({ title }) => title)).toEqual([total.title, "An empty basket costs NaN", "There is no changelog"]);
  expect(issues[0].body).not.toMatch(/@everyone|#1/);
});

test("a wave of six works in parallel, and opens a pull request for each change that passes", async () => {
  const before = await checkout();
  const add = (title, author_association, body = "") =>
    hosts.github.addIssue(REPOSITORY, { title, body, author_association, labels: ["ready"] });
  for (const number of [4, 5, 6]) await add(`Issue ${number}`, "COLLABORATOR");
  await add("From a stranger", "NONE");
  await sh(
    `gh api repos/${REPOSITORY}/issues --input - <<<'{"title": "From the box", "labels": ["ready"], "body": "<!-- walledbox-audit abc -->"}'`,
  );

  // No developer gets past this until all six have reached it.
  const meet = (number) => `touch /srv/here-${number}; until [ $(ls /srv/here-* | wc -l) = 6 ]; do sleep 0.2; done`;
  const change = { 1: "echo one >price.js", 2: "echo two >price.js", 6: "touch broken" };
  for (const number of [1, 2, 3, 4, 5, 6]) {
    await play(
      `# Resolve issue ${number}`,
      bash(`${meet(number)}; ${change[number] ?? `touch fix-${number}`}`),
      done("The tests pass, I promise."),
    );
  }
  await play("# Review the change", answer({ approve: true, reason: "Sound." }));
  await hosts.github.reset();

  const report = await despiteCrash(
    ["wave", "--audit", "--label", "ready", "--tries", "2"],
    async () => (await hosts.github.repository(REPOSITORY)).issues.some(({ head }) => head),
    async () => {},
  );
  expect(report).toMatchObject({
    code: 1,
    atOnce: 6,
    conflicts: [{ issues: [1, 2], files: ["price.js"] }],
    notTaken: [{ number: 7 }, { number: 8 }],
  });
  expect(report.issues.find(({ issue }) => issue === 6)).toMatchObject({
    passed: false,
    tries: 2,
    reason: expect.stringContaining("the build is broken"),
  });

  const { issues, refs } = await hosts.github.repository(REPOSITORY);
  const pulls = issues.filter(({ head }) => head);
  expect(pulls.map(({ body }) => /Closes #(\d+)/.exec(body)[1]).sort()).toEqual(["1", "2", "3", "4", "5"]);
  for (const pull of pulls)
    expect(pull).toMatchObject({ state: "OPEN", base: "main", body: expect.stringContaining("all 1 tests pass") });
  expect(await begun("# Resolve issue")).toHaveLength(7);
  expect(await begun("# Review the change")).toHaveLength(5);
  expect(before).toContain(refs["refs/heads/main"]);
  expect(await checkout()).toBe(before);

  const { tasks } = await reported(box, "task", "list", "--all");
  expect(tasks.map(({ source, state, pullRequest }) => [source.number, state, pullRequest?.number]).sort()).toEqual(
    report.issues.map(({ issue, passed, pullRequest }) => [issue, passed ? "review" : "failed", pullRequest]).sort(),
  );
  expect(tasks.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeCloseTo(report.costUsd, 6);
});

test("with no GitHub, issues go to a local list; a limit is waited out, and a stage that never answers is reported", async () => {
  const local = await startBox({
    repo: sampleRepository(FILES),
    walls: { limits: { cpus: 2 }, sessions: { back_off_seconds: 0.1 } },
  });
  onTestFinished(local.destroy);
  const headers = {
    "x-should-retry": "false",
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(Math.ceil(Date.now() / 1000) + 12),
  };
  await play(
    "# Audit: hypotheses",
    { error: { status: 429, type: "rate_limit_error", message: "Limit", headers }, times: 1 },
    answer({ hypotheses: [], claims: [] }),
  );
  await play("# Audit: landscape", {
    error: { status: 400, type: "invalid_request_error", message: "Scripted refusal" },
  });
  const audit = await local.cli(["audit", "--file-issues", "--json"], { timeoutMs: 400_000 });
  expect([audit.code, JSON.parse(audit.stdout)]).toMatchObject([
    1,
    {
      failedStages: [{ stage: "landscape" }],
      issues: expect.arrayContaining([expect.objectContaining({ number: 1, isNew: true })]),
    },
  ]);
  const [limited, next] = (await reported(local, "sessions")).sessions;
  expect([limited.outcome, Date.parse(next.startedAt) >= headers["anthropic-ratelimit-unified-reset"] * 1000]).toEqual([
    "limit",
    true,
  ]);

  await play("# Resolve issue 1", bash("touch fixed"), done("Fixed."));
  await play("# Review the change", answer({ approve: true, reason: "Sound." }));
  expect(await succeeds(local.cli(["wave", "1"]))).toMatch(/1 of 1 issues are ready[\s\S]*is on wave\/issue-1-/);
});
