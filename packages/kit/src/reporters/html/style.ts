export const STYLE = `
:root { color-scheme: light dark; --ink: #1c2128; --faint: #57606a; --page: #fff; --panel: #f6f8fa; --rule: #d0d7de;
  --fail: #c0182b; --inconclusive: #7a3ec8; --warn: #8a5c00; --pass: #19743a; --skipped: #57606a; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --faint: #9aa5b1; --page: #0e1116; --panel: #171c23;
  --rule: #343c46; --fail: #ff8b85; --inconclusive: #cfa8ff; --warn: #e3b341; --pass: #5fd47a; --skipped: #9aa5b1; } }
* { box-sizing: border-box; }
body { max-width: 72rem; margin: 0 auto; padding: 1.5rem; font: 15px/1.5 system-ui, sans-serif; color: var(--ink);
  background: var(--page); overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.5rem; } h2 { margin: 2rem 0 .75rem; font-size: 1.2rem; } h3 { margin: 1rem 0 0; font-size: 1.05rem; }
p, ol, ul { margin: .4rem 0; } a { color: inherit; } nav a { margin-right: 1rem; }
code, pre { font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: .4rem 0; padding: .6rem; white-space: pre-wrap; background: var(--panel); border-radius: 6px; }
:focus-visible { outline: 2px solid var(--inconclusive); outline-offset: 2px; }
.faint, figcaption { color: var(--faint); }
.fail { --tone: var(--fail); } .inconclusive { --tone: var(--inconclusive); } .warn { --tone: var(--warn); }
.pass { --tone: var(--pass); } .skipped { --tone: var(--skipped); }
.badge { padding: .1em .5em; font-size: .8em; font-weight: 700; text-transform: uppercase; white-space: nowrap;
  vertical-align: .1em; color: var(--page); background: var(--tone); border-radius: 4px; }
.coverage { display: flex; flex-wrap: wrap; gap: .6rem; margin: .8rem 0; padding: 0; list-style: none; }
.coverage li { padding: .4rem .9rem; background: var(--panel); border: 1px solid var(--rule); border-radius: 6px; }
.coverage b { display: block; font-size: 1.25rem; color: var(--tone, var(--ink)); }
blockquote { margin: .6rem 0; padding: .6rem; font: 13px/1.45 ui-monospace, Menlo, Consolas, monospace;
  background: var(--panel); border-radius: 6px; }
article { margin: 1rem 0; padding: 0 1rem .9rem; border: 1px solid var(--rule); border-left: 4px solid var(--tone);
  border-radius: 6px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); gap: 0 1rem; }
figure { display: flex; flex-direction: column; min-width: 0; margin: .4rem 0; } figure pre { flex: 1; }
figcaption b { color: var(--ink); }
mark { color: inherit; background: color-mix(in srgb, var(--tone) 20%, transparent); }
summary { cursor: pointer; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .3rem .6rem; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule); }
thead th, td:first-child, #grid td, small { white-space: nowrap; } tbody th { min-width: 9rem; font-weight: 400; }
.checks tbody th { width: 19rem; }
.controls { display: flex; flex-wrap: wrap; gap: .5rem 1rem; align-items: center; margin-bottom: .5rem; }
input, select, button { padding: .2rem .5rem; font: inherit; } [aria-disabled=true] { opacity: .5; }
@media (max-width: 40rem) { body { padding: .9rem; } h1 { font-size: 1.15rem; } th, td { padding: .3rem; }
  #grid .badge { display: block; width: fit-content; }
  .checks thead { display: none; } .checks tr { display: block; padding: .4rem 0; border-bottom: 1px solid var(--rule); }
  .checks tbody th, .checks td { display: inline; border: 0; } .checks td:last-child { display: block; } }
`;
