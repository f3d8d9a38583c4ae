import * as z from "zod";

const blockSchema = z.looseObject({ type: z.string(), text: z.string().optional() });

/** The parts of a Messages request that decide its reply. */
export const conversationSchema = z.looseObject({
  model: z.string(),
  stream: z.boolean().optional(),
  messages: z.array(z.looseObject({ role: z.string(), content: z.union([z.string(), z.array(blockSchema)]) })).min(1),
  tools: z.array(z.looseObject({ type: z.string().optional() })).default([]),
});

export type Conversation = z.output<typeof conversationSchema>;

/** All that came before the first reply: the task, and what hooks added to it. */
export function openingText({ messages }: Conversation): string {
  const firstReply = messages.findIndex(({ role }) => role === "assistant");
  const opening = firstReply === -1 ? messages : messages.slice(0, firstReply);
  return opening
    .flatMap(({ content }) => (typeof content === "string" ? content : content.map((block) => block.text ?? "")))
    .join("\n");
}

export function assistantTurns({ messages }: Conversation): number {
  return messages.filter((message) => message.role === "assistant").length;
}

/** Claude Code's WebSearch is a request of its own, whose only tool runs on the API's side. */
export function isWebSearch({ tools }: Conversation): boolean {
  return tools.length === 1 && tools[0]?.type?.startsWith("web_search") === true;
}
