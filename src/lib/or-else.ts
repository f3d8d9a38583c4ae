/** The result of `attempt`, or `fallback` if it throws. */
export function orElse<T>(attempt: () => T, fallback: T): T {
  try {
    return attempt();
  } catch {
    return fallback;
  }
}
