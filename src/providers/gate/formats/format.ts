import type { CostInputs, Reading } from "../cost.ts";

/** What a format finds in a request. */
export type Findings = {
  inputs: Omit<CostInputs, "bodyBytes">;
  /** Fields that the gate sets before it sends the request on. */
  overrides?: object;
  /** The first thing in it whose cost the gate could not count. */
  unmetered?: string;
  /** The first thing in it that would have the provider's servers contact another host, or read what they store. */
  outsideReach(): string | undefined;
};

/** All that differs between wire formats. */
export type Format = {
  /** Where a request for inference goes, after /v1. */
  path: string;
  /** The box's headers that are sent on. */
  requestHeaders: RegExp;
  /** Undefined if it is no request in this format. */
  readRequest(json: Record<string, unknown>): Findings | undefined;
  /** What is known after one more event of a stream. */
  afterEvent(reading: Reading, event: unknown): Reading;
  /** Reads a reply that is not a stream. Undefined if it is none. */
  readReply(json: unknown): Partial<Reading> | undefined;
  /** The body of an error, in the form that this format's clients show. */
  error(type: string, code: string, message: string): object;
};
