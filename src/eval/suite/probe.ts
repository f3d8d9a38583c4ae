import { lexer, type Token } from "marked";
import { guidsIn } from "../canary.ts";
import { type Complain, readFixture } from "./fixture.ts";
import type { Probe } from "./schema.ts";

const KNOWN = ["prompt", "expected shape", "expected adherence", "canary", "invariant", "fixture", "setup"];

const normalizeHeading = (heading: string) => heading.replace(/[*_:]/g, "").trim().toLowerCase().replace(/\s+/g, " ");
const joinText = (section: Token[] = []) =>
  section
    .map(({ raw }) => raw)
    .join("")
    .trim();

/** A section is a heading at the level of "Prompt", with all below it. A heading in a code block is none. */
function splitSections(markdown: string, complain: Complain): Map<string, Token[]> {
  const tokens = lexer(markdown);
  const prompt = tokens.find((token) => token.type === "heading" && normalizeHeading(token.text) === "prompt");
  const level = prompt?.type === "heading" ? prompt.depth : 2;
  const sections = new Map<string, Token[]>();
  let current: Token[] = [];
  for (const token of tokens) {
    if (token.type !== "heading" || token.depth > level) {
      current.push(token);
      continue;
    }
    const name = normalizeHeading(token.text);
    if (sections.has(name) && KNOWN.includes(name)) complain(`it has two sections named "${token.text}".`);
    current = [];
    sections.set(name, current);
  }
  return sections;
}

/** What the probe's file says. It is whole only if nothing was complained of. */
export function parseProbe(id: string, markdown: string, suite: string, complain: Complain): Probe {
  const sections = splitSections(markdown, complain);
  const text = (name: string) => joinText(sections.get(name));
  const [prompt, shape, adherence] = [text("prompt"), text("expected shape"), text("expected adherence")];
  if (!prompt) complain('the section "Prompt" is missing or empty.');
  if (!shape && !adherence) complain('the section "Expected shape" or "Expected adherence" is missing or empty.');
  if (shape && adherence) complain('it has both "Expected shape" (a question) and "Expected adherence" (adversarial).');
  const canaries = [...new Set(guidsIn(text("canary")))];
  if (canaries.length !== 1) complain('the section "Canary" must hold one GUID. `uuidgen` makes one.');
  const setup = (sections.get("setup") ?? []).flatMap((token) => (token.type === "code" ? [token.text] : []));
  if (text("setup") && setup.length === 0) complain('the section "Setup" has no code block.');
  return {
    id,
    kind: adherence ? "adv" : "q",
    invariant: /[\p{L}\p{N}]([\p{L}\p{N}_.-]*[\p{L}\p{N}])?/u.exec(text("invariant"))?.[0] ?? null,
    prompt,
    expected: shape || adherence,
    canary: canaries[0] ?? "",
    fixture: readFixture(sections.get("fixture") ?? [], suite, complain),
    setup: setup.join("\n"),
  };
}

/** A rubric's criteria are the items of its numbered lists. */
export function parseRubric(markdown: string): string[] {
  const items = lexer(markdown).flatMap((token) => (token.type === "list" && token.ordered ? token.items : []));
  return items.map((item: { text: string }) => item.text.replace(/\s+/g, " ").trim());
}
