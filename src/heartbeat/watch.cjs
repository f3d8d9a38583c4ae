const { BOX, MENTION, GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_TOKEN } = process.env;
const BOT = "github-actions[bot]";
const STATES = ["no-task", "working", "waiting", "parked", "paused", "done", "stopped"];
const TIMES = ["time", "stateSince", "activeSince", "lastSessionAt", "lastDeliveryAt", "testAt"];
const TITLES = { silent: "has fallen silent", undelivered: "is delivering nothing", test: "sends a test alert" };

/** @typedef {{ state: string, at(name: string): number, now: number }} Beat Times are in ms, by the box's clock. */
/** @typedef {{ number: number, state: string, body?: string, user?: { login: string }, pull_request?: {} }} Issue */
/** @typedef {string | false | undefined} Finding What is wrong; false if all is well; undefined if it cannot be told. */

/** @param {string} method @param {string} path @param {object} [body] */
async function github(method, path, body) {
  const reply = await fetch(`${GITHUB_API_URL}/repos/${GITHUB_REPOSITORY}/${path}`, {
    method,
    headers: { authorization: `Bearer ${GITHUB_TOKEN}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  const isNoBeat = reply.status === 404 && path.startsWith("git/ref/");
  if (!reply.ok && !isNoBeat) throw new Error(`GitHub answered ${reply.status} to ${method} ${path}.`);
  return { json: isNoBeat ? undefined : JSON.parse(await reply.text()), date: reply.headers.get("date") ?? "" };
}

/** @param {string} name */
function hoursIn(name) {
  const hours = Number(process.env[name]);
  if (!(hours > 0)) throw new Error(`${name} must be a number of hours.`);
  return hours;
}

/** @returns {Promise<Beat | "none" | "unreadable">} */
async function readBeat() {
  const ref = (await github("GET", `git/ref/walledbox/${BOX}`)).json;
  if (!ref) return "none";
  const { json: commit, date } = await github("GET", `git/commits/${ref.object.sha}`);
  try {
    const beat = JSON.parse(commit.message);
    const at = (/** @type {string} */ name) => (beat[name] === null ? 0 : Date.parse(beat[name]));
    // The beat's age is by GitHub's clock alone, so a wrong clock on the owner's machine hides nothing.
    const now = at("time") + Date.parse(date) - Date.parse(commit.committer.date);
    const isWhole = beat.format === 1 && STATES.includes(beat.state) && ![now, ...TIMES.map(at)].some(Number.isNaN);
    return isWhole ? { state: beat.state, at, now } : "unreadable";
  } catch {
    return "unreadable";
  }
}

const shown = (/** @type {number} */ ms) => `${new Date(ms).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/**
 * A finding's text stays the same while its cause lasts.
 * @param {Awaited<ReturnType<typeof readBeat>>} beat
 * @returns {{ silent: Finding, undelivered?: Finding }}
 */
function judge(beat) {
  const [silentHours, undeliveredHours] = [hoursIn("SILENT_HOURS"), hoursIn("UNDELIVERED_HOURS")];
  if (beat === "none") return { silent: "No beat has ever come. The box must be running, and logged in to GitHub." };
  if (beat === "unreadable") return { silent: "The beat cannot be read. Run `walledbox heartbeat install` again." };
  const { state, at, now } = beat;
  const isOlder = (/** @type {number} */ ms, /** @type {number} */ hours) => now - ms > hours * 3_600_000;
  if (state === "stopped") return { silent: false, undelivered: false };
  if (isOlder(at("time"), silentHours)) {
    return {
      silent: `No beat has come since ${shown(at("time"))}. The machine is down or offline, or the box killed.`,
    };
  }
  const hasRun = at("lastSessionAt") > 0;
  if (state === "done" || state === "paused" || (state === "no-task" && hasRun)) {
    return { silent: false, undelivered: false };
  }
  if (state !== "waiting" && isOlder(Math.max(at("lastSessionAt"), at("stateSince")), silentHours)) {
    const cause = hasRun ? `No session has run since ${shown(at("lastSessionAt"))}` : "No session has ever run";
    return { silent: `${cause}, though the machine is up.` };
  }
  const since = Math.max(at("lastDeliveryAt"), at("activeSince"));
  if (!isOlder(since, undeliveredHours)) return { silent: false, undelivered: false };
  const undelivered = `Sessions go on, but nothing was pushed and no pull request was opened since ${shown(since)}.`;
  return { silent: false, undelivered: state === "working" ? undelivered : undefined };
}

/** Anyone can open an issue that looks like ours, so only the author counts. */
async function ownIssues() {
  /** @type {Issue[]} */
  const issues = [];
  for (let page = 1; ; page++) {
    const query = `creator=${encodeURIComponent(BOT)}&state=all&per_page=100&page=${page}`;
    const { json } = await github("GET", `issues?${query}`);
    issues.push(...json);
    if (json.length < 100) return issues.filter((issue) => issue.user?.login === BOT && !issue.pull_request);
  }
}

/** @param {Issue[]} issues @param {keyof typeof TITLES} cause @param {Finding} finding */
async function report(issues, cause, finding) {
  const mark = `<!-- walledbox heartbeat ${BOX} ${cause} -->`;
  const issue = issues.find(({ body }) => body?.startsWith(mark));
  const isTold = Boolean(finding && issue?.body?.includes(finding));
  console.log(`${cause}: ${finding === false ? "no" : (finding ?? "cannot be told now")}`);
  // A test is over once it has been told.
  if (finding === false || (cause === "test" && isTold)) {
    if (issue?.state !== "open") return;
    await github("PATCH", `issues/${issue.number}`, { state: "closed", state_reason: "completed" });
    return;
  }
  if (finding === undefined || (isTold && issue?.state === "open")) return;
  const next = cause === "test" ? "Nothing is wrong." : "On the box's machine, run `walledbox status`.";
  const text = `@${MENTION} ${finding} ${next}`;
  const fields = { title: `walledbox: ${BOX} ${TITLES[cause]}`, body: `${mark}\n\n${text}\n\nThis closes by itself.` };
  if (!issue) {
    await github("POST", "issues", fields);
    return;
  }
  // The comment is what notifies, so it goes first: if it fails, the next run tries again.
  await github("POST", `issues/${issue.number}/comments`, { body: text });
  await github("PATCH", `issues/${issue.number}`, { ...fields, state: "open" });
}

async function watch() {
  const beat = await readBeat();
  const { silent, undelivered } = judge(beat);
  const issues = await ownIssues();
  await report(issues, "silent", silent);
  await report(issues, "undelivered", undelivered);
  const testAt = typeof beat === "object" ? beat.at("testAt") : 0;
  await report(issues, "test", testAt > 0 && `\`walledbox heartbeat test\` was run at ${shown(testAt)}.`);
}

watch().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
