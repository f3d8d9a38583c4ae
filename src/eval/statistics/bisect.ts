/** The point between `low` and `high` from which `isPast` holds. It must be false below that point and true above. */
export function bisect(low: number, high: number, isPast: (point: number) => boolean): number {
  let [below, above] = [low, high];
  for (let step = 0; step < 64; step++) {
    const middle = (below + above) / 2;
    if (isPast(middle)) above = middle;
    else below = middle;
  }
  return above;
}
