import * as z from "zod";

const between = (least: number, most: number) =>
  z.int().min(least, `must be at least ${least}`).max(most, `must be at most ${most}`);

export const backupsSchema = z.strictObject({
  mirror_every_minutes: between(1, 1440)
    .default(60)
    .describe("How often the git history is copied out of the box. It is also copied after each session."),
  snapshot_every_hours: between(1, 168).default(6).describe("How often the whole box is saved."),
  keep_days: between(1, 3650)
    .default(14)
    .describe("Older snapshots are dropped, but never the newest, nor the newest with a working system."),
  max_pause_seconds: between(1, 3600)
    .default(120)
    .describe("The longest that a snapshot may pause the box. One that needs longer fails."),
});

export type Backups = z.output<typeof backupsSchema>;
