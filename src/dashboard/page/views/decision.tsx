import { counted, plainLine } from "../../../lib/plain-text.ts";
import { reviewComment } from "../../review-comment.ts";
import type { TaskCard } from "../../views.ts";
import { placeKey, useLineComments } from "../diff/comments.tsx";
import { ActionButton, ActionForm, lengthFault, TextArea } from "../parts/actions.tsx";
import { closeDialog, openDialog } from "../parts/dialog.tsx";
import { Words } from "../parts/text.tsx";
import { useDraft } from "../state/drafts.ts";
import { act } from "../state/server.ts";

type Props = { box: string; id: string };

function SendBack({ box, id, label }: Props & { label: string }) {
  const [text, setText] = useDraft(`review ${box} ${id}`, "");
  const { written: comments, remove, clear } = useLineComments(box, id);
  return (
    <ActionForm
      label={label}
      failure="Your comments were not sent."
      fault={lengthFault(reviewComment(text, comments))}
      send={() => act("send-back", { box, id, text, comments })}
      onCancel={closeDialog}
      onDone={() => {
        setText("");
        clear();
        closeDialog();
      }}
    >
      <TextArea label="What should change?" rows={4} isOptional={comments.length > 0} value={text} onInput={setText} />
      {comments.map((comment) => (
        <blockquote key={placeKey(comment)}>
          <div class="row spread">
            <code>{plainLine(`${comment.path}:${comment.line}`)}</code>
            <button type="button" class="button small" onClick={() => remove(comment)}>
              Remove
            </button>
          </div>
          <Words text={comment.text} />
        </blockquote>
      ))}
    </ActionForm>
  );
}

function Reject({ box, id }: Props) {
  const [reason, setReason] = useDraft(`reject ${box} ${id}`, "");
  return (
    <ActionForm
      label="Reject the task"
      tone="danger"
      failure="The task was not rejected."
      send={() => act("change-tasks", { box, request: { type: "reject", id, reason: reason || undefined } })}
      onCancel={closeDialog}
      onDone={() => {
        setReason("");
        closeDialog();
      }}
    >
      <TextArea label="Why?" hint="You may leave this empty." isOptional value={reason} onInput={setReason} />
      <p class="dim">Its branch is kept, and you can retry it later.</p>
    </ActionForm>
  );
}

type DecisionProps = { box: string; task: TaskCard; seenCommit: string | null };

/** The bar that stays in sight while the owner reads a change. */
export function Decision({ box, task: { id, can }, seenCommit }: DecisionProps) {
  const { written } = useLineComments(box, id);
  const isInReview = can.includes("accept");
  if (!isInReview && written.length === 0) return null;
  const label = isInReview ? "Send back" : "Send comments";
  const fallback = { "data-fallback": `${id}-title` };
  return (
    <section class="bottom-bar" aria-label="Your decision">
      <p class="dim">
        {written.length > 0
          ? `${counted(written.length, "comment")} not sent yet`
          : "Choose a line's number to comment on it."}
      </p>
      <div class="row">
        {can.includes("reject") && (
          <button
            type="button"
            class="button caution"
            {...fallback}
            onClick={() => openDialog(`Reject ${id}?`, <Reject box={box} id={id} />)}
          >
            Reject
          </button>
        )}
        <button
          type="button"
          class="button"
          {...fallback}
          onClick={() => openDialog(`Your comments on ${id}`, <SendBack box={box} id={id} label={label} />)}
        >
          {label}
        </button>
        {isInReview && (
          <ActionButton
            class="button primary"
            {...fallback}
            failure={`${id} was not accepted.`}
            send={() => act("change-tasks", { box, request: { type: "accept", ids: [id], seenCommit } })}
          >
            Accept
          </ActionButton>
        )}
      </div>
    </section>
  );
}
