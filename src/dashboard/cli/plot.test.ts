import { expect, test } from "vitest";
import { formatSize } from "../../lib/size.ts";
import { hourlyPlot } from "./plot.ts";

const NOW = "2027-03-01T12:30:00Z";
const drawn = (plot) => JSON.stringify(hourlyPlot({ title: "T", format: formatSize, ...plot }, Date.parse(NOW)));

test.each([
  [{ isLevel: true, points: [] }, "not measured yet"],
  [{ isLevel: true, points: [[NOW, 7]] }, "7 B now"],
  [{ isUnknown: true, points: [] }, "unknown"],
])("what is not known is not shown as zero: %j", (plot, caption) => {
  expect(drawn(plot)).toContain(caption);
  expect(drawn(plot)).not.toContain("0 B");
});
