type Bucket = { tokens: number; atMs: number };

export type BudgetSizes = {
  /** Events that one key may log at once, and all keys together. */
  burstPerKey: number;
  burst: number;
  /** The part of `burst` that is kept for the first event of each key. */
  reserve: number;
  perSecond: number;
};

const MAX_KEYS = 4096;

function refill(bucket: Bucket, size: number, perSecond: number, nowMs: number): void {
  bucket.tokens = Math.min(size, bucket.tokens + (Math.max(nowMs - bucket.atMs, 0) / 1000) * perSecond);
  bucket.atMs = nowMs;
}

/** Decides which events get a line of their own. A flood on one key leaves room for the others. */
export function createBudget(sizes: BudgetSizes): (key: string, nowMs: number) => boolean {
  const all: Bucket = { tokens: sizes.burst, atMs: 0 };
  const byKey = new Map<string, Bucket>();
  return (key, nowMs) => {
    refill(all, sizes.burst, sizes.perSecond, nowMs);
    const known = byKey.get(key);
    if (known) refill(known, sizes.burstPerKey, sizes.perSecond / 2, nowMs);
    const own = known ?? { tokens: sizes.burstPerKey, atMs: nowMs };
    if (own.tokens < 1 || all.tokens < 1 + (known ? sizes.reserve : 0)) return false;
    if (!known) {
      if (byKey.size >= MAX_KEYS) byKey.clear();
      byKey.set(key, own);
    }
    own.tokens -= 1;
    all.tokens -= 1;
    return true;
  };
}
