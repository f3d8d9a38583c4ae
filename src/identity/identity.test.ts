import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BEGIN, makeHome, sh } from "../checkout/test-rig.ts";
import { identityConfig, TRAILER, trailerFiles } from "./box-setup.ts";
import { readOwnIdentity } from "./own-identity.ts";
import { identitySchema } from "./settings.ts";

const ADA = { name: "Ada Lovelace", email: "ada@web.test" };
const SHOW = "git log -1 --format='%an <%ae>|%cn|%B'";
const signed = (message: string) => `Ada Lovelace <ada@web.test>|Ada Lovelace|${message}\n\n${TRAILER}`;
const hook = (path: string, body: string) =>
  `mkdir -p ${dirname(path)}; printf '#!/bin/sh\\n%s\\n' '${body}' >${path}; chmod +x ${path};`;

/** Runs `script` in a repository, with git set up as it is in a box. */
function inBox(script: string, identity: object = ADA): string {
  const home = makeHome(BEGIN);
  const places = { gitWrapper: join(home, "bin/git"), gitHooks: join(home, "hooks"), workspace: join(home, "repo") };
  const parsed = identitySchema.parse(identity);
  for (const file of trailerFiles(parsed, places)) {
    mkdirSync(dirname(file.path), { recursive: true });
    if ("linkTo" in file) symlinkSync(file.linkTo, file.path);
    else writeFileSync(file.path, file.content, { mode: file.mode });
  }
  writeFileSync(join(home, ".gitconfig"), identityConfig(parsed));
  const start = "unset GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL; PATH=~/bin:$PATH";
  return Buffer.from(sh(places.workspace, `${start}; echo 3 >a; ${script}`, home), "latin1")
    .toString()
    .trim();
}

test.each([
  ["-m", "git commit -qam Work"],
  ["--no-verify", "git commit -qanm Work"],
  ["a message on standard input", "printf Work | git commit -qa -F -"],
  ["an editor", "GIT_EDITOR='sed -i 1s/^/Work/' git commit -qav"],
  ["a path after --", "git commit -qm Work -- a"],
  ["git's own options", "cd /; git -c user.x=commit -C ~/repo --no-pager commit -qam Work; cd ~/repo"],
  ["hooks turned off", "git -c core.hooksPath=/dev/null commit -qam Work"],
  ["an alias", "git config alias.ci 'commit -q'; git -C web ci -am Work"],
  ["an alias for the shell", "git config alias.save '!git add -A && git commit -qm'; git save Work"],
  ["amends", "git commit -qam Work; git commit -q --amend --no-edit; git commit -q --amend"],
  ["an amend with a new message", "git commit -qam Draft; git commit -q --amend -m Work"],
  ["a worktree", "git worktree add -q ../other; cd ../other; git commit -q --allow-empty -m Work"],
  ["a submodule", "git submodule -q add $PWD sub; cd sub; git commit -q --allow-empty -m Work"],
  [
    "each submodule",
    "git submodule -q add $PWD sub; git submodule -q foreach git commit -q --allow-empty -m Work; cd sub",
  ],
  ["another clone", "git clone -q . ../other; cd ../other; git commit -q --allow-empty -m Work"],
  ["a merge", "git switch -qc side; git commit -qam Side; git switch -q main; git merge -q --no-ff -m Work side"],
  ["a rebase of its own commit", "git commit -qam Work; git rebase -qf HEAD~2"],
])("a commit has the identity and one trailer: %s", (_, script) => {
  expect(inBox(`${script}; ${SHOW}`)).toBe(signed("Work"));
});

test.each(["#12 is fixed", "fix: a thing", "Work\n\n---\nMore"])("the message %j is kept whole", (message) => {
  expect(inBox(`git commit -qam '${message}'; ${SHOW}`)).toBe(signed(message));
});

test("it joins the other trailers, and a revert gets it too", () => {
  const trailers = "git log -1 --format='%(trailers)'";
  expect(inBox(`git commit -qsam Work; ${trailers}`)).toBe(`Signed-off-by: Ada Lovelace <ada@web.test>\n${TRAILER}`);
  expect(inBox(`git checkout -q a; git revert --no-edit HEAD >/dev/null; ${trailers}`)).toBe(TRAILER);
});

