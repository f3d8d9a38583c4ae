import * as z from "zod";

export const modelKindSchema = z.enum(["api-key", "subscription"]);
export type ModelKind = z.output<typeof modelKindSchema>;

/** What the gate says of its credentials. It never holds a token. */
export const loginStatusSchema = z.object({
  /** The box is trusted, and holds its own logins. */
  isNative: z.boolean().optional(),
  /** `rejected`: the last answer that the gate saw to this credential was 401, or said that it is revoked or lacks a workspace. */
  model: z.object({ kind: modelKindSchema, rejected: z.boolean().optional() }).nullable(),
  /** Left out when the box's repository is not on GitHub. */
  github: z
    .object({
      repository: z.string(),
      delivery: z.string(),
      token: z.object({ expiresAt: z.string().nullable(), rejected: z.boolean() }).nullable(),
    })
    .optional(),
  /** `day` is a UTC date. The gate refuses inference while `usd` is at or above `capUsd`. */
  spend: z.object({ day: z.string(), usd: z.number(), capUsd: z.number().nullable() }).optional(),
  /** How the model answered requests for inference since the gate started. The gate's own refusals are not here. */
  answers: z
    .object({
      lastSuccessAt: z.string().optional(),
      lastFailure: z
        .object({
          time: z.string(),
          /** 0 if no reply came, or it did not come whole. */
          status: z.number(),
          /** When a subscription's limit ends. */
          resetsAt: z.string().optional(),
          retryAt: z.string().optional(),
          noCredit: z.boolean().optional(),
        })
        .optional(),
    })
    .optional(),
  /** Stored records that the gate could not read, and so refuses to work without. */
  problems: z.array(z.string()).optional(),
});

export type LoginStatus = z.output<typeof loginStatusSchema>;
