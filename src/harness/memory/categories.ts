export type Kind = "semantic" | "procedural" | "episodic";
export type Categories = Record<string, Kind>;
export type Memory = { memoryFolder: string; categories: Categories };

export const INDEX_FILE = "MEMORY.md";

export const PURPOSES: Record<Kind, string> = {
  semantic: "stable facts",
  procedural: "how to work",
  episodic: "dated and append-only",
};

export const categoryFile = (name: string) => `${name}.md`;
export const archiveFile = (name: string) => `${name}.archive.md`;
