// A program in the box may draw on the owner's terminal. It may not reach past the screen: set the clipboard or
// the title, send files, define keys, print, move the window, or have the terminal type text back.

const MAX_SEQUENCE = 256;
// biome-ignore-start lint/suspicious/noControlCharactersInRegex: control characters are the subject
/** ENQ, which asks for the answerback text, and the 8-bit forms of the sequences below. */
const NEVER = /[\x05\x80-\x9f]/g;
const STRING_START = /^\x1b[\]PX^_k]/;
const STRING_END = /[\x07\x18\x1a\x1b]/;
const CONTROL_SEQUENCE = /^\x1b\[[0-?]*[ -/]*[@-~]/;
const SHORT_SEQUENCE = /^\x1b(?:[ -/]+[0-~]|[0-Z\\-~])/;
const UNFINISHED = /^\x1b(?:\[[0-?]*)?[ -/]*$/;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: control characters are the subject

/** Window operations and title reports end in t, printing in i. ESC % would change the character set. */
const isAllowed = (sequence: string) => !/^.(?:\[.*[ti]$|%|\\)/s.test(sequence);

/** Gives a function that takes the box's output piece by piece, and returns what is safe to show. */
export function createTerminalFilter(): (chunk: Buffer) => string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let held = "";
  let isInString = false;
  return (chunk) => {
    let rest = held + decoder.decode(chunk, { stream: true }).replace(NEVER, "");
    held = "";
    let shown = "";
    while (rest !== "") {
      if (isInString) {
        const end = rest.search(STRING_END);
        if (end === -1) break;
        isInString = false;
        rest = rest.slice(rest[end] === "\x1b" ? end : end + 1);
        continue;
      }
      const start = rest.indexOf("\x1b");
      if (start === -1) return shown + rest;
      shown += rest.slice(0, start);
      rest = rest.slice(start);
      const head = rest.slice(0, MAX_SEQUENCE);
      isInString = STRING_START.test(head);
      const sequence = (CONTROL_SEQUENCE.exec(head) ?? SHORT_SEQUENCE.exec(head))?.[0];
      if (!sequence && rest.length < MAX_SEQUENCE && UNFINISHED.test(rest)) {
        held = rest;
        break;
      }
      if (sequence && !isInString && isAllowed(sequence)) shown += sequence;
      // What is not a whole sequence loses its escape, and is shown as text.
      rest = rest.slice(sequence?.length ?? 1);
    }
    return shown;
  };
}
