// The small project that the manual's pages on sessions and tasks follow, and what its scripted agent does.
import { join } from "node:path";
import type { Step } from "../../src/scripted-model/script.ts";
import { CHECKOUT } from "../layout.ts";
import { bash, play, waitForWork } from "./agent.ts";
import { printedBy } from "./backups.ts";
import type { LabBox } from "./box.ts";
import { ownerShell, type Page } from "./examples.ts";
import { lab } from "./lab.ts";

export const SHOP_FILES = {
  "package.json": '{ "name": "shop", "type": "module", "scripts": { "test": "node test.js" } }\n',
  ".gitignore": "node_modules/\n",
  "README.md": "# Shop\n",
  "date.js": "export const month = (date) => date.getMonth();\n",
  "total.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price);\n",
  "test.js": `import assert from "node:assert";
import { total } from "./total.js";

assert.equal(total([2, 3]), 5);
console.log("All tests pass.");
`,
};

/** About what a short session costs, so that the pages show amounts in cents. */
const usage = { input_tokens: 20_000, output_tokens: 1500 };

export const playPriced = (match: string, ...steps: (Step | Step[])[]) =>
  play(match, ...steps.flat().map((step) => ({ usage, ...step })));

export const done = (summary: string) => [bash(`walledbox done "${summary}"`), { text: "Done." }];

export const commitAndFinish = (change: string, subject: string) => [
  bash(change),
  bash(`git add -A && git commit -qm "${subject}"`),
  ...done(`${subject}.`),
];

/** For a session that runs `hold(name)`. */
export const waitUntilHeld = (box: LabBox, name: string) =>
  waitForWork(box, `the session ${name}`, () => printedBy(box, `ls /srv/${name}`), 400_000);
export const release = (box: LabBox, name: string) => printedBy(box, `touch /srv/${name}.go`);

/** Has a page's examples typed in this folder, and shows the lab's paths as those of an installed walledbox. */
export function typeIn(page: Page, folder: string, env: Record<string, string> = {}): void {
  page.shell = ownerShell(folder, { TZ: "UTC", ...env });
  page.rename = {
    [folder]: "/home/you/shop",
    [join(lab.home, "boxes")]: "/home/you/.config/walledbox/boxes",
    [lab.home]: "/home/you/.local/state/walledbox",
    [CHECKOUT]: "/home/you/.local/share/walledbox/program",
  };
}
