import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { BEGIN, cloneWith, copyCheckout } from "./test-rig.ts";

const STATE = `git status; git status --porcelain=v2 --branch --show-stash; git diff; git diff --cached; git ls-files -v --stage
  git for-each-ref --format='%(refname) %(objectname) %(symref) %(upstream) %(upstream:track)'
  git log --all --format='%H %P %s %N'; git stash list; git submodule status --recursive; git fsck --no-dangling`;
const DIVERGED = `${BEGIN} git switch -qc side HEAD~; echo 3 >a; git commit -qam three; echo 4 >b; git commit -qam four;`;
const SUBMODULE = `${BEGIN} git clone -q . ../lib; git submodule -q add ../lib; git commit -qm lib;`;
const CRLF = "git config core.autocrlf true; rm a b; git checkout -q .;";

test.each([
  [
    "staged, unstaged, deleted and new files",
    `${BEGIN} git tag -am v v1; git switch -qc side; echo 3 >a; git add a; echo 4 >a; rm b; : >'-new file'`,
  ],
  ["a detached head that no branch holds", `${BEGIN} git switch -q --detach HEAD~; echo 3 >a; git commit -qam three`],
  ["no commit yet", "git init -q -b trunk repo; cd repo; echo 1 >a; git add a"],
  ["nothing at all", "git init -q -b trunk repo; cd repo"],
  ["an orphan branch", `${BEGIN} git checkout -q --orphan pages`],
  ["SHA-256", `export GIT_DEFAULT_HASH=sha256; ${BEGIN} echo 3 >a; git add a`],
  ["a sparse checkout", `${BEGIN} git sparse-checkout set web`],
  ["a sparse index", `${BEGIN} git sparse-checkout set --sparse-index web; echo 2 >web/w; git add web`],
  ["sparse patterns", `${BEGIN} git sparse-checkout set --no-cone '/*' '!*.txt'`],
  [
    "a sparse linked worktree",
    `${BEGIN} git worktree add -q -b side ../other; cd ../other; git sparse-checkout set api`,
  ],
  [
    "flags in the index",
    `${BEGIN} git update-index --skip-worktree a; git update-index --assume-unchanged b; echo x | tee a b >c; git add -N c`,
  ],
  [
    "a split index, with caches",
    `${BEGIN} git update-index --split-index --untracked-cache; echo 3 >a; git add a; git status`,
  ],
  [
    "the settings for many files",
    `${BEGIN} git config feature.manyFiles true; git update-index --index-version 4; git status`,
  ],
  ["a tree that only the index names", `${BEGIN} echo 3 >web/w; git commit -qam three; git reset -q --soft HEAD~`],
  ["modes that git is told to ignore", `${BEGIN} git config core.filemode false; chmod +x a b`],
  ["a file of several megabytes", `${BEGIN} head -c 3000001 /dev/urandom >big; git add big`],
  ["a changed mode", `${BEGIN} chmod +x a`],
  ["CRLF by a global setting", `${BEGIN} ${CRLF.replace("config", "config --global")}`],
  [
    "CRLF by core.eol",
    `${BEGIN} echo '* text' >.git/info/attributes; git config core.eol crlf; rm a; git checkout -q .`,
  ],
  [
    "global attributes, which the project's override",
    `${BEGIN} mkdir -p ~/.config/git; echo '* text eol=crlf' >~/.config/git/attributes
    echo 'c -text' >.gitattributes; printf 'c\\r\\n' >c; git add .; git commit -qm c; rm a c; git checkout -q .`,
  ],
  [
    "links checked out as files",
    `${BEGIN} ln -s a link; git add link; git commit -qm link; git config core.symlinks false; rm link; git checkout -q .`,
  ],
  ["ignore rules that ignore case", `${BEGIN} git config core.ignorecase true; echo '*.log' >.gitignore; : >X.LOG`],
  [
    "odd names",
    `${BEGIN} for n in 'caf\\303\\251' 'cafe\\314\\201' 'Jos\\351' 'a\\nb' ' "q\\\\' '*' ${"n".repeat(200)}; do
    n=$(printf "$n"); mkdir "$n"; echo 1 >"$n/$n"; ln -s "$n" "$n/link"; done; git add .; git commit -qm odd; : >"$(printf '\\377')"`,
  ],
  ["a checkout whose own path is odd", `mkdir 'a: "b"'; cd 'a: "b"'; ${BEGIN}`],
  [
    "stashes, notes and a replaced commit",
    `${BEGIN} echo 3 >a; git stash -q; : >new; git stash -qum second; git notes add -m note; git replace --graft HEAD`,
  ],
  [
    "other remotes, and branches that track them",
    `${BEGIN} ${cloneWith("")} git remote add fork ../repo; git fetch -q fork
    git switch -qc work --track fork/main; git reset -q --hard HEAD~; git commit -q --allow-empty -m ahead; git branch -q --track local main`,
  ],
  [
    "a linked worktree",
    `${BEGIN} git worktree add -q -b side ../other; echo 3 >a; git add a; cd ../other; echo 4 >b; git add b`,
  ],
  [
    "a worktree of a bare repository",
    `${BEGIN} git clone -q --bare . ../bare; git -C ../bare worktree add -q ../other main; cd ../other`,
  ],
  ["borrowed objects", `${BEGIN} git clone -q --shared . ../other; cd ../other`],
  ["a shallow clone", `${BEGIN} ${cloneWith("--depth 1")}`],
  [
    "a clone without old blobs",
    `${BEGIN} ${cloneWith("--filter=blob:none")} echo 3 >a; git commit -qam three; echo 4 >a; git add a`,
  ],
  ["a clone without old trees", `${BEGIN} ${cloneWith("--filter=tree:0")} echo 3 >a; git commit -qam three`],
  [
    "a clone that is partial, shallow and sparse",
    `${BEGIN} ${cloneWith("--filter=blob:none --depth 1 --sparse")} git sparse-checkout init --cone --sparse-index`,
  ],
  ["a submodule with work of its own", `${SUBMODULE} cd lib; echo 5 >a; git commit -qam five; echo 6 >a; cd ..`],
  [
    "a submodule in a submodule",
    `${SUBMODULE} cd lib; git submodule -q add ../lib inner; git commit -qm inner; cd ..; git commit -qam bump`,
  ],
  ["a submodule that is not initialised", `${SUBMODULE} git submodule -q deinit lib`],
  ["a submodule whose changes are ignored", `${SUBMODULE} git config submodule.lib.ignore dirty; echo 5 >lib/a`],
  ["a submodule as the checkout", `${SUBMODULE} cd lib`],
  ["an untracked repository inside", `${BEGIN} git clone -q . inner`],
  ["a conflict that was resolved", `${DIVERGED} git merge main || echo 5 >a; git add a`],
])("git says the same in the box as for the owner: %s", async (_name, script) => {
  const { home, asOwner, inBox } = await copyCheckout(script);
  const expected = asOwner(STATE);
  rmSync(home, { recursive: true });
  expect(inBox(STATE)).toBe(expected);
});

