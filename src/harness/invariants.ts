export type Risk = "critical" | "important" | "style";
/** Obligation, permission or prohibition. */
export type Deontic = "O" | "P" | "F";

export type Invariant = {
  id: string | null;
  /** "style" where the file gives none. */
  risk: Risk;
  deontic: Deontic | null;
  rule: string;
  why: string | null;
  /** When the rule does not apply. */
  counter: string | null;
};

export type ParsedInvariants = { invariants: Invariant[]; warnings: string[] };

type Line = { number: number; indent: number; text: string };
type Draft = { first: Line; lines: string[] };

const RISKS: readonly Risk[] = ["critical", "important", "style"];
const DEONTICS: readonly Deontic[] = ["O", "P", "F"];
/** A number is an id wherever it stands alone. A word is one only before a tag, or `#note later` would be a rule. */
const ID = /^#(\d+(?=[\s[])|[\p{L}\p{N}][\p{L}\p{N}_.-]*(?=\s*\[\s*\p{L}+\s*\]))\s*/u;
const TAG = /^\[\s*(\p{L}+)\s*\]\s*/u;
const FIELD = /\|\s*(why|counter)\s*:/gi;
const WIDTH_OF_A_WRAPPED_LINE = 60;
/** One invariant has to fit, many times over, in what a hook may add to a conversation. */
const MAX_INVARIANT_LENGTH = 2000;

const isComment = (text: string) => text.startsWith("#") && !ID.test(text);
const beginsRule = (text: string) => ID.test(text) || TAG.test(text);
const fieldsIn = (text: string) => [...text.matchAll(FIELD)].map(([, name = ""]) => name.toLowerCase());

/** Whether a line with no tags carries on the rule above it, or is a rule of its own. */
function continues(draft: Draft, line: Line, leadsToField: boolean): boolean {
  const had = fieldsIn(draft.lines.join(" "));
  const brings = fieldsIn(line.text);
  if (brings.some((field) => had.includes(field))) return false;
  if (line.indent > draft.first.indent || (leadsToField && !had.includes("counter"))) return true;
  const previous = draft.lines.at(-1) ?? "";
  if (/[.!?]$/.test(previous)) return false;
  if (had.length > 0 && brings.length > 0) return true;
  const looksWrapped = draft.lines.length > 1 || brings.length > 0 || previous.length >= WIDTH_OF_A_WRAPPED_LINE;
  return looksWrapped && !/^\p{Lu}\p{Ll}/u.test(line.text);
}

/** For each line, whether plain lines lead from it to one that begins with a bar. */
function leadingToFields(lines: Line[]): boolean[] {
  const leads = lines.map(() => false);
  for (let index = lines.length - 2; index >= 0; index--) {
    const next = lines[index + 1]?.text ?? "";
    const isPlain = next !== "" && !next.startsWith("#") && !beginsRule(next);
    leads[index] = next.startsWith("|") || (isPlain && leads[index + 1] === true);
  }
  return leads;
}

function splitDrafts(text: string, warn: (line: number, message: string) => void): Draft[] {
  const lines = text
    .replace(/^\ufeff/, "")
    .split(/\r\n?|\n/)
    .map((raw, index) => ({ number: index + 1, indent: raw.length - raw.trimStart().length, text: raw.trim() }));
  const leads = leadingToFields(lines);
  const drafts: Draft[] = [];
  let isOpen = false;
  for (const [index, line] of lines.entries()) {
    const draft = drafts.at(-1);
    const isFull = (draft?.lines.length ?? 0) >= 100;
    if (line.text === "" || isComment(line.text)) isOpen = false;
    else if (line.text.startsWith("|")) {
      const had = fieldsIn(draft?.lines.join(" ") ?? "");
      isOpen = draft !== undefined && !isFull && !fieldsIn(line.text).some((field) => had.includes(field));
      if (isOpen) draft?.lines.push(line.text);
      else warn(line.number, "this belongs to no rule, and is left out");
    } else if (draft && isOpen && !isFull && !beginsRule(line.text) && continues(draft, line, leads[index] === true)) {
      draft.lines.push(line.text);
    } else {
      drafts.push({ first: line, lines: [line.text] });
      isOpen = true;
    }
  }
  return drafts;
}

function takeTags(text: string, warn: (message: string) => void) {
  let rest = text;
  let risk: Risk | undefined;
  let deontic: Deontic | undefined;
  for (let tag = TAG.exec(rest); tag && !(risk && deontic); tag = TAG.exec(rest)) {
    const [whole, word = ""] = tag;
    const asRisk = RISKS.find((each) => each === word.toLowerCase());
    const asDeontic = DEONTICS.find((each) => each === word.toUpperCase());
    if (asRisk && !risk) risk = asRisk;
    else if (asDeontic && !deontic) deontic = asDeontic;
    else if (!risk && !deontic && word.length > 1) {
      warn(`[${word}] is not critical, important or style, so the rule has the weight of style`);
      risk = "style";
    } else {
      if (!deontic && word.length === 1) warn(`[${word}] is not O, P or F, so it is read as part of the rule`);
      break;
    }
    rest = rest.slice(whole.length);
  }
  if (!risk) warn("the rule has no risk tag, so it has the weight of style");
  return { risk: risk ?? "style", deontic: deontic ?? null, rest };
}

function parseInvariant(text: string, warn: (message: string) => void): Invariant | undefined {
  if (text.length > MAX_INVARIANT_LENGTH) {
    warn(`the rule is longer than ${MAX_INVARIANT_LENGTH} characters, and is left out`);
    return undefined;
  }
  const id = ID.exec(text);
  const { risk, deontic, rest } = takeTags(text.slice(id?.[0].length ?? 0), warn);
  const [rule = "", ...parts] = rest.split(FIELD).map((part) => part.trim());
  const field = (name: string) => {
    const values = parts.filter((_, index) => index % 2 === 1 && parts[index - 1]?.toLowerCase() === name);
    return values.join(" ") || null;
  };
  if (rule !== "") return { id: id?.[1] ?? null, risk, deontic, rule, why: field("why"), counter: field("counter") };
  warn("the rule has no text, and is left out");
  return undefined;
}

/** Reads `[#ID ][critical|important|style] [O|P|F] rule | Why: … | Counter: …`. It never throws. */
export function parseInvariants(text: string): ParsedInvariants {
  const problems: [line: number, message: string][] = [];
  const lineOfId = new Map<string, number>();
  const invariants = splitDrafts(text, (...problem) => problems.push(problem)).flatMap(({ first, lines }) => {
    const warn = (message: string) => void problems.push([first.number, message]);
    const invariant = parseInvariant(lines.join(" "), warn);
    if (!invariant?.id) return invariant ?? [];
    if (lineOfId.has(invariant.id)) warn(`#${invariant.id} is also the id of line ${lineOfId.get(invariant.id)}`);
    else lineOfId.set(invariant.id, first.number);
    return invariant;
  });
  const warnings = problems.sort(([a], [b]) => a - b).map(([line, message]) => `line ${line}: ${message}`);
  return { invariants, warnings };
}
