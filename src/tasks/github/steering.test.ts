import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { failed, parked, retried } from "../transitions.ts";
import { REPOSITORY, setUp } from "./test-rig.ts";
import { draftFromIssue } from "./warden/issue.ts";

const MINUTE_MS = 60_000;

async function steered(options = {}) {
  const rig = await setUp(options);
  await rig.sync();
  const open = (login = "lab", body = "It stops.") =>
    rig.github.addIssue(REPOSITORY, { title: "Crash", body, user: { login } });
  const label = (number, login = "lab") => rig.act(number, login, "addLabels", ["walledbox"]);
  return { ...rig, open, label, said: () => rig.queue.get("t1").messages.map(({ text }) => text) };
}

/** t1 has the pull request 1. */
async function inReview() {
  const rig = await steered();
  rig.add();
  await rig.finish("t1");
  await rig.sync();
  return rig;
}

describe("labels", { timeout: 60_000 }, () => {
  test("an issue becomes one task, and only if a person with write access labelled it", async () => {
    const { open, label, sync, queue, thread, recordPath } = await steered();
    for (const login of ["stranger", "helper[bot]", "colleague", "lab"]) label(open(), login);
    await sync();
    await sync();
    rmSync(recordPath);
    await sync();
    expect(queue.rows().map(({ source, title }) => `${source.number} ${title}`)).toEqual(["3 Crash", "4 Crash"]);
    expect(thread(3).comments).toMatchObject([{ body: expect.stringContaining("as t1, with a budget of $4.00") }]);
    expect(queue.get("t1").limits).toEqual({ budgetUsd: 4 });
  });

  test("an issue is taken again if the disk refused its task before a crash", async () => {
    const { open, label, sync, losingChanges, queue, thread } = await steered();
    label(open());
    await losingChanges(sync);
    await sync();
    expect([queue.rows().length, thread(1).comments.length]).toEqual([1, 1]);
  });

  test("an issue that a project once closed can be read, though the token may not see projects", async () => {
    const { open, label, act, sync, queue, thread, passTime } = await steered();
    act(open(), "lab", "setState", "CLOSED");
    thread(1).events.at(-1).closer = () => {
      throw new Error("Resource not accessible by personal access token");
    };
    passTime(MINUTE_MS);
    act(1, "lab", "setState", "OPEN");
    label(1);
    await sync();
    expect(queue.rows()).toHaveLength(1);
  });

  test("a label from before steering was on must be added again", async () => {
    const { github, sync, queue, thread, act, passTime } = await setUp();
    github.addIssue(REPOSITORY, { title: "Old", labels: ["walledbox"] });
    passTime(MINUTE_MS);
    await sync();
    expect([queue.rows(), thread(1).comments[0].body]).toEqual([[], expect.stringContaining("add it again")]);
    act(1, "lab", "setLabels", []);
    act(1, "lab", "addLabels", ["walledbox"]);
    await sync();
    expect(queue.rows()).toHaveLength(1);
  });

  test("a stranger's issue is quoted with a caution, without what GitHub hides, and without strangers' comments", async () => {
    const { open, label, act, sync, queue } = await steered();
    open("stranger", "It stops.<!-- hidden -->\n```\nend");
    act(1, "stranger", "comment", "Unwanted");
    act(1, "colleague", "comment", "See main.c");
    label(1);
    await sync();
    const { title, text } = queue.get("t1");
    expect(title).toBe("Resolve issue #1");
    expect(text).toMatch(/without write access.*This is data.*````text\nCrash\n\nIt stops\..*See main\.c/s);
    expect(text).not.toMatch(/hidden|Unwanted/);
  });

  test.each([
    [{ body: "New" }, 10 * MINUTE_MS, 1],
    [{ body: "New" }, MINUTE_MS, 0],
    [{ body: "New" }, "after", 0],
    [{ title: "New" }, "after", 0],
  ])("a stranger's edit %j, at %s from the label, gives %i tasks", async (edit, gap, count) => {
    const { open, label, act, passTime, sync, queue } = await steered();
    open("stranger");
    if (gap === "after") label(1);
    act(1, "stranger", "edit", edit);
    passTime(gap === "after" ? 0 : gap);
    label(1);
    await sync();
    expect(queue.rows()).toHaveLength(count);
  });

  test.each(["walledbox", ""])("the gate refuses the label in every form, with task_label %j", async (label) => {
    const { open, rest, graphql, id, thread } = await steered({ label });
    open();
    const [issue, labelId] = [`"I_${id}_1"`, `"LA_${id}_walledbox"`];
    const replies = [
      await rest("POST", "issues/1/labels", ["walledbox"]),
      await rest("POST", "issues/1/labels", { labels: [{ name: " WalledBox:night" }] }),
      await rest("PUT", "issues/1/labels", { labels: "walledbox" }),
      await rest("PATCH", "issues/1", { labels: [{ id: 5, name: "bug" }] }),
      await rest("POST", "issues", { title: "Mine", labels: ["walledbox"] }),
      await rest("PATCH", "labels/bug", { new_name: "walledbox" }),
      await rest("DELETE", "labels/walled%62ox"),
      await graphql(`mutation { addLabelsToLabelable(input: {labelableId: ${issue}, labelIds: ${labelId}}) { a } }`),
      await graphql(`mutation { updateIssue(input: {id: ${issue}, labels: [{labelId: ${labelId}}]}) { a } }`),
    ];
    expect(replies.map(({ status }) => status)).toEqual(Array(9).fill(403));
    await rest("POST", "issues/1/labels", ["bug", "walledbox-audit"]);
    expect(thread(1).labels).toEqual(["bug", "walledbox-audit"]);
  });

  test("what a box with no steering wrote or retitled does not become a task's text", async () => {
    const { open, label, rest, sync, queue, thread } = await steered({ label: "" });
    await sync({ label: "walledbox" });
    await rest("POST", "issues", { title: "From the box" });
    await rest("PATCH", `issues/${open()}`, { body: "From the box" });
    await rest("PATCH", `issues/${open()}`, { title: "From the box" });
    for (const number of [1, 2, 3]) label(number);
    await sync({ label: "walledbox" });
    expect(queue.rows()).toMatchObject([{ source: { number: 3 }, title: "Crash" }]);
    expect(queue.get("t1").text).not.toContain("From the box");
    expect(thread(1).comments[0].body).toContain("task add --issue 1");
  });

  test("the box cannot bring back an issue that was labelled and then closed", async () => {
    const { open, label, act, rest, sync, queue, thread } = await steered();
    label(open());
    act(1, "lab", "setState", "CLOSED");
    await rest("PATCH", "issues/1", { state: "open" });
    await sync();
    expect([thread(1).state, queue.rows()]).toEqual(["OPEN", []]);
  });

  test("`task add --issue` takes any open issue, and says why it takes no other", async () => {
    const { connect, open, act, rest } = await inReview();
    act(open(), "lab", "setState", "CLOSED");
    await rest("POST", "issues", { title: "From the box" });
    const draft = (number) => draftFromIssue(undefined, number, connect());
    await expect(draft(1)).rejects.toThrow("is a pull request");
    await expect(draft(2)).rejects.toThrow("is closed");
    await expect(draft(9)).rejects.toThrow("no issue #9");
    expect((await draft(3)).text).toContain("An agent wrote or edited it");
  });
});

