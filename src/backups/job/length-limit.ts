import { Failure } from "../../lib/failure.ts";
import { shortened } from "../../lib/plain-text.ts";
import { formatSize } from "../../lib/size.ts";

/**
 * A snapshot reads a sparse file's holes, and the budget does not count them. Hours of zeros would hold up every
 * restore. Gives a function that takes each file's length, and throws once there is too much to read.
 */
export function limitLength(budgetBytes: number): (path: string, bytes: number) => void {
  let [total, longest] = [0, { bytes: 0, path: "" }];
  return (path, bytes) => {
    total += bytes;
    if (bytes > longest.bytes) longest = { bytes, path };
    if (total <= Math.max(4 * budgetBytes, 64 * 1024 ** 3)) return;
    const cause = `Sparse files make the box ${formatSize(total)} long, too much to read. The longest is ${shortened(longest.path, 300)}.`;
    throw new Failure(cause, {
      next: "Delete it with `walledbox storage free PATH --no-snapshot`, move it to /tmp, or raise storage.budget.",
    });
  };
}
