import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveOrigin } from "./remote.ts";
import { makeHome } from "./test-rig.ts";

const SSH_CONFIG = `Host github.com-work Work\n HostName github.com\nHost firewalled\n HostName ssh.github.com
Host git.example.com\n HostName 192.0.2.1\nHost forge\n HostName git.example.org`;

test.each([
  ["git@github.com-work:o/r.git", "https://github.com/o/r.git"],
  ["ssh://git@Work/o/r", "https://github.com/o/r"],
  ["firewalled:o/r", "https://github.com/o/r"],
  ["ssh://git@ssh.github.com:443/o/r", "https://github.com/o/r"],
  ["gh:o/r.git", "https://github.com/o/r.git"],
  ["job:o/r.git", "https://github.com/o/r.git"],
  ["https://github.com/cached/r", "https://github.com/cached/r"],
  ["git@git.example.com:o/r", "https://git.example.com/o/r"],
  ["forge:o/r", "https://git.example.org/o/r"],
  ["git@github.com-unknown:o/r.git", undefined],
  ["me.name:secret@example.com:o/r", undefined],
  ["hg::https://me:secret@example.com/r", undefined],
  ["../repo", undefined],
])("the origin %s", async (address, expected) => {
  const home = makeHome(`echo '${SSH_CONFIG}' >ssh-config; git init -q repo; cd repo; git remote add origin ${address}
    git config core.sshCommand "ssh -F $HOME/ssh-config"
    git config --global url.https://me:secret@github.com/.insteadOf gh:
    git config --global url.git@github.com-work:.insteadOf job:
    git config --global url.https://cache.example.com/.insteadOf https://github.com/cached/`);
  expect(await resolveOrigin(join(home, "repo"))).toBe(expected);
});
