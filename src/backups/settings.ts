import * as z from "zod";
import { between } from "../sessions/settings.ts";

const whole = (least: number, most: number) => between(least, most).int();

export const backupsSchema = z.strictObject({
  mirror_every_minutes: whole(1, 1440)
    .default(60)
    .describe("How often the git history is backed up outside the box. It is also backed up after each session."),
  snapshot_every_hours: whole(1, 168).default(6).describe("How often a snapshot of the whole box is taken."),
  keep_days: whole(1, 3650)
    .default(14)
    .describe("Snapshots older than this are deleted, except the newest one and the newest one with a working system."),
  max_pause_seconds: whole(1, 3600)
    .default(120)
    .describe("The longest that a snapshot may pause the box. A snapshot that needs longer fails."),
});

export type Backups = z.output<typeof backupsSchema>;
