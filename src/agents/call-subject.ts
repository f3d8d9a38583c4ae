const USUAL_KEYS = ["command", "file_path", "filePath", "url", "pattern", "query", "description"];

/** The one argument that says what a tool call is about. */
export function findSubject(input: Record<string, unknown>): string {
  const values = [...USUAL_KEYS.map((key) => input[key]), ...Object.values(input)];
  return values.find((value) => typeof value === "string") ?? "";
}