test.each([
  ["merge", "git merge main", "git merge --continue"],
  [
    "merge of a commit that no ref holds",
    "git switch -q --detach main; git commit -q --amend -m lost; git switch -q side; git merge @{-1}",
    "git merge --continue",
  ],
  ["rebase", "echo dirty >web/w; git rebase --autostash main", "git rebase --continue"],
  ["rebase by patches", "git rebase --apply main", "git rebase --continue"],
  ["rebase, to be given up", "git rebase main", "git rebase --abort"],
  [
    "cherry-pick of commits that no ref holds",
    "ids=$(git rev-list --reverse main..); git switch -q main; git branch -qD side; git cherry-pick $ids",
    "git cherry-pick --continue",
  ],
  ["revert", "echo 9 >a; git commit -qam nine; git revert HEAD~2", "git revert --continue"],
  ["am", "git format-patch -2 --stdout >../patches; git switch -q main; git am -3 ../patches", "git am --continue"],
  ["bisect", "git bisect start side side~2; false", "git reset -q --hard; git bisect bad; git bisect reset"],
])("an operation that is under way can be finished in the box: %s", async (_name, begin, finish) => {
  const { asOwner, inBox } = await copyCheckout(`${DIVERGED} if { ${begin}; }; then exit 1; fi`);
  const work = `${STATE}; echo 5 >a; git add a; { ${finish}; } >/dev/null; git status; git log --format='%T %s'`;
  expect(inBox(work)).toBe(asOwner(work));
});

