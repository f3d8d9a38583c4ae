// Each action, by the functions that its command uses. None changes a wall.

import * as z from "zod";
import type { OpenBox } from "../../box/cli/open-box.ts";
import { serializeFailure } from "../../box/step-event.ts";
import { clearInbox, readInbox } from "../../inbox/cli/read-inbox.ts";
import { sendMessage } from "../../inbox/cli/tell.ts";
import { checkMessage } from "../../inbox/owner-words.ts";
import { explainError, Failure } from "../../lib/failure.ts";
import { mainScript } from "../../lib/package-files.ts";
import { runProgram } from "../../lib/program.ts";
import { changeLoop } from "../../sessions/cli/ask-loop.ts";
import { describePause } from "../../sessions/cli/pause.ts";
import { requireRepository } from "../../sessions/cli/require-repository.ts";
import { describeLoop } from "../../sessions/describe-loop.ts";
import { whatWasAdded } from "../../tasks/cli/add.ts";
import { callQueue, notSaved } from "../../tasks/cli/ask-queue.ts";
import { whatHappened } from "../../tasks/cli/change.ts";
import { prepareAdding, prepareChange } from "../../tasks/cli/prepare-agents.ts";
import { addRequestSchema, type Changed, type ChangeRequest, changeRequestSchema } from "../../tasks/protocol.ts";
import { taskIdSchema } from "../../tasks/task.ts";
import type { ActionName, Actions, Done } from "../api.ts";
import { forBox } from "../prose.ts";
import { reviewComment } from "../review-comment.ts";
import { type Route, route } from "./routes.ts";
import type { Boxes } from "./watch-boxes.ts";

const inBox = z.object({ box: z.string().min(1).max(200) });
const lineCommentSchema = z.object({
  path: z.string().min(1),
  line: z.int().min(0),
  side: z.enum(["old", "new"]),
  code: z.string().optional(),
  text: z.string().trim().min(1),
});

const pageChangeSchema = changeRequestSchema.refine(
  (request) => request.type !== "accept" || request.seenCommit !== undefined,
  "an accept must have a seenCommit",
);

function done({ box: { name } }: OpenBox, text: string, changed?: Changed): Done {
  const warnings = changed ? [...changed.warnings, ...(changed.isSaved ? [] : [explainError(notSaved(name))])] : [];
  return { text: forBox(name, text), warnings: warnings.map((warning) => forBox(name, warning)) };
}

async function changeTasks(opened: OpenBox, request: ChangeRequest) {
  const changed = await callQueue(opened, await prepareChange(opened, request), request);
  const text = changed.tasks.map((row) => `${whatHappened(request, row)}.`).join(" ");
  return { ...done(opened, text, changed), tasks: changed.tasks };
}

/** The command itself, so that the button is no second kill switch to keep right. */
async function kill(): Promise<Done> {
  await runProgram(process.execPath, [mainScript(), "kill"]).catch((error) => {
    const { cause, output } = serializeFailure(error);
    throw new Failure("The kill is not confirmed.", { output: output || cause, next: "Run `walledbox kill`." });
  });
  return { text: "Every box has stopped.", warnings: [] };
}

export function createActions(boxes: Boxes): { [Name in ActionName]: Route<Actions[Name]["result"]> } {
  const action = <Body extends { box: string }, Result>(
    schema: z.ZodType<Body>,
    act: (opened: OpenBox, body: Body) => Promise<Result>,
  ) =>
    route(schema, async (body) => {
      const opened = await boxes.open(body.box, true);
      return act(opened, body).finally(() => boxes.noteAction(opened));
    });

  return {
    "add-tasks": action(inBox.extend({ request: addRequestSchema }), async (opened, { request }) => {
      await requireRepository(opened);
      const added = await callQueue(opened, await prepareAdding(opened, request), request);
      return { ...done(opened, whatWasAdded(added.tasks), added), tasks: added.tasks };
    }),
    "change-tasks": action(inBox.extend({ request: pageChangeSchema }), (opened, { request }) =>
      changeTasks(opened, request),
    ),
    "send-back": action(
      inBox.extend({ id: taskIdSchema, text: z.string(), comments: z.array(lineCommentSchema) }),
      (opened, { id, text, comments }) =>
        changeTasks(opened, { type: "revise", id, text: reviewComment(text, comments) }),
    ),
    tell: action(
      inBox.extend({ text: z.string(), task: taskIdSchema.optional(), answer: z.int().optional() }),
      async (opened, body) => {
        const { outcome, changed } = await sendMessage(opened, checkMessage(body.text), body);
        return done(opened, outcome, changed);
      },
    ),
    pause: action(inBox.extend({ afterSession: z.boolean().default(false) }), async (opened, { afterSession }) =>
      done(opened, describePause(await changeLoop(opened, { type: "pause", afterSession }))),
    ),
    resume: action(inBox, async (opened) =>
      done(opened, `The agent's status: ${describeLoop(await changeLoop(opened, { type: "resume" }))}.`),
    ),
    "clear-inbox": action(inBox, async (opened) => {
      await clearInbox(opened, await readInbox(opened));
      return done(opened, "Cleared the questions and notices. An alert stays until its cause is fixed.");
    }),
    kill: route(z.object({}), kill),
  };
}
