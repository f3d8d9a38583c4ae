import { askBox } from "../../box/control/ask-box.ts";
import { PATHS } from "../../box/paths.ts";
import type { Container } from "../../engine/container.ts";

const LINK_WITHIN_MS = 20_000;

/** Puts the wrapper that adds the trailer ahead of the box's git. A box that is too broken for this still comes up. */
export async function linkGitWrapper(box: Container): Promise<boolean> {
  const answer = await askBox(box, { command: ["ln", "-sfT", PATHS.gitWrapper, PATHS.gitWrapperLink] }, LINK_WITHIN_MS);
  return answer?.exitCode === 0;
}