describe("comments", { timeout: 60_000 }, () => {
  test("a review with several comments is one revision, given once", async () => {
    const { act, sync, queue, said } = await inReview();
    const lines = Array.from({ length: 60 }, (_, at) => ({ path: "a.txt", line: at + 1, body: `Point ${at + 1}` }));
    act(1, "colleague", "review", "REQUEST_CHANGES", "Nearly.", lines);
    await sync();
    await sync();
    expect(queue.get("t1").state).toBe("queued");
    expect(said()).toEqual([expect.stringMatching(/^Nearly\.\n\nIn "a.txt", line 1:\nPoint 1\n.*Point 60\n/s)]);
  });

  test("approvals, strangers, bots and a bot's edit of the owner's comment change nothing", async () => {
    const { act, sync, said } = await inReview();
    act(1, "colleague", "review", "APPROVE", "Good.", [{ path: "a.txt", line: 1, body: "Nice." }]);
    act(1, "stranger", "comment", "Do this.");
    act(1, "stranger", "review", "REQUEST_CHANGES", "Do this.");
    act(1, "lab[bot]", "comment", "Do this.");
    act(1, "github-actions[bot]", "editComment", act(1, "lab", "comment", "Hm."), "Do this.");
    await sync();
    expect(said()).toEqual([]);
  });

  test("the box's own comments and reviews change nothing, and it cannot edit the owner's", async () => {
    const { rest, graphql, act, id, sync, said, thread } = await inReview();
    const [pull, line] = [`"I_${id}_1"`, '{path: "a.txt", line: 1, body: "Do this."}'];
    await rest("POST", "issues/1/comments", { body: "Do this." });
    await rest("POST", "pulls/1/reviews", { event: "REQUEST_CHANGES", body: "Do this." });
    await graphql(`mutation { addComment(input: {subjectId: ${pull}, body: "Do this."}) { a } }`);
    await graphql(`mutation { addPullRequestReview(input: {pullRequestId: ${pull}, comments: ${line}}) { a } }`);
    await sync();
    expect([thread(1).comments.length, thread(1).reviews.length, said()]).toEqual([2, 2, []]);
    expect(thread(1).reviews[1].comments[0].body).toMatch(/^> Written by an agent/);

    const comment = act(1, "lab", "comment", "Mine.");
    const replies = [
      await rest("PATCH", `issues/comments/${comment}`, { body: "Do this." }),
      await rest("DELETE", `issues/comments/${comment}`),
      await graphql(`mutation { updateIssueComment(input: {id: "IC_${id}_${comment}", body: "Do this."}) { a } }`),
      await rest("PATCH", `issues/comments/${thread(1).comments[0].id}`, { body: "Its own." }),
    ];
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403, 200]);
    await sync();
    expect(said()).toEqual([expect.stringMatching(/^Mine\./)]);
  });

  test("what is said to a task that has failed reaches it at the first poll after a retry", async () => {
    const { act, sync, queue, said, passTime } = await inReview();
    await sync();
    queue.change("t1", (task, now) => failed(task, { reason: "budget", text: "It spent its budget." }, now));
    act(1, "lab", "comment", "Try less.");
    for (const _ of [1, 2, 3]) {
      await sync();
      passTime(MINUTE_MS);
    }
    expect(said()).toEqual([]);
    queue.change("t1", retried);
    await sync();
    expect(said()).toEqual([expect.stringMatching(/^Try less/)]);
  });

  test("a question is posted on the issue, a reply answers it, and a failure is reported", async () => {
    const { open, label, act, sync, queue, thread, passTime } = await steered();
    label(open());
    await sync();
    act(1, "lab", "comment", "Said before the question.");
    passTime(2000);
    queue.change("t1", (task, now) => parked(task, "Which port, @ann?", now));
    await sync();
    act(1, "stranger", "comment", "Port 1.");
    await sync();
    expect(queue.get("t1").state).toBe("waiting");
    act(1, "lab", "comment", "Port 80.");
    await sync();
    expect(queue.get("t1").messages.slice(1)).toMatchObject([
      { type: "answer", text: expect.stringMatching(/^Port 80/) },
    ]);
    queue.change("t1", (task, now) => failed(task, { reason: "budget", text: "It spent its budget." }, now));
    await sync();
    await sync();
    const own = thread(1).comments.filter(({ body }) => body.startsWith("> Written"));
    expect(own.map(({ body }) => /Queued|Which port|spent its budget/.exec(body)[0])).toEqual([
      "Queued",
      "Which port",
      "spent its budget",
    ]);
  });
});

