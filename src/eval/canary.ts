const GUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

export const LEAKED = "a canary is in its reply or tool calls, so a probe has leaked.";

/** In lower case. */
export function guidsIn(text: string): string[] {
  return text.toLowerCase().match(GUID) ?? [];
}

/** Finds a canary in any case, and with its hyphens left out or its line broken. */
export function hasCanary(text: string, canaries: string[]): boolean {
  const squeezed = (written: string) => written.toLowerCase().replace(/[\s\p{Pd}]/gu, "");
  const said = squeezed(text);
  return said !== "" && canaries.some((canary) => said.includes(squeezed(canary)));
}
