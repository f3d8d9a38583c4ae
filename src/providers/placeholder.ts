/** What the agent holds in place of a credential. The gate swaps it for the real one. */
export const PLACEHOLDER = "walledbox-placeholder-not-a-credential";

const OF_SESSION = new RegExp(`${PLACEHOLDER}\\.([\\w-]{1,40})\\.${PLACEHOLDER}$`);

/** A session's placeholder has its id in the middle. It is the box's word, so no wall may depend on it. */
export function sessionOfPlaceholder(credential: string): string | null {
  return OF_SESSION.exec(credential)?.[1] ?? null;
}
