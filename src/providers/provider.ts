// What an agent needs to know of a provider. Its address and its key stay in the gate.
import * as z from "zod";
import { MODEL_HOST } from "../box/paths.ts";

/** Anthropic's Messages API, and OpenAI's Responses and Chat Completions APIs. */
export const wireFormatSchema = z.enum(["messages", "responses", "chat"]);
export type WireFormat = z.output<typeof wireFormatSchema>;

export const FORMAT_TITLES = { messages: "Messages", responses: "Responses", chat: "Chat Completions" };

/** The provider that every box may use. */
export const DEFAULT_PROVIDER = "anthropic";

/** "anthropic", "openai", "bedrock", "foundry", or a name that the owner chose for any other address. */
export const providerNameSchema = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, 'must be a provider\'s name, such as "openai"');

export const loginCommand = (provider: string) =>
  provider === DEFAULT_PROVIDER ? "walledbox login model" : `walledbox login model --provider ${provider}`;

/** Where a box reaches the provider. `/v1/messages`, `/v1/responses` or `/v1/chat/completions` follows. */
export function providerBaseUrl(provider: string): string {
  return provider === DEFAULT_PROVIDER ? `http://${MODEL_HOST}` : `http://${MODEL_HOST}/providers/${provider}`;
}