test.each([
  ["a rebase of the owner's commit", "git checkout -q a; git rebase -qf HEAD~", "two"],
  [
    "such a rebase with a conflict",
    `git checkout -q a; git switch -qc side HEAD~; echo 3 >a; git commit -qam Side; git switch -q main
     ! git rebase side >/dev/null 2>&1; echo 4 >a; git add a; GIT_EDITOR=true git rebase --continue >/dev/null 2>&1`,
    "two",
  ],
  ["a test's own repository", "git init -q ../t; cd ../t; git -c user.email=t@t commit -q --allow-empty -m two", "two"],
  ["an empty message, which is still refused", "git commit -qam '' || git commit -qav || true", "two"],
])("there is no trailer for %s", (_, script, message) => {
  expect(inBox(`${script}; git log -1 --format=%B`)).toBe(message);
});

test.each([
  [".git/hooks", ""],
  [".husky", "git config core.hooksPath .husky;"],
])("the project's hooks in %s run, see their own config, and can refuse", (folder, setUp) => {
  const hooks = [
    hook(`${folder}/pre-commit`, "echo pre $(git config core.hooksPath) >>~/ran; test ! -e stop"),
    hook(`${folder}/prepare-commit-msg`, 'sed -i "1s/^Work/$2 Work/" "$1"'),
    hook(`${folder}/commit-msg`, '! grep -q Bad "$1"'),
    hook(`${folder}/post-rewrite`, "echo $1 $(wc -w) >>~/ran"),
  ];
  const commits = `cd web; git commit -qam Work; git commit -q --amend --no-edit; cat ~/ran
    git commit -q --allow-empty -m Bad || echo refused; touch ../stop; git commit -q --allow-empty -m Next || echo refused`;
  const pre = setUp ? `pre ${folder}` : "pre";
  expect(inBox(`${setUp} ${hooks.join(" ")} ${commits}; ${SHOW}`)).toBe(
    [pre, pre, "amend 2", "refused", "refused", signed("message Work")].join("\n"),
  );
});

test("the hooks that run for every ref are passed on only to a project that has one", () => {
  const calls = (name: string) =>
    `GIT_TRACE=1 git -C web commit -q --allow-empty -m Work 2>&1 | grep -c /${name} || true;`;
  const added = hook(".git/hooks/reference-transaction", "echo $1 >>~/ran");
  expect(inBox(`${calls("reference-transaction")} ${calls("post-index-change")}`)).toBe("0\n0");
  expect(inBox(`${added} git -C web commit -qam Work; grep -m1 committed ~/ran; ${SHOW}`)).toBe(
    `committed\n${signed("Work")}`,
  );
});

test("a project's own wrapper for git can call this one", () => {
  const shim = hook("../shim/git", '[ -z "$CALLED" ] && CALLED=yes exec ~/bin/git "$@"');
  expect(inBox(`${shim} (PATH=~/shim:$PATH; git commit -qam Work); ${SHOW}`)).toBe(signed("Work"));
});

test("without the keys, commits are the agent's own and have no trailer", () => {
  expect(inBox(`git commit -qam Work; ${SHOW}`, {})).toBe(
    "walledbox agent <agent@walledbox.invalid>|walledbox agent|Work",
  );
});

test.each(['Ada "A" O\'Neil', "a\\b #c; $(touch x) `y`", "x] [core", "José 李"])("the name %j stays text", (name) => {
  const email = "o'neil+$(x)@web.test";
  expect(inBox(`git commit -qam Work; ${SHOW}`, { name, email })).toBe(`${name} <${email}>|${name}|Work\n\n${TRAILER}`);
});

test.each([
  { name: "Ada\n[core]\n\tpager = x" },
  { name: "Ada <ada@web.test>" },
  { name: '"Ada"' },
  { name: "..." },
  { name: "a\0b" },
  { name: "a".repeat(201) },
  { email: "<ada@web.test>" },
  { email: "ada at web.test" },
])("%j is refused, because git would store something else", (identity) => {
  expect(identitySchema.safeParse(identity).success).toBe(false);
});

test("the checkout's own identity outranks the global one, and half of one is not offered", async () => {
  const home = makeHome(`git config --global user.name Ada; ${BEGIN} git config user.email work@web.test`);
  expect(await readOwnIdentity(join(home, "repo"))).toEqual({ name: "Ada", email: "work@web.test" });
  expect(await readOwnIdentity(home)).toBeUndefined();
});
