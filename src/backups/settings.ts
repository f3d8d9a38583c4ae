import * as z from "zod";
import { between } from "../sessions/settings.ts";

const whole = (least: number, most: number) => between(least, most).int();

export const backupsSchema = z.strictObject({
  mirror_every_minutes: whole(1, 1440)
    .default(60)
    .describe("How often the git history is copied out of the box. It is also copied after each session."),
  snapshot_every_hours: whole(1, 168).default(6).describe("How often the whole box is saved."),
  keep_days: whole(1, 3650)
    .default(14)
    .describe("Older snapshots are dropped, but never the newest, nor the newest with a working system."),
  max_pause_seconds: whole(1, 3600)
    .default(120)
    .describe("The longest that a snapshot may pause the box. One that needs longer fails."),
});

export type Backups = z.output<typeof backupsSchema>;
