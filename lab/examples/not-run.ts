import type { Example } from "./pages.ts";

/** The examples that no test runs: for each page, how the example starts, and why. "" stands for all of a page's. */
export const NOT_RUN: Record<string, Record<string, string>> = {
  "README.md": { "scripts/test": "It runs the tests. CI runs it in a fresh clone." },
  "docs/adding-an-agent.md": { "": "NAME is the agent that the reader is adding." },
  "docs/architecture.md": { "": "A diagram, and two lines of the source." },
  "docs/engines.md": {
    "sudo systemctl": "The lab's Podman has no systemd.",
    "[Service]": "The lab has no rootless engine.",
  },
  "docs/lab.md": { "": "They start the lab and the tests, which a test cannot do from inside them." },
  "docs/performance.md": { "scripts/bench": "The benchmarks need the machine to themselves." },
};

export const isExcused = (page: string, { text }: Example) =>
  Object.keys(NOT_RUN[page] ?? {}).some((start) => text.startsWith(start));