test("a commit in a sparse checkout keeps the files outside it", async () => {
  const { inBox } = await copyCheckout(`${BEGIN} git sparse-checkout set web`);
  const said = inBox(
    "echo 2 >web/w; git commit -qam work; git show --name-status --format=; git sparse-checkout add api; cat api/a.txt",
  );
  expect(said).toBe("M\tweb/w\n2\n");
});

test("a partial clone fetches what it lacks from its remote", async () => {
  const { home, inBox } = await copyCheckout(`${BEGIN} ${cloneWith("--filter=blob:none")}`);
  expect(() => inBox("git show HEAD~:a")).toThrow("transport 'https' not allowed");
  expect(inBox(`git gc -q; git -c url.file://${home}.insteadOf=https://origin.invalid show HEAD~:a`)).toBe("a\n");
});

test("a partial clone of a folder, which the box cannot reach, arrives whole", async () => {
  const { inBox } = await copyCheckout(
    `${BEGIN} ${cloneWith("--filter=tree:0")} git remote set-url origin file://$HOME/repo`,
  );
  expect(inBox("git show HEAD~:a")).toBe("a\n");
});

test("the owner's ignore rules hold for new files too", async () => {
  const { inBox } =
    await copyCheckout(`${BEGIN} printf '*.swp\\n*.tmp' >~/ignore; git config --global core.excludesFile '~/ignore'
    printf '!keep.tmp\\nnotes' >.git/info/exclude`);
  expect(inBox("touch a.swp a.tmp keep.tmp notes; git status --short")).toBe("?? keep.tmp\n");
});

test("ignored files, discarded commits, hooks and credentials stay behind", async () => {
  const { files, warnings, inBox } = await copyCheckout(`${BEGIN}
    echo secret >key; git add key; git commit -qm key; git update-ref refs/original/refs/heads/main HEAD; git reset -q --hard HEAD~
    echo .env >.gitignore; echo secret >.env; echo notes >.git/info/exclude; echo secret >notes; echo secret >.git/hooks/pre-commit
    url=https://me:secret@example.com/app.git; git remote add origin $url; git remote add helper hg::$url
    for key in remote.origin.pushurl branch.main.remote branch.main.pushRemote submodule.lib.url lfs.url; do git config $key "$url?secret"; done
    for key in http.extraHeader credential.helper remote.origin.proxy alias.x url.$url.insteadOf; do git config $key secret; done
    git config remote.$url.promisor true; git update-ref -m "pull $url" HEAD HEAD~`);
  expect(files).toEqual([".gitignore", "a", "api/a.txt", "b", "web/w"]);
  expect(inBox("{ grep -r secret .; git cat-file --batch-all-objects --batch | grep -a secret; } || true")).toBe("");
  expect(inBox("git remote get-url origin")).toBe("https://example.com/app.git\n");
  expect(warnings).toEqual([expect.stringContaining('remote "helper"'), expect.stringContaining("hooks/pre-commit")]);
});

test("a submodule that is not checked out keeps the commits that only the owner has", async () => {
  const { home, inBox } = await copyCheckout(`${SUBMODULE} cd lib; echo mine >a; git commit -qam mine; cd ..
    git commit -qam bump; git submodule -q deinit lib`);
  const update = `git config submodule.lib.url ${home}/lib; git submodule -q update --init; cat lib/a; git status --short`;
  expect(inBox(update)).toBe("mine\n");
});

test("a submodule whose work tree was deleted is named", async () => {
  const { warnings } = await copyCheckout(`${SUBMODULE} rm -r lib`);
  expect(warnings).toEqual([expect.stringContaining("modules/lib was not copied")]);
});

