import { expect, test } from "vitest";
import { BEGIN, makeHome, sh } from "../../checkout/test-rig.ts";
import { describeUncommitted } from "./uncommitted.ts";

test("uncommitted files are named, even where git is set to hide new ones, and ignored files are not", async () => {
  const home = makeHome(`${BEGIN} git config status.showUntrackedFiles no; echo x >.git/info/exclude; touch x`);
  const repo = `${home}/repo`;
  expect([await describeUncommitted(repo), await describeUncommitted(`${home}/none`)]).toEqual([undefined, undefined]);
  sh(repo, "echo 3 >a; touch draft");
  expect(await describeUncommitted(repo)).toBe(`2 changes in ${repo} are not committed: a, draft.`);
});
