// When each pattern was in flight in one iteration, above a count of those in flight.

const MAX_NAMED_ROWS = 24;
const ROW_HEIGHT = 22;
const PACKED_ROW_HEIGHT = 12;
const MAX_PACKED_HEIGHT = 420;
const LOAD_HEIGHT = 40;

const overlaps = (a, b) => a.pattern !== b.pattern && a.start < b.end && b.start < a.end;

// packRows gives each span, in order of start, the first row that is free. It returns the number of rows.
function packRows(spans) {
  const ends = [];
  for (const span of spans) {
    const free = ends.findIndex(end => end <= span.start);
    span.row = free < 0 ? ends.length : free;
    ends[span.row] = span.end;
  }
  return ends.length;
}

// markOverlaps takes spans in order of start. A pattern's own reads, transfer and writes do not count.
function markOverlaps(spans) {
  let open = [];
  for (const span of spans) {
    open = open.filter(other => other.end > span.start);
    for (const other of open) if (overlaps(span, other)) span.overlapped = other.overlapped = true;
    open.push(span);
  }
}

// loadSteps lists how many spans are in flight from each instant on.
function loadSteps(spans) {
  const changes = spans.flatMap(span => [{ at: span.start, by: 1 }, { at: span.end, by: -1 }]);
  const steps = [];
  for (const { at, by } of changes.sort((a, b) => a.at - b.at || a.by - b.by)) steps.push({ at, load: (steps.at(-1)?.load ?? 0) + by });
  return steps;
}

class Timeline extends Chart {
  constructor(figures, choose) {
    super(find("#timeline"));
    this.patterns = figures.patterns;
    this.background = figures.background;
    this.samplesOmitted = figures.samplesOmitted;
    this.choose = span => choose(this.patterns[span.pattern]);
    const picker = find("#iteration");
    figures.iterations.forEach((_, i) => picker.append(new Option(`${figures.keptOnlySome ? "Kept iteration" : "Iteration"} ${i}`)));
    picker.hidden = !figures.iterations.length || this.samplesOmitted;
    picker.onchange = () => {
      this.load(figures.iterations[picker.selectedIndex]);
      this.draw();
    };
    this.load(figures.iterations[0] ?? []);
  }

  load(spans) {
    this.spans = spans.toSorted((a, b) => a.start - b.start);
    this.named = spans.length <= MAX_NAMED_ROWS;
    if (this.named) spans.forEach((span, row) => (span.row = row));
    const rows = this.named ? spans.length : packRows(this.spans);
    this.rowsHeight = this.named ? rows * ROW_HEIGHT : Math.min(rows * PACKED_ROW_HEIGHT, MAX_PACKED_HEIGHT);
    this.rowHeight = this.rowsHeight / rows;
    markOverlaps(this.spans);
    this.steps = loadSteps(spans);
    this.view = new Viewport(this.steps.at(-1)?.at || 1e-3, 1e-3);
    this.canvas.style.height = `${this.rowsHeight + LOAD_HEIGHT + 40}px`;
  }

  xOf(ms) {
    return this.plot.x + ((ms - this.view.from) / this.view.length) * this.plot.w;
  }

  paint() {
    if (this.samplesOmitted) return this.paintNothing("The report was saved without its samples.");
    if (!this.spans.length) return this.paintNothing("No pattern was timed under the workload.");
    const nameOf = span => shorten(span.stage.name, this.width > 700 ? 28 : 13);
    const names = this.named ? this.spans.map(span => this.context.measureText(nameOf(span)).width) : [];
    const left = Math.ceil(Math.max(70, ...names)) + 12;
    this.plot = { x: left, y: 2, w: this.width - left - 28, h: this.rowsHeight + LOAD_HEIGHT + 14 };
    this.paintTimeAxis();
    for (const span of this.spans) {
      const box = this.boxOf(span);
      if (this.named) this.label(nameOf(span), left - 10, box.y + box.h / 2, "right", palette.ink);
      if (!this.inView(span)) continue;
      this.fill(span.overlapped ? palette.orange : palette.blue, box);
      if (this.patterns[span.pattern] === this.pattern) this.outline(box);
    }
    this.paintLoad();
    this.explain([
      legendEntry(swatch("var(--orange)"), "Overlapped another pattern"),
      legendEntry(swatch("var(--blue)"), this.background ? "Ran with the background alone" : "Ran alone"),
      element("span", { className: "note" }, "A bar runs from first post or request to last completion; time counts from the iteration's first. Drag to zoom."),
    ]);
  }

