import * as z from "zod";

export const storageRequestSchema = z.never();
export type StorageRequest = z.output<typeof storageRequestSchema>;

export const storageStatusSchema = z.object({});
export type StorageStatus = z.output<typeof storageStatusSchema>;
