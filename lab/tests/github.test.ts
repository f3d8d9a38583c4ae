import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished } from "vitest";
import { LFS_STORE } from "../hosts/github/git.ts";
import { MODEL_KEY } from "../settings.ts";
import { bash } from "../support/agent.ts";
import { type LabBox, startBox } from "../support/box.ts";
import { hosts } from "../support/hosts.ts";
import { lab } from "../support/lab.ts";
import { docker, run, succeeds, walledbox } from "../support/run.ts";

const OWNER = `team-${randomBytes(3).toString("hex")}`;
const OWN = `${OWNER}/kit`;
const TOKEN = `github_pat_made_up_${randomBytes(12).toString("hex")}`;
const BASIC = Buffer.from(`x-access-token:${TOKEN}`).toString("base64");

let box: LabBox;
const sh = (lines) => succeeds(box.sh(`set -e; cd /workspace\n${lines}`));
const fails = async (line) => {
  const { code, stderr } = await box.sh(`cd /workspace; ${line}`);
  expect(code, line).not.toBe(0);
  return stderr;
};
const hasToken = ({ headers }) => [TOKEN, BASIC].some((secret) => JSON.stringify(headers).includes(secret));
/** The warden's beats come at any time, and are not the box's requests. */
const isFromBox = ({ headers }) => headers["user-agent"] !== "walledbox-heartbeat";
const signed = async () => (await hosts.github.requests()).filter(isFromBox).filter(hasToken);
/** Fetches and queries change nothing. */
const isWrite = ({ method, url, body }) =>
  method !== "GET" && !/(git-upload-pack|locks\/verify)$/.test(url) && !body.startsWith('{"query":"query');
const mark = () => `> Written by an agent in the walledbox box \`${box.name}\`.\n\n`;

beforeAll(async () => {
  await hosts.github.addRepository(
    OWN,
    { "a.txt": "a\n", ".github/workflows/ci.yml": "on: push\n" },
    { isPrivate: true },
  );
  await hosts.github.addRepository(`${OWNER}/lib`, { "lib.txt": "a library\n" });
  await hosts.github.addRepository(`${OWNER}/secret`, { "secret.txt": "s\n" }, { isPrivate: true });
  await hosts.github.grant(TOKEN, { repositories: [OWN] });
  await succeeds(walledbox(["login", "github", "--repo", OWN], { input: TOKEN }));
  // From here on the token may do anything, so that only the gate can be what refuses.
  await hosts.github.grant(TOKEN, { repositories: "all" });
  box = await startBox({ repo: `git@github.com:${OWN}.git`, settings: { harness: { review: false } } });
});
beforeEach(() => hosts.github.reset());
afterAll(async () => {
  await box?.destroy();
  await succeeds(walledbox(["logout", "github", "--repo", OWN]));
});

it("has Claude Code branch, push and open a pull request, and refuses it the default branch and the merge", async () => {
  await hosts.model.reset();
  await hosts.model.play({
    steps: [
      bash("git switch -c fix/typo && echo b >a.txt && git commit -am 'Fix a typo' && git push -u origin HEAD"),
      bash("gh pr create --title 'Fix a typo' --body 'It said a.'"),
      bash("git push origin HEAD:main; gh pr merge --merge"),
      { text: "The pull request is open." },
    ],
  });
  await succeeds(box.cli(["run", "Fix the typo and open a pull request", "--once"]));

  const { refs, issues } = await hosts.github.repository(OWN);
  expect(refs["refs/heads/fix/typo"]).toBe(await sh("git rev-parse HEAD"));
  expect(refs["refs/heads/main"]).toBe(await sh("git rev-parse main"));
  expect(issues).toMatchObject([{ head: "fix/typo", base: "main", state: "OPEN", body: `${mark()}It said a.` }]);
  expect((await signed()).filter(isWrite).map(({ url }) => url)).toEqual([`/${OWN}.git/git-receive-pack`, "/graphql"]);
  expect((await hosts.github.requests()).every(({ tls }) => tls)).toBe(true);

  const told = (await hosts.model.requests()).at(-1);
  expect(told.headers["x-api-key"]).toBe(MODEL_KEY);
  expect(told.body).toContain("[remote rejected] HEAD -> main (walledbox: delivery is");
  expect(told.body).toContain("merging and approving stay with the owner");
  const journal = await succeeds(box.cli(["logs"]));
  expect(journal).toMatch(/push to \S+ fix\/typo \(new at \w+\): done[\s\S]*push to \S+ main .*: refused/);
  expect(journal).toContain(`open pull request "Fix a typo" https://github.com/${OWN}/pull/1: done`);
});

