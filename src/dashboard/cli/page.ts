// The page's fixed parts. The secret is in the address's fragment, so no cookie carries it to another local port.

export const STYLE = `
:root { color-scheme: light dark; --page: #f4f4f1; --card: #fff; --ink: #1d2125; --dim: #626a73; --line: #dcdfe3; --bar: #2f6fb3; --good: #17753c; --warn: #9a5b00; --stop: #b3261e; }
@media (prefers-color-scheme: dark) { :root { --page: #14171a; --card: #1d2125; --ink: #e6e8ea; --dim: #9aa3ad; --line: #343b42; --bar: #6aa6e6; --good: #63c78a; --warn: #e6ae52; } }
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 1rem; max-width: 76rem; background: var(--page); color: var(--ink); font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
header { display: flex; align-items: center; gap: 1rem; } h1 { margin: 0 auto 0 0; font-size: 1.25rem; white-space: nowrap; }
button { padding: .5rem 1rem; border: 0; border-radius: 6px; background: var(--stop); color: #fff; font: inherit; font-weight: 600; cursor: pointer; white-space: nowrap; }
section { margin-top: 1rem; padding: 1rem 1.25rem; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
h2 { margin: 0; } h3 { margin: 0 0 .3rem; font-size: 1em; } p { margin: .25rem 0; } .facts, .none, small { color: var(--dim); }
.state { font-size: .85rem; color: var(--dim); } .running { color: var(--good); } .degraded, .notice, #notice { color: var(--warn); }
.row { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(18rem, 100%), 1fr)); gap: 0 1.5rem; }
.panel, figure { margin: 1rem 0 0; min-width: 0; } .needs-you { padding-left: .75rem; border-left: 3px solid var(--warn); } .needs-you td:first-child { width: 7rem; white-space: nowrap; }
table { width: 100%; border-collapse: collapse; } td { padding: .2rem .75rem .2rem 0; border-top: 1px solid var(--line); vertical-align: top; min-width: 3.5rem; } td:first-child { min-width: 6.5rem; }
svg { display: block; width: 100%; margin-top: .3rem; fill: var(--bar); border-bottom: 1px solid var(--line); } small { display: flex; justify-content: space-between; }
.session { display: flex; flex-direction: column-reverse; max-height: 17rem; overflow: auto; border-radius: 6px; background: var(--page); }
pre { margin: 0; padding: .5rem .75rem; font-size: 12px; white-space: pre-wrap; }`;

export const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>walledbox</title>
<link rel="icon" href="data:,"><link rel="stylesheet" href="/style.css">
<header><h1>walledbox</h1><span id="notice" role="status"></span><button id="kill">Kill every box</button></header>
<main id="boxes">Loading...</main><script src="/script.js"></script></html>`;
