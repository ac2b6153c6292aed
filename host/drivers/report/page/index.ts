import { createHash } from "node:crypto";
import { VERSION } from "../../../base/package.ts";
import type { SessionTimeline } from "../timeline.ts";
import script from "./behaviour.browser.js" with { type: "text" };
import { chart } from "./chart.ts";
import { Html, html } from "./html.ts";
import { timelineView } from "./items.ts";
import { overview, titleOf } from "./overview.ts";
import style from "./style.css" with { type: "text" };
import { costliestResults, toolTotals } from "./tables.ts";
import theme from "./theme.css" with { type: "text" };
import { timeChart } from "./time-chart.ts";

/** A browser reads the page's line ends as `\n` before it checks a hash. */
function inline(source: string): { body: Html; hash: string } {
  const text = source.replaceAll("\r\n", "\n");
  return { body: new Html(text), hash: `'sha256-${createHash("sha256").update(text).digest("base64")}'` };
}

/** What a content policy must list for a report to work under it. */
export function inlineHashes(): { script: string; style: string } {
  return { script: inline(script).hash, style: inline(theme + style).hash };
}

/** One file that needs nothing else. Its policy lets only its own style and script run, and nothing load. */
export function renderPage(timeline: SessionTimeline): string {
  const css = inline(theme + style);
  const js = inline(script);
  const policy = `default-src 'none'; style-src ${css.hash}; script-src ${js.hash}; base-uri 'none'; form-action 'none'`;
  return html`<!doctype html>
  <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <meta name="generator" content="maitre ${VERSION}">
      <title>${titleOf(timeline)} · maitre</title>
      <style>${css.body}</style>
    </head>
    <body><main>
      ${overview(timeline)}
      ${timeline.activePeriods.length > 0 && timeChart(timeline)}
      ${timeline.turns.length > 0 && chart(timeline)}
      <div class="tables">${costliestResults(timeline)}${toolTotals(timeline)}</div>
      <section id="turns">
        <header class="toolbar">
          <h2>Turns</h2>
          <span class="legend" id="shown" role="status"></span>
          <span class="controls">
            <input type="search" id="filter" autocomplete="off" placeholder="Filter ( / )" aria-label="Show only turns that hold this text">
            <label><input type="checkbox" id="problems" autocomplete="off"> Problems</label>
            <button data-open="true">Expand</button>
            <button data-open="false">Collapse</button>
          </span>
        </header>
        ${timelineView(timeline)}
      </section>
      <footer><kbd>j</kbd> <kbd>k</kbd> next and previous · <kbd>Enter</kbd> open · <kbd>/</kbd> filter · written by maitre ${VERSION}</footer>
    </main><script type="module">${js.body}</script></body>
  </html>`.source;
}
