import * as z from "zod";

export const backupsSchema = z.strictObject({});
