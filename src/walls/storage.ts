import * as z from "zod";

export const storageSchema = z.strictObject({});
