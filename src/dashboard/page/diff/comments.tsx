import { plainLine } from "../../../lib/plain-text.ts";
import type { LineComment } from "../../review-comment.ts";
import { useDraft } from "../state/drafts.ts";

type Place = Pick<LineComment, "path" | "side" | "line">;
export type LineComments = ReturnType<typeof useLineComments>;

export const placeKey = ({ path, side, line }: Place) => `${side} ${line} ${path}`;

const NONE: LineComment[] = [];

/** The comments on a task's lines that have not been sent. Each is kept as it is typed. */
export function useLineComments(box: string, task: string) {
  const [all, setAll] = useDraft<LineComment[]>(`comments ${box} ${task}`, NONE);
  const find = (place: Place) => all.find((each) => placeKey(each) === placeKey(place));
  return {
    all,
    written: all.filter(({ text }) => text.trim()),
    find,
    put(comment: LineComment): void {
      const old = find(comment);
      setAll(old ? all.map((each) => (each === old ? comment : each)) : [...all, comment]);
    },
    remove: (place: Place) => setAll(all.filter((each) => placeKey(each) !== placeKey(place))),
    clear: () => setAll(NONE),
  };
}

export function CommentEditor({ comment, comments }: { comment: LineComment; comments: LineComments }) {
  function leave(from: HTMLElement, shouldRemove: boolean): void {
    from.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    if (shouldRemove) comments.remove(comment);
  }
  return (
    <div class="comment">
      <textarea
        rows={2}
        aria-label={`Your comment on line ${comment.line} of ${plainLine(comment.path)}`}
        placeholder="Your comment goes to the agent when you send the task back."
        value={comment.text}
        onInput={(event) => comments.put({ ...comment, text: event.currentTarget.value })}
        onKeyDown={(event) => event.key === "Escape" && leave(event.currentTarget, !comment.text.trim())}
      />
      <button type="button" class="button small" onClick={(event) => leave(event.currentTarget, true)}>
        Remove
      </button>
    </div>
  );
}
