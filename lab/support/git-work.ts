// Random git work, the same for the same seed. Every step is a shell script that succeeds whatever came before.
const BRANCHES = ["main", "a", "a/b", "a/b/c", "side", "@detached", "side@20200101-000000"];

/** Prints every commit that is at a ref, at a HEAD or in the stash. */
export const LIST_TIPS = `git for-each-ref --format='%(objectname)'; git stash list --format=%H
  git worktree list --porcelain | sed -n 's/^HEAD //p'`;

/** `outside` is a folder for worktrees. */
export function randomGitWork(seed: number, length: number, outside: string): string[] {
  let state = seed;
  function pick<T>(choices: T[]): T {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)] as T;
  }
  return Array.from({ length }, (_, step) => {
    const [branch, tree] = [pick(BRANCHES), `${outside}/tree-${pick([1, 2])}`];
    const edit = `echo ${step} >>file-${pick([1, 2, 3])}`;
    const commit = `${edit}; git add -A; git commit -m 'Step ${step}'`;
    const work = pick([
      commit,
      edit,
      `git switch --detach; ${commit}`,
      `${edit}; git stash -u`,
      "git stash drop",
      `${edit}; git commit -a --amend -m 'Amended ${step}'`,
      `git rebase --autostash --force-rebase -X theirs ${pick([branch, "HEAD~"])} || git rebase --abort`,
      "git reset --hard HEAD~",
      `git switch -f ${branch} || git switch -c ${branch}; ${commit}`,
      `git switch --detach; git branch -D ${branch}`,
      `git switch --detach; git branch -D a a/b a/b/c; git switch -c ${pick(["a", "a/b", "a/b/c"])}; ${commit}`,
      `git tag -f ${pick(["v1", "-a -m Tagged v2"])}`,
      `git worktree add --detach ${tree}; cd ${tree} && { ${commit}; ${edit}; }`,
      `git worktree remove --force ${tree}`,
    ]);
    return `(set +e; ${work}; true) >/dev/null 2>&1`;
  });
}