  paintTimeAxis() {
    const { from, length } = this.view, bottom = this.plot.y + this.plot.h;
    const step = roundStep(length / Math.max(1, this.plot.w / 90));
    const [unit, size] = from + length >= 2000 ? ["s", 1e3] : from + length >= 2 ? ["ms", 1] : ["µs", 1e-3];
    const decimals = Math.max(0, Math.ceil(-Math.log10(step / size) - 1e-9));
    for (let tick = Math.ceil(from / step); tick * step <= from + length; tick++) {
      const x = Math.round(this.xOf(tick * step)) + 0.5;
      this.line(palette.line, x, this.plot.y, x, bottom + 4);
      this.label(`${((tick * step) / size).toFixed(decimals)} ${unit}`, x, bottom + 14);
    }
  }

  paintLoad() {
    const { plot, steps } = this, bottom = plot.y + plot.h;
    const peak = steps.reduce((most, { load }) => Math.max(most, load), 1);
    const edge = ms => Math.round(clamp(this.xOf(ms), plot.x, plot.x + plot.w));
    const shade = `color-mix(in srgb, ${palette.muted} 45%, ${palette.card})`;
    steps.slice(0, -1).forEach(({ at, load }, i) => {
      const end = steps[i + 1].at, h = (load / peak) * LOAD_HEIGHT;
      if (this.inView({ start: at, end })) this.fill(shade, { x: edge(at), y: bottom - h, w: Math.max(1, edge(end) - edge(at)), h });
    });
    this.label("In flight", plot.x - 10, bottom - 27, "right");
    this.label(`peak ${peak}`, plot.x - 10, bottom - 12, "right");
  }

  inView({ start, end }) {
    return end >= this.view.from && start <= this.view.from + this.view.length;
  }

  boxOf(span) {
    const { plot, rowHeight } = this, gap = rowHeight >= 4 ? rowHeight / 4 : 0;
    const [from, to] = [span.start, span.end].map(ms => clamp(this.xOf(ms), plot.x, plot.x + plot.w));
    return { x: from, y: plot.y + span.row * rowHeight + gap / 2, w: Math.max(1.5, to - from - 0.5), h: Math.max(1, rowHeight - gap) };
  }

  markAt(x, y) {
    const row = Math.floor((y - this.plot.y) / this.rowHeight);
    const distance = span => Math.max(0, this.xOf(span.start) - x, x - this.xOf(span.end));
    const near = this.spans.filter(span => span.row === row && this.inView(span) && distance(span) < 6);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  step(mark, dx, dy) {
    const span = mark ? stepThrough(this.spans, mark, dx + dy) : this.spans.find(span => this.inView(span)) ?? this.spans[0];
    if (!this.inView(span)) {
      this.view.scale(1, span.start);
      this.draw();
    }
    return span;
  }

  tipOf(span) {
    const pattern = span.stage, others = this.spans.filter(other => overlaps(span, other));
    const names = others.slice(0, 5).map(other => shorten(other.stage.name, 40)).join(", ");
    return {
      title: pattern.name,
      rows: [
        ["Start", formatMs(span.start)],
        ["Total latency", formatMs(span.latency)],
        ["Isolated latency", formatMs(pattern.isolated?.p50)],
        ["Bytes", formatBytes(pattern.bytes)],
        ["Overlapped", others.length > 5 ? `${names} and ${others.length - 5} more` : names || "nothing"],
      ],
    };
  }

  zoomBy(factor) {
    this.view.scale(factor, this.cursor ? (this.cursor.start + this.cursor.end) / 2 : undefined);
    this.draw();
  }

  zoomTo({ x, w }) {
    const msPerPixel = this.view.length / this.plot.w;
    this.view.show(this.view.from + (x - this.plot.x) * msPerPixel, w * msPerPixel);
    this.draw();
  }
}
