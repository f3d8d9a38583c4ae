import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      { test: { name: "unit", include: ["src/**/*.test.ts", "lab/soak/*.test.ts"], testTimeout: 30_000 } },
      {
        test: {
          name: "lab",
          include: ["lab/tests/**/*.test.ts"],
          // The lab's hosts count visitors and its engine holds one login, so files take turns.
          fileParallelism: false,
          // Only to end a hang. On a busy machine, a box's first snapshot alone takes minutes.
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
