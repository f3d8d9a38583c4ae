// `walledbox/harness`: the parser and the sampler, for any agent runtime. It needs nothing from Node.
export { type Deontic, type Invariant, type ParsedInvariants, parseInvariants, type Risk } from "./invariants.ts";
export { drawInvariant, WEIGHTS } from "./sampler.ts";
export { describeInvariant, selfCheckPrompt } from "./wording.ts";
