// What waits for the owner, on the overview and in a box's inbox.
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { plainLine } from "../../../lib/plain-text.ts";
import { dollars } from "../../../providers/dollars.ts";
import type { Waiting } from "../../views.ts";
import { drafts, setDraft, useDraft } from "../state/drafts.ts";
import { boxAddress } from "../state/router.ts";
import { act } from "../state/server.ts";
import { ActionForm, lengthFault, TextArea } from "./actions.tsx";
import { useSome } from "./layout.tsx";
import { Notice } from "./notices.tsx";
import { TaskBadge } from "./states.tsx";
import { Advice, Command, Prose, Time, Words } from "./text.tsx";

type Of<Type> = Extract<Waiting, { type: Type }>;

const KINDS: Record<Waiting["type"], [label: string, tone: string]> = {
  question: ["Question", "amber"],
  review: ["Review", "violet"],
  proposal: ["Proposal", "teal"],
  done: ["Done", "blue"],
  alert: ["Alert", "red"],
};

const answerKey = ({ key }: Waiting) => `answer ${key}`;

function Question({ item, isGone }: { item: Of<"question">; isGone: boolean }) {
  const [text, setText] = useDraft(answerKey(item), "");
  return (
    <>
      <Words text={item.text} />
      {isGone && (
        <Notice tone="amber">This question is no longer open. It stays here because you were answering it.</Notice>
      )}
      <ActionForm
        label="Answer"
        failure="The answer was not sent."
        fault={lengthFault(text)}
        send={() => act("tell", { box: item.box, text, ...item.replyTo })}
        onDone={() => setText("")}
        cancelLabel="Discard"
        onCancel={isGone ? () => setDraft(answerKey(item), "") : undefined}
      >
        <TextArea
          label="Your answer"
          hint={item.isBlocking ? "The task waits until you answer." : "The agent goes on meanwhile."}
          rows={2}
          value={text}
          onInput={setText}
        />
      </ActionForm>
    </>
  );
}

function Review({ box, task }: Of<"review">) {
  return (
    <>
      {task.summary && <Words text={task.summary} />}
      <div class="row spread">
        <span class="row">
          <TaskBadge {...task} />
          <span class="dim">{dollars(task.costUsd)}</span>
        </span>
        <a class="button" href={boxAddress(box, "tasks", task.id)}>
          Review {task.id}
        </a>
      </div>
    </>
  );
}

const setting = (key: string, value: unknown) =>
  plainLine(value === undefined || value === null ? `${key} is not set` : `${key} = ${JSON.stringify(value)}`);

function Proposal({ reason, changes, isLooser, apply, decline }: Of<"proposal">) {
  return (
    <>
      <p>
        <strong>{isLooser ? "This loosens the walls." : "This does not loosen the walls."}</strong>{" "}
        {plainLine(changes.map(({ words }) => words).join(" "))}
      </p>
      <pre class="wall-diff">
        {changes.map(({ key, from, to }) => (
          <span key={key}>
            <del>- {setting(key, from)}</del>
            <ins>+ {setting(key, to)}</ins>
          </span>
        ))}
      </pre>
      <blockquote>
        <span class="dim">The agent's reason</span>
        <Words text={reason} />
      </blockquote>
      <p class="dim">Walls change only from a terminal. To apply the proposal, or to decline it, run one of these:</p>
      <div class="row">
        <Command line={apply} />
        <Command line={decline} />
      </div>
    </>
  );
}

function renderBody(item: Waiting, isGone: boolean): ComponentChildren {
  switch (item.type) {
    case "question":
      return <Question item={item} isGone={isGone} />;
    case "review":
      return <Review {...item} />;
    case "proposal":
      return <Proposal {...item} />;
    case "done":
      return <Words text={item.summary} />;
    case "alert":
      return (
        <>
          <Advice text={item.text} />
          <p class="dim">
            <Prose text={item.next} />
          </p>
        </>
      );
  }
}

function renderTitle(item: Waiting): ComponentChildren {
  if (item.type === "proposal") return "A change to the walls";
  if (item.type === "done") return "The agent has finished";
  if (item.type === "alert")
    return plainLine(item.cause.replaceAll("-", " ").replace(/^./, (first) => first.toUpperCase()));
  if (!item.task) return "The agent asks";
  return (
    <a href={boxAddress(item.box, "tasks", item.task.id)}>
      <span class="id">{item.task.id}</span> {plainLine(item.task.title)}
    </a>
  );
}

/** `empty` is shown if nothing waits. */
export function WaitingList({ waiting, empty }: { waiting: Waiting[]; empty: ComponentChildren }) {
  const written = drafts.use();
  const { shown, more } = useSome(waiting, 30);
  const before = useRef<Waiting[]>([]);
  const items = [...shown];
  // A question that is answered elsewhere must not take a half-written answer with it.
  for (const [index, old] of before.current.entries())
    if (written[answerKey(old)] && !shown.some(({ key }) => key === old.key)) items.splice(index, 0, old);
  before.current = items;
  if (items.length === 0) return <>{empty}</>;
  return (
    <div class="stack">
      {items.map((item) => (
        <article key={item.key} class="card padded stack waiting" aria-label={`${KINDS[item.type][0]} in ${item.box}`}>
          <header>
            <span class={`badge ${KINDS[item.type][1]}`}>{KINDS[item.type][0]}</span>
            <h3>{renderTitle(item)}</h3>
            <span class="dim">
              <a href={boxAddress(item.box, "inbox")}>{plainLine(item.box)}</a> · <Time at={item.since} />
            </span>
          </header>
          {renderBody(item, !waiting.some(({ key }) => key === item.key))}
        </article>
      ))}
      {more}
    </div>
  );
}
