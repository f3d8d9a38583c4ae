import { plainText } from "./plain-text.ts";

/** HTML that is safe to put in a page. */
export type Markup = { readonly markup: string };
type Part = Markup | string | number | false | undefined | Part[];

function rendered(part: Part): string {
  if (Array.isArray(part)) return part.map(rendered).join("");
  if (typeof part === "object") return part.markup;
  if (part === false || part === undefined) return "";
  return plainText(String(part)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Every value is escaped, unless it came from this same tag. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return { markup: strings.map((text, index) => text + rendered(parts[index])).join("") };
}
