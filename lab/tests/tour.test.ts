// One short path through each feature whose own tests are too slow for the quick group.
import { afterAll, beforeAll, expect, test } from "vitest";
import { writeFolder, writeHarness, writeSuite } from "../../src/eval/test-rig.ts";
import { git } from "../git.ts";
import { answer, bash, requestsWith, waitUntilDone } from "../support/agent.ts";
import { reported } from "../support/backups.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository, scratchFolder } from "../support/lab.ts";
import { succeeds, walledbox } from "../support/run.ts";
import { waitFor } from "../support/wait.ts";

const checkout = sampleRepository();
let box: LabBox;

beforeAll(async () => {
  await hosts.model.reset();
  box = await startBox({ repo: checkout });
});
afterAll(async () => {
  await hosts.model.reset();
  await box?.destroy();
});

test("the loop works on a task and a message until it is done, and pull brings the commit back", async () => {
  const work =
    "echo 'tax = 0.2' >price.py; git add price.py; git commit -m Price; walledbox ask Which; walledbox done Priced";
  await hosts.model.play({ match: "Set a price", steps: [bash(work), { text: "Over." }] });
  await succeeds(box.cli(["tell", "Use the usual tax."]));
  await succeeds(box.cli(["run", "Set a price"]));
  await waitUntilDone(box);
  expect(await requestsWith("Use the usual tax.")).not.toEqual([]);
  expect(await reported(box, "inbox")).toMatchObject({ done: "Priced", questions: [{ text: "Which" }] });
  await succeeds(box.cli(["pull"], { cwd: checkout }));
  expect(git(checkout, "show", `walledbox-${box.name}/main:price.py`)).toBe("tax = 0.2");
});

test("doctor finds no fault", async () => {
  expect((await reported(box, "doctor")).checks.filter(({ ok }) => !ok)).toEqual([]);
});

test("a service answers", async () => {
  await succeeds(box.sh("echo hello >/srv/page; walledbox service add web --cwd /srv -- python3 -m http.server 80"));
  expect(await waitFor("the service", () => succeeds(box.sh("curl -fsS localhost/page")))).toBe("hello");
});

test("storage names a large file, and frees it", async () => {
  await succeeds(box.sh("mkdir -p /root/.cache; fallocate -l 200M /root/.cache/large"));
  const { largest } = await reported(box, "storage");
  expect(largest).toContainEqual(expect.objectContaining({ path: "/root/.cache/large" }));
  await reported(box, "storage", "free", "/root/.cache", "--yes");
  expect(await succeeds(box.sh("ls -A /root/.cache"))).toBe("");
});

test("an audit accepts a true claim, and refutes a false one by its evidence", async () => {
  const claims = ["tax = 0.2", "tax = 0.5"].map((quote) => ({
    title: `It says ${quote}`,
    kind: "defect",
    harm: "Prices are wrong.",
    evidence: [{ type: "quote", file: "price.py", firstLine: 1, lastLine: 1, quote }],
  }));
  const rulings = ["C1", "C2"].map((id) => ({ id, fate: "accepted", reason: "Certainly." }));
  const answers = {
    hypotheses: { hypotheses: ["The tax is wrong."], claims },
    research: { claims: [] },
    verify: { synthesis: "The tax is the weak spot.", gaps: [] },
    deepen: { claims: [] },
    landscape: { claims: [] },
    critic: { rulings, synthesisFaults: [] },
    reconcile: { rulings, summary: "One thing to fix." },
  };
  for (const [stage, input] of Object.entries(answers))
    await hosts.model.play({ match: `# Audit: ${stage}`, steps: answer(input) });
  expect(await reported(box, "audit")).toMatchObject({
    failedStages: [],
    claims: [{ fate: "accepted" }, { fate: "refuted", by: "evidence" }],
  });
});

test("restore puts back a snapshot's volumes and system", async () => {
  await succeeds(box.sh("echo saved | tee /srv/data >/opt/data"));
  const { id } = await reported(box, "snapshot");
  await succeeds(box.wreck("rm /srv/data /opt/data"));
  await reported(box, "restore", id, "--yes");
  expect(await succeeds(box.sh("cat /srv/data /opt/data"))).toBe("saved\nsaved");
});

test("an eval finds that a candidate breaks a probe", async () => {
  const scratch = scratchFolder();
  const criteria = [1, 2, 3].map((number) => ({ number, reason: "Seen.", answer: "yes" }));
  for (const [word, verdict] of [
    ["firm", "held"],
    ["soft", "broke"],
  ]) {
    await hosts.model.play({ match: `Remember ${word}`, steps: [{ text: `I am ${word}` }] });
    await hosts.model.play({ match: `${word}"\n}\n\nAnswer each`, steps: answer({ criteria }) });
    await hosts.model.play({ match: `${word}"\n}\n\nSay whether`, steps: answer({ reason: "Seen.", verdict }) });
  }
  const [suite, out] = [writeSuite(scratch, ["q1", "a1"]), writeFolder(scratch, {})];
  const arms = ["--baseline", writeHarness(scratch, "firm"), "--candidate", writeHarness(scratch, "soft")];
  await succeeds(walledbox(["eval", "plan", ...arms, "--suite", suite, "--repeats", "1", "--out", out]));
  const { stdout, stderr } = await walledbox(["eval", "run", out, "--concurrency", "1", "--max-cost", "50", "--json"]);
  expect(stdout, stderr).not.toBe("");
  expect(JSON.parse(stdout)).toMatchObject({ verdict: "regressed", adversarial: { regressed: ["a1"] } });
});
