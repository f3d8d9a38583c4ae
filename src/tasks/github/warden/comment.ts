import { hasTaskMark } from "../../../forges/github/write.ts";
import { COMMENT } from "../protocol.ts";
import type { Github } from "./github.ts";

type Comment = { number: number; task: string; key: string; body: string };

/** Posts a comment unless one with its key is there, as after a crash. Gives GitHub's time from just before it. */
export async function commentOnce(github: Github, { number, task, key, body }: Comment): Promise<string | undefined> {
  const found = await github.readThread(number);
  if (!found) return undefined;
  const ending = `<!-- ${task} ${key} -->`;
  const earlier = found.thread.comments.nodes.find(
    (each) => each.author?.login === found.viewer && hasTaskMark(each.body) && each.body.trimEnd().endsWith(ending),
  );
  if (!earlier) await github.write(COMMENT, { number, task, body: `${body}\n\n${ending}` });
  return earlier?.createdAt ?? found.time;
}
