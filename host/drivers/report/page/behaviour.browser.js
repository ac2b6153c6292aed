// The page can be read without this script, which adds zooming, filtering and keys.
const MAX_ZOOM = 4096;
const TICK_PX = 110;
/** The session's own text, as against the page's labels. */
const CONTENT = ".text, .said, .call > summary b, .body dt, code";
/** How many texts with a match are opened, how many are highlighted, and how many matches in each. */
const [MAX_OPENED, MAX_HIGHLIGHTED, MAX_HIGHLIGHTS] = [50, 500, 100];
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const problems = document.getElementById("problems");
const rows = all("#turns > .story > *");

document.documentElement.classList.add("scripted");

/** The round step that is next above a size. */
function roundStep(size, unit) {
  const minutes = unit === "ms" && size > 10_000 && [0.25, 0.5, 1, 2, 5, 10, 30, 60].find((n) => n * 60_000 >= size);
  if (minutes) return minutes * 60_000;
  const base = unit === "ms" && size > 3_600_000 ? 3_600_000 : 1;
  const power = base * 10 ** Math.floor(Math.log10(Math.max(1, size / base)));
  return [1, 2, 5, 10].map((n) => n * power).find((step) => step >= size);
}

function timeLabel(ms, step) {
  if (ms < 60_000 || step < 1000) return `${ms / 1000} s`;
  return `${Math.floor(ms / 60_000)} min${ms % 60_000 ? ` ${(ms % 60_000) / 1000} s` : ""}`;
}

function drawAxis(figure) {
  const { unit } = figure.dataset;
  const [axis, plot, drawing] = [".axis", ".plot", "svg"].map((selector) => figure.querySelector(selector));
  const pixels = (drawing?.clientWidth ?? 0) / Number(figure.dataset.extent);
  if (!(pixels > 0 && pixels < Infinity)) return;
  const step = roundStep((unit === "ms" ? TICK_PX : TICK_PX / 2) / pixels, unit);
  const ticks = [];
  for (let value = Math.floor(plot.scrollLeft / pixels / step) * step; ; value += step) {
    // A turn's number stands under the middle of its bar.
    const x = (unit === "turn" ? value - 0.5 : value) * pixels - plot.scrollLeft;
    if (x > axis.clientWidth - 12 || value > Number(figure.dataset.last)) break;
    if (x < 0) continue;
    const tick = document.createElement("span");
    tick.textContent = unit === "turn" ? value + Number(figure.dataset.before) : timeLabel(value, step);
    tick.style.left = `${x}px`;
    ticks.push(tick);
  }
  axis.replaceChildren(...ticks);
}

for (const figure of all(".figure-set")) {
  const [plot, axis, readout] = [".plot", ".axis", ".readout"].map((selector) => figure.querySelector(selector));
  let zoom = 1;
  /** Zooms about a point of the axis, which stays where it is. */
  const zoomBy = (factor, x = axis.clientWidth / 2) => {
    const before = zoom;
    const point = plot.scrollLeft + x;
    zoom = Math.min(MAX_ZOOM, Math.max(1, zoom * factor));
    plot.firstElementChild.style.width = `calc(var(--label) + ${zoom} * (100% - var(--label)))`;
    plot.scrollLeft = (point * zoom) / before - x;
    drawAxis(figure);
  };
  for (const button of all("[data-zoom]", figure)) button.onclick = () => zoomBy(Number(button.dataset.zoom));
  plot.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.25 : 0.8, event.clientX - axis.getBoundingClientRect().left);
  };
  plot.onpointerover = ({ target }) => {
    readout.textContent = target.closest("[data-tip]")?.dataset.tip ?? readout.textContent;
  };
  plot.onscroll = () => drawAxis(figure);
  new ResizeObserver(() => drawAxis(figure)).observe(plot);
}

/** What the filter has opened, and closes again when it changes. */
let opened = [];

function openAround(element) {
  const inner = element.closest("summary")?.parentElement ?? element;
  for (let at = inner.parentElement.closest("details"); at; at = at.parentElement.closest("details")) {
    if (!at.open) opened.push(at);
    at.open = true;
  }
}

/** The first matches in an element, whose text may be in many nodes. */
function rangesIn(element, wanted) {
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let [node, passed] = [nodes.nextNode(), 0];
  const pointAt = (offset) => {
    for (; offset > passed + node.length; node = nodes.nextNode()) passed += node.length;
    return [node, offset - passed];
  };
  const ranges = [];
  for (const { 0: match, index } of element.textContent.matchAll(new RegExp(wanted, "gi"))) {
    const range = new Range();
    range.setStart(...pointAt(index));
    range.setEnd(...pointAt(index + match.length));
    if (ranges.push(range) === MAX_HIGHLIGHTS) break;
  }
  return ranges;
}