test("a ref whose commit is gone does not stop the copy", async () => {
  const { inBox } = await copyCheckout(`${BEGIN} echo ${"1".repeat(40)} >.git/refs/heads/broken`);
  expect(inBox("git branch")).toBe("* main\n");
});

test("a link is copied as a link, and never followed out of the checkout", async () => {
  const { files, inBox } = await copyCheckout(`mkdir private; echo secret >private/key; ${BEGIN}
    mkdir keys; echo sample >keys/key; git add .; git commit -qm keys; rm -r keys; ln -s ../private keys`);
  expect([files, inBox("readlink keys")]).toEqual([["a", "api/a.txt", "b", "keys", "web/w"], "../private\n"]);
});

const hook = (path) =>
  `mkdir -p $(dirname ${path}); printf '#!/bin/sh\\necho checked >ran' >${path}; chmod +x ${path};`;

test.each([
  [
    "a tracked folder",
    `${hook(".githooks/pre-commit")} git add .; git commit -qm hooks; git config core.hooksPath .githooks`,
  ],
  ["an absolute path", `${hook(".githooks/pre-commit")} git config core.hooksPath $PWD/.githooks`],
  [
    "husky's ignored folder",
    `${hook(".husky/_/h")} cd .husky/_; echo '*' >.gitignore; echo secret >.env
    printf '#!/bin/sh\\n. "$(dirname "$0")/h"' >pre-commit; chmod +x pre-commit; cd ../..; git config core.hooksPath .husky/_`,
  ],
])("the project's hooks run in the box: %s", async (_name, script) => {
  const { asOwner, inBox, warnings } = await copyCheckout(`${BEGIN} ${script}`);
  expect([inBox("git status --short"), warnings]).toEqual([asOwner("git status --short"), []]);
  expect(inBox("git commit -q --allow-empty -m work; cat ran; find . -name .env")).toBe("checked\n");
});

test("files under a filter of the owner's arrive as git stores them", async () => {
  const { asOwner, inBox, warnings } = await copyCheckout(`${BEGIN} echo '*.key filter=seal' >.gitattributes
    git config filter.seal.clean base64; git config filter.seal.smudge 'base64 -d'; git config filter.seal.required true
    for name in same changed hidden; do echo secret >$name.key; done; git add .; git commit -qm keys
    git update-index --skip-worktree hidden.key; echo terces >changed.key; echo secret >new.key`);
  const work = "git status --short; git add .; git write-tree";
  expect(inBox(`${work}; ! grep -rE 'secret|terces|base64' .`)).toBe(asOwner(work));
  expect(warnings).toEqual([expect.stringContaining('filter "seal"')]);
});

test("the LFS objects that the history points to arrive, and no others from a shared store", async () => {
  const { inBox } = await copyCheckout(`${BEGIN} git config lfs.storage ~/store
    for text in foreign ours; do
      id=$(echo $text | sha256sum | cut -c-64); folder=~/store/objects/$(echo $id | cut -c-2)/$(echo $id | cut -c3-4)
      mkdir -p $folder; echo $text >$folder/$id
    done
    printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize 5\\n' $id >big.bin
    git add .; git commit -qm big; git rm -q big.bin; git commit -qm gone`);
  expect(inBox("cat .git/lfs/objects/*/*/*")).toBe("ours\n");
});

test("git's cache of decrypted files, and a stash with an ignored file, stay behind", async () => {
  const { inBox, warnings } = await copyCheckout(`${BEGIN} echo '*.key diff=seal' >.gitattributes
    git config diff.seal.textconv 'base64 -d'; git config diff.seal.cachetextconv true
    echo secret | base64 >a.key; git add .; git commit -qm key; git log -p | grep secret
    echo draft >new; git stash -qum kept; echo secret >.env; git stash -qum private; echo .env >.git/info/exclude`);
  expect(inBox("git cat-file --batch-all-objects --batch | grep -a secret || true")).toBe("");
  expect(inBox("git stash list")).toBe("stash@{0}: On main: kept\n");
  expect(warnings).toEqual([expect.stringContaining('stash "On main: private"')]);
});
