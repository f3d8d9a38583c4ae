import * as z from "zod";

export const sessionsSchema = z.strictObject({});