/** Scrolls a long text, within its own box, to a match. */
function scrollWithin(box, range) {
  if (box.scrollHeight <= box.clientHeight) return;
  // A piece has only an estimated height until it is laid out, which would move the match.
  const piece = range.endContainer.parentElement;
  for (const near of piece === box ? [] : [piece, piece.previousSibling])
    near?.style.setProperty("content-visibility", "visible");
  box.scrollTop += range.getBoundingClientRect().top - box.getBoundingClientRect().top - 60;
}

function applyFilter() {
  clearTimeout(typing);
  const words = filter.value.trim();
  const wanted = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  for (const details of opened) details.open = false;
  opened = [];
  const found = [];
  for (const row of rows) {
    const faults = problems.checked
      ? [row, ...all("[data-problem]", row)].filter((one) => "problem" in one.dataset)
      : [];
    const matches = words ? all(CONTENT, row).filter((one) => wanted.test(one.textContent)) : [];
    row.hidden = (problems.checked && faults.length === 0) || (words !== "" && matches.length === 0);
    if (row.hidden) continue;
    faults.forEach(openAround);
    found.push(...matches);
  }
  const ranges = found.slice(0, MAX_HIGHLIGHTED).map((element) => rangesIn(element, wanted));
  CSS.highlights?.set("found", new Highlight(...ranges.flat()));
  const first = found.slice(0, MAX_OPENED);
  first.forEach(openAround);
  for (const [at, element] of first.entries()) scrollWithin(element, ranges[at][0]);
  // On a narrow page the box would be scrolled away while it is typed in.
  if (document.activeElement !== filter || getComputedStyle(filter.closest("header")).position === "sticky")
    first[0]?.scrollIntoView({ block: "nearest" });

  const turns = rows.filter((row) => row.matches(".turn"));
  const shown = turns.filter((turn) => !turn.hidden).length;
  document.getElementById("shown").textContent = words || problems.checked ? `${shown} of ${turns.length}` : "";
}

let typing;
filter.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(applyFilter, 150);
};
problems.onchange = applyFilter;
// Some browsers fill the controls in again after Back.
addEventListener("pageshow", () => (filter.value || problems.checked) && applyFilter());
for (const button of all("[data-open]")) {
  button.onclick = () => {
    for (const row of rows) if (row.matches(".turn") && !row.hidden) row.open = button.dataset.open === "true";
  };
}

/** Where `j` and `k` go on from. The focus does not say, as a browser may drop it after a jump. */
let jumpedTo;
addEventListener("focusin", ({ target }) => {
  if (target.closest(".story") && target.parentElement !== jumpedTo) jumpedTo = undefined;
});

/** Opens whatever hides an element, and goes to it. */
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    filter.value = "";
    problems.checked = false;
    applyFilter();
  }
  for (let at = target.closest("details"); at; at = at.parentElement.closest("details")) at.open = true;
  opened = opened.filter((details) => !details.contains(target));
  jumpedTo = target;
  target.scrollIntoView();
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
}

addEventListener("click", ({ target }) => {
  const hash = target.closest("a")?.getAttribute("href");
  if (hash === location.hash) reveal(hash);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);

addEventListener("keydown", (event) => {
  if (event.target === filter && (event.key === "Escape" || event.key === "Enter") && !event.isComposing) {
    if (event.key === "Escape") filter.value = "";
    filter.blur();
    applyFilter();
  }
  if (event.target === filter || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    filter.focus();
  }
  if (event.key !== "j" && event.key !== "k") return;
  const stops = all("#turns summary").filter(
    (one) => !one.parentElement.parentElement.closest("[hidden], details:not([open])") && !one.parentElement.hidden,
  );
  const from = jumpedTo ?? document.activeElement.closest("#turns .story *");
  if (!from) return stops[0]?.focus();
  const lies = (where) => (stop) => from.compareDocumentPosition(stop) === where;
  const [before, after] = [lies(Node.DOCUMENT_POSITION_PRECEDING), lies(Node.DOCUMENT_POSITION_FOLLOWING)];
  (event.key === "j" ? stops.find(after) : stops.findLast(before))?.focus();
});