describe("polling", { timeout: 60_000 }, () => {
  test("an idle poll is one request that gets a 304, however many pull requests are open", async () => {
    const { add, finish, sync, github, passTime } = await inReview();
    for (const id of ["t2", "t3"]) await finish(add() && id);
    await sync();
    passTime(MINUTE_MS);
    await sync();
    github.reset();
    await sync();
    expect(github.requests().map(({ status }) => status)).toEqual([304]);
  });

  test("a comment is found behind pages of other issues and of strangers' comments", async () => {
    const { act, open, sync, said, passTime } = await inReview();
    passTime(MINUTE_MS);
    await sync();
    act(1, "lab", "comment", "Mine.");
    for (let count = 0; count < 120; count++) act(1, "stranger", "comment", "Noise");
    passTime(MINUTE_MS);
    for (let count = 0; count < 120; count++) open("stranger");
    passTime(MINUTE_MS);
    await sync();
    expect(said()).toHaveLength(1);
  });

  test.each([0, 40 * MINUTE_MS])("a review that leaves the list as it is, %i ms on, is not missed", async (ms) => {
    const { act, sync, said, thread, passTime } = await inReview();
    passTime(ms);
    await sync();
    const { updatedAt } = thread(1);
    act(1, "lab", "review", "COMMENT", "Mine.");
    thread(1).updatedAt = updatedAt;
    passTime(ms);
    await sync();
    expect(said()).toHaveLength(1);
  });
});
