/** What the agent holds in place of a credential. The gate swaps it for the real one. */
export const PLACEHOLDER = "walledbox-placeholder-not-a-credential";