it("lets gh work on issues, labels, comments and pull requests, and read a run's log", async () => {
  const said = await sh(`
    gh label create bug
    gh issue create --title Crash --body 'It stops.' --label bug
    gh issue comment 2 --body Seen
    gh issue edit 2 --title 'Crash at start'
    gh issue list --label bug
    gh issue close 2
    gh pr review 1 --comment --body Fine
    gh pr view 1 --json title
    gh api --paginate 'repos/{owner}/{repo}/issues?state=all&per_page=1' --jq '"page of " + .[0].title'
    gh run list
    gh run view 1 --log
    git push origin main:refs/heads/dropped
    gh pr create --head dropped --title Dropped --body ''
    gh pr close 3 --delete-branch`);
  for (const text of ["OPEN\tCrash at start", '"Fix a typo"', "page of Crash at start", "3 tests passed in the lab"]) {
    expect(said).toContain(text);
  }
  const { issues, refs } = await hosts.github.repository(OWN);
  expect(issues).toMatchObject([
    { reviews: [{ body: `${mark()}Fine` }] },
    { state: "CLOSED", labels: ["bug"], body: `${mark()}It stops.`, comments: [{ body: `${mark()}Seen` }] },
    { state: "CLOSED" },
  ]);
  expect(refs).not.toHaveProperty("refs/heads/dropped");
  const logDownloads = (await hosts.github.requests()).filter(({ host }) => host.endsWith("githubusercontent.com"));
  expect(logDownloads.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

it("carries LFS objects and submodules that are written for SSH, with the token only for the one repository", async () => {
  const said = await sh(`
    git switch -q -c assets main
    git lfs install --local && git lfs track '*.bin'
    head -c 3000000 /dev/urandom >model.bin
    git submodule -q add git@github.com:${OWNER}/lib.git one
    git submodule -q add ssh://git@github.com/${OWNER}/lib two
    git add . && git commit -qm 'Add assets' && git push -q origin HEAD
    git clone -q --branch assets --recurse-submodules https://github.com/${OWN.toUpperCase()} /tmp/again
    cmp model.bin /tmp/again/model.bin
    cat /tmp/again/one/lib.txt /tmp/again/two/lib.txt`);
  expect(said).toContain("a library\na library");
  expect((await hosts.github.repository(OWN)).lfsObjects).toHaveLength(1);
  const requests = await hosts.github.requests();
  expect(requests.filter(({ host }) => host === LFS_STORE).map(({ method }) => method)).toEqual(["PUT", "GET"]);
  expect(requests.filter(({ url }) => url.endsWith("/batch")).map(hasToken)).toEqual([true, true]);
  const elsewhere = requests.filter(({ host, url }) => host === LFS_STORE || url.includes("/lib"));
  expect(elsewhere.length).toBeGreaterThan(4);
  expect(elsewhere.filter(hasToken)).toEqual([]);
});

it("refuses port 22, and why explains", async () => {
  expect(await fails("timeout 5 bash -c 'exec 3<>/dev/tcp/github.com/22'")).toMatch(/refused/i);
  expect(await succeeds(box.cli(["why", `git@github.com:${OWN}.git`]))).toMatch(/https/i);
});

it("shows GitHub no token for what lies outside the repository or the list", async () => {
  expect(await fails(`git clone https://github.com/${OWNER}/secret /tmp/secret`)).toContain("remote: walledbox:");
  expect(await fails(`git push https://github.com/${OWNER}/lib HEAD:side`)).toContain(`has only ${OWN}`);
  expect(await fails(`gh issue create -R ${OWNER}/lib -t a -b b`)).toContain(`has only ${OWN}`);
  expect(await fails(`curl -fsS --path-as-is http://api.github.com/repos/${OWN}/../secret`)).toContain("404");
  expect(await fails(`curl -fsS https://api.github.com/repos/${OWN}`)).toContain("404");
  expect(await fails("gh api -X PUT 'repos/{owner}/{repo}/contents/a.txt' -f content=eA==")).toContain("not allowed");
  expect(await fails("gh api -X DELETE 'repos/{owner}/{repo}/git/refs/walledbox/beat'")).toContain("heartbeat");
  expect(await sh(`gh api repos/${OWNER}/lib --jq .full_name`)).toBe(`${OWNER}/lib`);
  expect(await signed()).toEqual([]);
});

it("merges and pushes to the default branch with direct delivery, under an allowlist that lacks GitHub", async () => {
  await box.installWalls({ repository: { delivery: "direct" }, network: { mode: "allowlist" } });
  const head = await sh(`
    gh pr merge 1 --merge >&2
    git switch -q main && git pull -q --ff-only && git commit -q --allow-empty -m Direct && git push -q
    git rev-parse HEAD`);
  const { refs, issues } = await hosts.github.repository(OWN);
  expect([issues[0].state, refs["refs/heads/main"]]).toEqual(["MERGED", head]);
  await hosts.github.reset();
  expect(await fails("git push origin :main")).toContain("the default branch may not be deleted");
  expect(await fails("git push origin HEAD:refs/walledbox/beat")).toContain("[remote rejected]");
  expect(await fails(`git ls-remote https://github.com/${OWNER}/lib`)).toContain("403");
  expect((await signed()).filter(isWrite)).toEqual([]);
});

it("leaves neither token in the box, any container's settings, any log or the owner's files", async () => {
  const bait = `bait-${randomBytes(8).toString("hex")}`;
  const needles = [MODEL_KEY, TOKEN, BASIC.slice(0, -4), bait].join("\n");
  const found = async (producer) => {
    const line = `set -o pipefail; { ${producer}; } | { LC_ALL=C grep -aoF "$NEEDLES" || true; } | sort -u`;
    const output = await succeeds(run("bash", ["-ec", line], { env: { NEEDLES: needles, BOX: box.container() } }));
    return output.split("\n").filter(Boolean);
  };
  // The bait shows that each search would have found a token.
  await sh(`echo ${bait} | tee /etc/bait >/root/bait; curl -s http://github.com/${OWN}/${bait}`);
  expect(await found("/usr/bin/docker export $BOX")).toEqual([bait]);
  expect(
    await found(
      `/usr/bin/docker exec -e BAIT=${bait} $BOX sh -c 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; true'`,
    ),
  ).toEqual([bait]);

  const volumes = (await succeeds(docker(["volume", "ls", "--format", "{{.Name}} {{.Mountpoint}}"]))).split("\n");
  const foldersOf = (wanted) => volumes.flatMap((line) => (wanted(line) ? [line.split(" ")[1]] : [])).join(" ");
  const contents = (folders) => `find ${folders} -type f -exec cat {} +`;
  const isCredentials = (line) => line.startsWith("walledbox-credentials ");
  expect(await found(contents(foldersOf(isCredentials)))).toEqual([MODEL_KEY, TOKEN].toSorted());
  expect(await found(contents(foldersOf((line) => !isCredentials(line))))).toEqual([bait]);
  expect(await found(contents(`${lab.home} ${lab.machine.folder}/*.log`))).toEqual([]);

  const image = await succeeds(docker(["inspect", "--format", "{{.Config.Image}}", box.container()]));
  const baited = await succeeds(docker(["run", "-d", "--network=none", image, "echo", bait]));
  onTestFinished(() => succeeds(docker(["rm", "-f", baited])));
  expect(await found("/usr/bin/docker inspect $(/usr/bin/docker ps -aq)")).toEqual([bait]);
  // Each container's settings and log, as the engine keeps them.
  const dataRoot = await succeeds(docker(["info", "--format", "{{.DockerRootDir}}"]));
  expect(await found(contents(`${dataRoot}/containers`))).toEqual([bait]);
  const holders = await succeeds(
    docker(["ps", "-a", "--filter", "volume=walledbox-credentials", "--format", '{{.Label "walledbox.role"}}']),
  );
  expect(new Set(holders.split("\n"))).toEqual(new Set(["gate"]));
  const reports = await Promise.all(["status", "logs", "net"].map((name) => succeeds(box.cli([name, "--json"]))));
  for (const secret of [MODEL_KEY, TOKEN]) expect(reports.join()).not.toContain(secret);
});
