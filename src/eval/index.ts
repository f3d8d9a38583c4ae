// The library `walledbox/eval`.
export { type BootstrapInputs, bootstrapD, cohensD } from "./statistics/effect.ts";
export { krippendorff, type Rating } from "./statistics/krippendorff.ts";
export { type McNemarResult, mcnemar } from "./statistics/mcnemar.ts";
export type { Pairs } from "./statistics/pairs.ts";
export { type WilcoxonResult, wilcoxon } from "./statistics/wilcoxon.ts";
