import { objectsIn } from "./objects-in.ts";

/** The keys by which a request is priced or refused. Add any that a format comes to read. */
const JUDGED_KEYS = `
  api_base background base_url content content_policy_fallbacks context_window_fallbacks conversation data_sources
  enable_search environment extra_body fallbacks file file_data file_id id inference_geo input instructions
  max_completion_tokens max_output_tokens max_tokens mcp_servers messages modalities model model_list models n output
  plugins preset previous_response_id prompt prompt_cache_breakpoint prompt_cache_options role search_parameters
  service_tier source speed stream stream_options include_usage system tools ttl type url user_config
  web_search_options \\w+_url`;
// With both flags, the Kelvin sign and the long s match k and s, as they do in Go.
const JUDGED_IN_ANY_CASE = new RegExp(`^(${JUDGED_KEYS.trim().split(/\s+/).join("|")})$`, "iu");
const LOWER_CASE = /^[a-z0-9_]*$/;

/** The keys that lead to objects whose keys the API defines. A tool's schema and its arguments are not among them. */
const NESTING_KEYS = [
  "content",
  "environment",
  "fallbacks",
  "file",
  "image_url",
  "output",
  "prompt_cache_breakpoint",
  "prompt_cache_options",
  "source",
  "stream_options",
  "tools",
];

/** Servers written in Go, such as Ollama, read `Model` as `model`, so they would obey a key that the gate ignored. */
export function findMiscasedKey(request: Record<string, unknown>): string | undefined {
  return objectsIn([request, request.messages, request.system, request.input, request.instructions], NESTING_KEYS)
    .flatMap((part) => Object.keys(part))
    .find((key) => !LOWER_CASE.test(key) && JUDGED_IN_ANY_CASE.test(key));
}
