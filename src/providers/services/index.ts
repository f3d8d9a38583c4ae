import { anthropic } from "./anthropic.ts";
import { bedrock } from "./bedrock.ts";
import { custom } from "./custom.ts";
import { foundry } from "./foundry.ts";
import { openai } from "./openai.ts";
import type { Service } from "./service.ts";

const BUILT_IN = new Map(Object.entries({ anthropic, openai, bedrock, foundry }));

export const findService = (provider: string): Service => BUILT_IN.get(provider) ?? custom;
