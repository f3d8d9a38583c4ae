// The parts of a message in Claude Code's output.
import * as z from "zod";

export const MAX_BLOCKS = 100;

const textBlock = z.object({ type: z.literal("text"), text: z.string() });
export const blockSchema = z.discriminatedUnion("type", [
  textBlock,
  z.object({ type: z.literal("tool_use"), name: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({
    type: z.literal("tool_result"),
    content: z.union([z.string(), z.array(z.unknown())]).optional(),
    is_error: z.boolean().optional(),
  }),
]);

/** The one argument that says what a tool call is about. */
export function subjectOf(input: Record<string, unknown>): string {
  const known = ["command", "file_path", "url", "pattern", "query", "description"].map((key) => input[key]);
  return [...known, ...Object.values(input)].find((value) => typeof value === "string") ?? "";
}

export function resultText(content: string | unknown[] = ""): string {
  return typeof content === "string"
    ? content
    : content.map((part) => textBlock.safeParse(part).data?.text ?? "").join("\n");
}
