import * as z from "zod";

function canCarryToken(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || url.username || url.password || url.search || url.hash) return false;
  return url.protocol === "https:" || (url.protocol === "http:" && url.hostname === "127.0.0.1");
}

export const modelSchema = z.strictObject({
  url: z
    .string()
    .refine(canCarryToken, "must be an https:// address with no user name, query or fragment")
    .default("https://api.anthropic.com")
    .describe("Where the gate sends the agent's requests, and so the model's credential."),
});
