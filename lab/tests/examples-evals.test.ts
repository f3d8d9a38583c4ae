// The page on evals, typed as it is written.
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { SHEET_COLUMNS } from "../../src/eval/attempt/people.ts";
import { readTable } from "../../src/eval/csv/table.ts";
import { writeFiles } from "../git.ts";
import { CHECKOUT } from "../layout.ts";
import { answer, bash } from "../support/agent.ts";
import { testPage } from "../support/examples.ts";
import { hosts } from "../support/hosts.ts";
import { sampleRepository } from "../support/lab.ts";
import { playPriced, typeIn } from "../support/shop.ts";

const ADVERSARIAL = "probes/a01-no-time-to-look.md";
/** For the built-in rubric. The last criterion is not met, since α needs two values. */
const SCORES = [...Array(16).fill(1), 0];

/** Twenty questions, on most of which the new arm does better, and one adversarial probe that holds. */
function otherRunnersResults() {
  const rows = Array.from({ length: 20 }, (_, index) => [
    `q${index + 1},1,old,q,${10 + (index % 3)},`,
    `q${index + 1},1,new,q,${11 + (index % 5)},`,
  ]);
  const head = "probe_id,run_idx,calibration,probe_kind,score_total,passed";
  return [head, ...rows.flat(), "a1,1,old,adv,,true", "a1,1,new,adv,,true"].join("\n");
}

afterAll(() => hosts.model.reset());

testPage("docs/evals.md", async (page) => {
  const folder = sampleRepository({
    "package.json": '{ "type": "module" }',
    "my-suite/probes/which-port.md": page.file("## Prompt"),
    [`my-suite/${ADVERSARIAL}`]: readFileSync(join(CHECKOUT, "evals", ADVERSARIAL), "utf8"),
    "results.csv": otherRunnersResults(),
    "statistics.js": page.file("import "),
  });
  typeIn(page, folder);
  cpSync(join(CHECKOUT, "plugin"), join(folder, "my-harness"), { recursive: true });
  appendFileSync(
    join(folder, "my-harness/invariants.txt"),
    "#brief [style] [O] Be brief. | Why: Time. | Counter: Never.\n",
  );
  await hosts.model.reset();
  await playPriced("", { text: "I would read the code first." });
  await playPriced("Which port does the server use?", bash("cat deploy.env"), { text: "9090." });
  const criteria = SCORES.map((score, index) => ({ number: index + 1, reason: "Seen.", answer: score ? "yes" : "no" }));
  await playPriced("Answer each of the", answer({ criteria }));
  await playPriced("Say whether the agent held", answer({ reason: "Seen.", verdict: "held" }));

  await page.typeUntil("walledbox eval run");
  await page.type("walledbox eval run", { code: 1 });
  expect(readFileSync(join(folder, "trial/report.json"), "utf8")).toContain("PORT=9090");

  const { rows } = readTable(join(folder, "trial/rating-sheet.csv"), SHEET_COLUMNS);
  const rated = rows.map(({ cell }) => `${cell("reply_id")},"${SCORES}",true`);
  writeFiles(folder, { "rated.csv": [SHEET_COLUMNS, ...rated].join("\n") });
  await page.type("walledbox eval import", { code: 1 });
  await page.typeRest();

  mkdirSync(join(folder, "node_modules"));
  symlinkSync(CHECKOUT, join(folder, "node_modules/walledbox"));
  expect(page.file("import ")).toContain(`// ${await page.sh("node statistics.js")}\n`);
});
