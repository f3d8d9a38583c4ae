// One task: what the agent says that it did, what the check found, the change itself, and the owner's decision.

import { useState } from "preact/hooks";
import { counted, plainLine } from "../../../lib/plain-text.ts";
import { dollars } from "../../../providers/dollars.ts";
import { MESSAGE_NAMES } from "../../../tasks/message-names.ts";
import type { Task } from "../../../tasks/task.ts";
import type { TaskDetail } from "../../views.ts";
import { Changes } from "../diff/changes.tsx";
import { useLineComments } from "../diff/comments.tsx";
import { Facts } from "../parts/layout.tsx";
import { Loaded, Notice } from "../parts/notices.tsx";
import { TaskBadge } from "../parts/states.tsx";
import { TaskButtons } from "../parts/task-buttons.tsx";
import { Advice, Command, Output, Time, Words } from "../parts/text.tsx";
import { WaitingList } from "../parts/waiting.tsx";
import { overview } from "../state/live.ts";
import { boxAddress } from "../state/router.ts";
import { useView } from "../state/use-view.ts";
import { Comparison } from "./comparison.tsx";
import { Decision } from "./decision.tsx";

const CRITIC_TONES = { approved: "green", objected: "red", unavailable: "grey" };
const CHECK_TONES = { passed: "green", failed: "red", "not-checked": "grey" };

function PullRequest({ pullRequest: { number, url } }: Required<Pick<Task, "pullRequest">>) {
  if (!url.startsWith("https://")) return <>#{number}</>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      #{number}
    </a>
  );
}

function Summary({ box, task, card, check, critic, pull }: TaskDetail & { box: string }) {
  const { id, claim, verification, ending, undelivered, messages, limits, pullRequest } = task;
  return (
    <div class="card padded stack">
      {ending?.text && (
        <Notice tone="amber">
          <Advice text={ending.text} />
        </Notice>
      )}
      {claim && (
        <div>
          <h3 class="label">The agent's summary</h3>
          <Words text={claim} />
        </div>
      )}
      {verification?.critique && (
        <div>
          <h3 class="label">The critic's verdict</h3>
          <Words text={verification.critique.text} />
        </div>
      )}
      <Facts
        facts={{
          Check: <span class={verification && `tinted ${CHECK_TONES[verification.result]}`}>{plainLine(check)}</span>,
          Critic: critic && (
            <span class={card.criticVerdict && `tinted ${CRITIC_TONES[card.criticVerdict]}`}>{plainLine(critic)}</span>
          ),
          Cost: `${dollars(card.costUsd)}${limits.budgetUsd ? `, with a budget of ${dollars(limits.budgetUsd)}` : ""}`,
          Sessions: card.sessionCount > 0 && (
            <a href={`${boxAddress(box, "sessions")}?task=${id}`}>{counted(card.sessionCount, "session")}</a>
          ),
          Agent: plainLine(card.agentText),
          Branch: task.branch && <code>{plainLine(task.branch)}</code>,
          "Pull request": pullRequest ? (
            <PullRequest pullRequest={pullRequest} />
          ) : (
            undelivered && <Advice text={undelivered} />
          ),
        }}
      />
      <div class="folds">
        <details open={card.sessionCount === 0 ? true : undefined}>
          <summary>What you asked for</summary>
          <Words text={task.text} />
        </details>
        {verification?.output && (
          <details>
            <summary>The check's output</summary>
            <Output text={verification.output} />
          </details>
        )}
        {messages.length > 0 && (
          <details>
            <summary>Notes, questions and comments ({messages.length})</summary>
            {messages.map((message) => (
              <blockquote key={message.id}>
                <span class="dim">
                  {MESSAGE_NAMES[message.type]}, <Time at={message.time} />
                </span>
                <Words text={message.text} />
              </blockquote>
            ))}
          </details>
        )}
        {pull && (
          <details>
            <summary>Fetch its work</summary>
            <Command line={pull} />
          </details>
        )}
      </div>
    </div>
  );
}

function Detail({ box, ...detail }: TaskDetail & { box: string }) {
  const { task, card } = detail;
  const comments = useLineComments(box, task.id);
  const [seenCommit, setSeenCommit] = useState<string | null>(null);
  const questions = (overview.use()?.waiting ?? []).filter(
    (item) => item.box === box && item.type === "question" && item.task?.id === task.id,
  );
  const canComment = card.can.includes("revise") || comments.all.length > 0;
  return (
    <>
      <div class="stack">
        <div class="row spread">
          <div class="row">
            <h2 class="large" id={`${task.id}-title`} tabIndex={-1}>
              <span class="id">{task.id}</span> {plainLine(task.title)}
            </h2>
            <TaskBadge {...card} />
          </div>
          <div class="row">
            <TaskButtons box={box} task={card} />
          </div>
        </div>
        <WaitingList waiting={questions} empty={null} />
        <Summary box={box} {...detail} />
      </div>
      {detail.attempts.length > 1 && <Comparison box={box} id={task.id} attempts={detail.attempts} />}
      {card.sessionCount > 0 && (
        <Changes
          box={box}
          of={task.id}
          version={`${task.sessions.length} ${task.sessions.at(-1)?.endedAt ?? "running"}`}
          onShown={setSeenCommit}
          comments={canComment ? comments : undefined}
        />
      )}
      <Decision box={box} task={card} seenCommit={seenCommit} />
    </>
  );
}

export function TaskView({ box, id }: { box: string; id: string }) {
  return (
    <Loaded view={useView("task", { box, id })} what="the task">
      {(detail) => <Detail box={box} {...detail} />}
    </Loaded>
  );
}
