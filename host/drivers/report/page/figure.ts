import { type Content, type Html, html } from "./html.ts";

export interface Row {
  label: Content;
  drawing: Html;
}

/** The script labels the part of the axis that is in view: in milliseconds or in turns, from 0 to `extent`. */
export interface Axis {
  unit: "ms" | "turn";
  extent: number;
  /** The last value that gets a label, where the axis is longer than its data. */
  last?: number;
  /** What each label is greater by, where the axis does not begin with the first turn. */
  before?: number;
}

/** Drawings that share a horizontal axis, and are zoomed together. `legend` names each kind of bar. */
export function figure(
  title: string,
  legend: Record<string, string>,
  rows: Row[],
  { unit, extent, last = extent, before = 0 }: Axis,
): Html {
  const keys = Object.entries(legend).map(([kind, name]) => html`<span class="key ${kind}">${name}</span>`);
  return html`<section class="figure-set" data-unit="${unit}" data-extent="${extent}" data-last="${last}" data-before="${before}">
    <header>
      <h2>${title}</h2>
      <span class="legend">${keys}</span>
      <span class="controls">
        <button data-zoom="0.5" aria-label="Zoom out: ${title}">−</button>
        <button data-zoom="2" aria-label="Zoom in: ${title}">+</button>
      </span>
    </header>
    <div class="card">
      <div class="plot" tabindex="0" role="img" aria-label="${title}. The list of turns has the same figures.">
        <div class="rows">${rows.map(({ label, drawing }) => html`<div class="row"><div class="label">${label}</div>${drawing}</div>`)}</div>
      </div>
      <div class="axis"></div>
      <p class="readout">Point at a bar for its figures, and click it to open it.</p>
    </div>
  </section>`;
}

/** A part of a drawing that leads to what it stands for. The keyboard reaches that through the list instead. */
export function mark(anchor: string, tip: string, shapes: Content): Html {
  return html`<a href="#${anchor}" tabindex="-1" data-tip="${tip}">${shapes}</a>`;
}

/** A compaction may take no time and is no turn, so it has a dot, which is the same size at any zoom. */
export function compactionDot(x: string, y: number): Html {
  return html`<circle class="compaction" cx="${x}" cy="${y}" r="6"/>`;
}

export function percent(part: number, whole: number): string {
  return `${+((100 * part) / (whole || 1)).toFixed(5)}%`;
}
