import * as z from "zod";

const share = z.number().gt(0).lt(1);

export const thresholdsSchema = z.strictObject({
  /** The two-sided p must be below this. */
  significance: share,
  /** The interval of d must lie above this. */
  minEffect: z.number().min(0).max(10),
  confidence: share,
  resamples: z.int().min(1000).max(100_000),
  /** Krippendorff's α must reach this. */
  minAgreement: z.number().gt(0).max(1),
});

export type Thresholds = z.output<typeof thresholdsSchema>;

export const THRESHOLDS: Thresholds = {
  significance: 0.05,
  minEffect: 0.2,
  confidence: 0.95,
  resamples: 10_000,
  minAgreement: 0.8,
};
