import { join } from "node:path";
import { expect, test } from "vitest";
import { BEGIN, makeHome } from "../../checkout/test-rig.ts";
import { programWith } from "../../cli/main.ts";
import { isReadOnly } from "../../cli/read-only.ts";
import { describeOtherProject } from "./other-project.ts";

const OTHER = "git init -q ../here; cd ../here; git commit -q --allow-empty -m other;";
const PULL = "git fetch -q ../repo main:refs/remotes/walledbox-shop/main;";
const URL = "https://github.com/Acme/shop.git";

function describeAfter(script: string, source = "repo") {
  const home = makeHome(`${BEGIN} ${script}`);
  const box = { name: "shop", source: source === "repo" ? join(home, source) : source };
  return describeOtherProject(box, join(home, "here"));
}

test.each([
  ["another project", OTHER, "repo"],
  ["a repository with no commit", "git init -q ../here", "repo"],
  ["another project that once pulled the box by mistake", `${OTHER} ${PULL}`, "repo"],
  ["a remote that only begins alike", `${OTHER} git remote add origin git@github.com:acme/shop-two.git`, URL],
  ["any project, for a box that began empty", OTHER, ""],
])("in %s, both projects are named", async (_, script, source) => {
  expect(await describeAfter(script, source)).toMatch(
    new RegExp(`^You are in /.*/here, but the only box, "shop", .*${source || "a repository of its own"}\\.$`),
  );
});

test.each([
  ["a folder that is no checkout", "mkdir ../here", "repo"],
  ["a linked worktree", "git worktree add -q ../here", "repo"],
  ["a shallow clone", "git clone -q --depth=1 file://$PWD ../here; git -C ../here remote set-url origin $PWD", "repo"],
  ["a clone with no remote", "git clone -q . ../here; git -C ../here remote remove origin", "repo"],
  ["a checkout with the same remote", `git remote add a ${URL}; ${OTHER} git remote add b ${URL}`, "repo"],
  ["a clone of the box's address", `${OTHER} git remote add origin git@github.com:acme/shop`, URL],
  ["a checkout that was moved after a pull", `${PULL} cd ..; mv repo here`, "repo"],
])("in %s, nothing is said", async (_, script, source) => {
  expect(await describeAfter(script, source)).toBeUndefined();
});

test.each([
  ["status", true],
  ["inbox", true],
  ["config get", true],
  ["inbox --clear", false],
  ["proposals --decline", false],
  ["config set", false],
  ["run", false],
  ["restore", false],
])("`%s` is harmless on the wrong box: %s", async (line, expected) => {
  const words = line.split(" ");
  let command = await programWith((name) => name === words[0]);
  for (const word of words) command = command.commands.find((each) => each.name() === word) ?? command;
  command.parseOptions(words);
  expect(isReadOnly(command)).toBe(expected);
});
