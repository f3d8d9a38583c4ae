import { orElse } from "../../../lib/or-else.ts";
import { createStore } from "./store.ts";

const here = () => location.pathname + location.search;
export const address = createStore(here());

export const boxAddress = (box: string, ...rest: string[]) =>
  `/${["boxes", box, ...rest].map(encodeURIComponent).join("/")}`;

/** The parts of the path, or undefined if it is malformed. */
export function pathParts(): string[] | undefined {
  return orElse(() => location.pathname.split("/").filter(Boolean).map(decodeURIComponent), undefined);
}

export const parameter = (name: string) => new URLSearchParams(location.search).get(name) ?? undefined;

export function numberParameter(name: string): number | undefined {
  const text = parameter(name) ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : undefined;
}

/** Records a place within the view, without a new step in the history. */
export function setParameter(name: string, value: string | undefined): void {
  const url = new URL(location.href);
  if (value === undefined) url.searchParams.delete(name);
  else url.searchParams.set(name, value);
  history.replaceState(history.state, "", url);
}

const rememberScroll = () => history.replaceState({ scrollY }, "");
let restoring = new AbortController();

/** For a view that finds its own place. */
export const stopRestoringScroll = () => restoring.abort();

/** A view is short until its data has come, so this tries each time it grows, unless the owner moves first. */
function restoreScroll(): void {
  stopRestoringScroll();
  restoring = new AbortController();
  const { signal } = restoring;
  const top = Number(history.state?.scrollY ?? 0);
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (scrollY >= top - 1) stopRestoringScroll();
  });
  signal.addEventListener("abort", () => observer.disconnect());
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, stopRestoringScroll, { signal });
  observer.observe(document.body);
}

function followLink(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  const wantsNewTab = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (link?.origin !== location.origin || wantsNewTab) return;
  event.preventDefault();
  stopRestoringScroll();
  if (link.href !== location.href) {
    rememberScroll();
    history.pushState(null, "", link.href);
  }
  address.set(here());
  scrollTo(0, 0);
  if (!link.closest("nav")) document.querySelector("main")?.focus({ preventScroll: true });
}

export function startRouter(): void {
  history.scrollRestoration = "manual";
  let timer: ReturnType<typeof setTimeout> | undefined;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(() => restoring.signal.aborted && rememberScroll(), 150);
  });
  addEventListener("click", followLink);
  addEventListener("popstate", () => {
    address.set(here());
    restoreScroll();
  });
  restoreScroll();
}
