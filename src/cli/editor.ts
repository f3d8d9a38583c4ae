import { canAsk } from "./ask.ts";
import { runSelf } from "./run-self.ts";

/** Undefined if none is set and there is no terminal. */
export const findEditor = () => process.env.VISUAL || process.env.EDITOR || (canAsk() ? "vi" : undefined);

/** As in git, the editor is a shell command, so it can hold options such as `code --wait`. */
export const runEditor = (editor: string, path: string) => runSelf([path], ["sh", "-c", `${editor} "$@"`, editor]);
