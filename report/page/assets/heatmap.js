// Senders by receivers. Its cost follows the pairs and the pixels, not the ranks squared.

const MAX_RANKS_SHOWN_IDLE = 8;
const MAX_RANKS_AT_HALF_WIDTH = 8;
const MAX_RANKS_UNGROUPED = 64;

class HeatMap extends Chart {
  // The map opens on the first of the metrics that some pair has.
  constructor(figures, allPairs = sumPairs(figures.patterns), metrics = RUN_METRICS) {
    super(find("#heatmap"));
    this.figures = figures;
    this.hosts = new Map(figures.ranks.map(({ rank, host }) => [rank, host]));
    this.hostCount = new Set(this.hosts.values()).size;
    this.allPairs = allPairs;
    this.metrics = metrics;
    const names = Object.keys(metrics);
    this.metricName = names.find(name => allPairs.some(pair => pair[name] != null)) ?? names[0];
    this.unit = "GB/s";
    this.section.classList.toggle("large", figures.worldSize > MAX_RANKS_AT_HALF_WIDTH);
    this.hideIdle = find("#hide-idle");
    this.hideIdle.checked = figures.worldSize > MAX_RANKS_SHOWN_IDLE || this.hostCount > 1;
    this.byHost = find("#by-host");
    const canGroup = this.hostCount > 1 && this.hosts.size === figures.worldSize && [...this.hosts.values()].every(Boolean);
    this.byHost.parentElement.hidden = !canGroup;
    this.byHost.checked = canGroup && figures.worldSize > MAX_RANKS_UNGROUPED;
    this.hideIdle.onchange = this.byHost.onchange = () => this.select(this.pattern);
    find("#metric").replaceChildren(...names.map(value => element("button", { value }, metrics[value].title)));
    for (const [group, setting] of [["#metric", "metricName"], ["#unit", "unit"]]) {
      onButton(find(group), value => {
        this[setting] = value;
        this.draw();
      });
    }
  }

  get metric() { return this.metrics[this.metricName]; }
  get colouredBy() { return this.metric.colouredBy ?? this.metricName; }
  // Bytes add up over a host. Rates and ratios do not, and their average would hide the one bad link.
  get addsUp() { return this.byHost.checked && this.metricName === "bytes"; }

  select(pattern) {
    this.pattern = pattern;
    this.pairs = pattern ? sumPairs([pattern]) : this.allPairs;
    const axis = end => {
      const ranks = new Set(this.pairs.map(pair => pair[end]));
      if (!this.hideIdle.checked) for (let rank = 0; rank < this.figures.worldSize; rank++) ranks.add(rank);
      return new RankAxis([...ranks].sort((a, b) => a - b), this.hosts, this.byHost.checked);
    };
    this.rows = axis("src");
    this.columns = axis("dst");
    this.draw();
  }

  paint() {
    for (const button of find("#metric").children) button.ariaPressed = button.value === this.metricName;
    for (const button of find("#unit").children) button.ariaPressed = button.value === this.unit;
    find("h2", this.section).textContent = this.byHost.checked ? "Host to host" : "Rank to rank";
    if (!this.pairs.length) return this.paintNothing("No flows.");
    const plot = this.paintAxes();
    this.paintBackground(plot);
    const pairs = this.addsUp ? sumHosts(this.pairs, this.hosts) : this.pairs;
    this.gatherCells(pairs);
    const scale = colourScale(pairs, this.colouredBy, this.metric.ramp);
    this.paintCells(scale);
    this.paintHostBorders(plot);
    this.explain(this.legend(scale), this.note());
  }

  widthOf(text) { return this.context.measureText(text).width; }

  // paintAxes lays out the axes in the room that their names leave, which it returns.
  paintAxes() {
    const { rows, columns } = this, showsHosts = this.hostCount > 1, showsRanks = !this.byHost.checked;
    const widest = axis => (showsHosts ? axis.hostNames.reduce((most, name) => Math.max(most, this.widthOf(name)), 0) + 8 : 0);
    const rankWidth = showsRanks ? this.widthOf(this.figures.worldSize) + 12 : 0, rankHeight = showsRanks ? 18 : 0;
    const x = Math.round(20 + widest(rows) + rankWidth), w = this.width - x - 8;
    columns.layOut(x, w);
    const upright = showsHosts && columns.hostSpans().some(({ host, from, to }) => this.widthOf(shortHost(host)) + 6 > to - from);
    const y = Math.round(20 + rankHeight + (upright ? widest(columns) : showsHosts ? 18 : 0)), h = this.height - y - 8;
    rows.layOut(y, h);
    this.label("Receiver", x + w / 2, 8);
    this.uprightLabel("Sender", 8, y + h / 2);
    if (showsRanks) {
      for (const { rank, at } of columns.rankTicks(rankWidth)) if (at + this.widthOf(rank) / 2 <= this.width) this.label(rank, at, y - 10);
      for (const { rank, at } of rows.rankTicks(LINE_HEIGHT + 2)) this.label(rank, x - 6, at, "right");
    }
    if (showsHosts) {
      for (const { name, at } of rows.hostTicks()) this.label(name, x - rankWidth - 6, at, "right");
      for (const { name, at } of columns.hostTicks()) {
        if (upright) this.uprightLabel(name, at, y - rankHeight - 6 - this.widthOf(name) / 2);
        else this.label(name, at, y - rankHeight - 10);
      }
    }
    return { x, y, w, h };
  }

  paintHostBorders(plot) {
    const borders = axis => axis.hostSpans().slice(1).filter(({ from, to }) => to - from >= Math.max(8, 1.5 * axis.size));
    for (const { from } of borders(this.rows)) this.fill(palette.muted, { ...plot, y: from - 1, h: 1 });
    for (const { from } of borders(this.columns)) this.fill(palette.muted, { ...plot, x: from - 1, w: 1 });
  }

  paintBackground(plot) {
    const { rows, columns } = this;
    this.fill(palette.well, plot);
    if (!this.gap) return;
    for (let row = 1; row <= rows.cells; row++) this.fill(palette.card, { ...plot, y: rows.edge(row) - this.gap, h: this.gap });
    for (let column = 1; column <= columns.cells; column++) this.fill(palette.card, { ...plot, x: columns.edge(column) - this.gap, w: this.gap });
  }

  get gap() {
    return Math.min(2, Math.floor(Math.min(this.rows.size, this.columns.size) / 10));
  }

  severityOf(pair) { return pair[this.colouredBy] ?? -Infinity; }

  isUnjudged(pair) { return pair[this.metricName] != null && pair[this.colouredBy] == null; }

  // Among pairs that have no colour, only the rate can tell which is the slowest.
  isWorse(a, b) {
    if (this.severityOf(a) !== this.severityOf(b)) return this.severityOf(a) > this.severityOf(b);
    return this.metric.isRate && (a[this.metricName] ?? Infinity) < (b[this.metricName] ?? Infinity);
  }

  // A shared cell shows its worst pair: an average would hide the one bad link.
  gatherCells(pairs) {
    const { rows, columns } = this;
    this.cells = new Map();
    for (const pair of pairs) {
      const row = rows.cellOf(pair.src), column = columns.cellOf(pair.dst);
      if (row < 0 || column < 0) continue;
      const key = row * columns.cells + column, cell = this.cells.get(key) ?? { row, column, pair, pairs: 0 };
      cell.pairs++;
      this.cells.set(key, cell);
      if (this.isWorse(pair, cell.pair)) cell.pair = pair;
    }
  }

  paintCells(scale) {
    const shades = rampShades(this.metric.ramp), unmeasured = { fill: stripes(this.context) }, linesOf = this.labelForm();
    for (const cell of this.cells.values()) {
      const colour = cell.pair[this.colouredBy], box = this.boxOf(cell);
      let shade = colour == null || !scale ? unmeasured : shades[Math.round(scale.fraction(colour) * (shades.length - 1))];
      if (this.isUnjudged(cell.pair)) shade = { fill: palette.muted, inside: palette.card, ink: palette.ink };
      this.fill(shade.fill, box);
      if (shade.inside && Math.min(box.w, box.h) > 2) this.fill(shade.inside, { x: box.x + 1, y: box.y + 1, w: box.w - 2, h: box.h - 2 });
      if (!linesOf || !shade.ink) continue;
      linesOf(cell).forEach((line, i, { length }) => {
        this.label(line, box.x + box.w / 2, box.y + box.h / 2 + (i - (length - 1) / 2) * LINE_HEIGHT, "center", shade.ink);
      });
    }
  }

  // labelForm gives the fullest way to write a value that fits every cell, if any does.
  labelForm() {
    const textOf = ({ pair }) => this.metric.format(pair[this.metricName], this.unit);
    const forms = [cell => [textOf(cell)], cell => textOf(cell).split(" ")];
    // Rates all have one unit, which the legend gives.
    if (this.metric.isRate) forms.push(cell => textOf(cell).split(" ", 1));
    const fits = (lines, { w, h }) => lines.length * LINE_HEIGHT <= h && lines.every(line => this.widthOf(line) <= w - 4);
    return forms.find(form => [...this.cells.values()].every(cell => fits(form(cell), this.boxOf(cell))));
  }

  legend(scale) {
    const { ramp, isRate, colouredBy } = this.metric, format = ramp === "ratio" ? formatRatio : this.metric.format, entries = [];
    if (isRate) entries.push(legendEntry(`In ${this.unit}`));
    if (scale) {
      const [low, high] = colouredBy ? [`Fast ${format(scale.low)}`, `${format(scale.high)} slow`] : [format(scale.low), format(scale.high)];
      entries.push(legendEntry(low, swatch(`linear-gradient(90deg, ${rampStops(ramp)})`, "ramp"), high), legendEntry("Log scale"));
    }
    if ([...this.cells.values()].some(({ pair }) => this.isUnjudged(pair))) entries.push(legendEntry(swatch("var(--card)", "hollow"), "No like pair to compare with"));
    if (this.lacksFigures) entries.push(legendEntry(swatch(STRIPES), "Not measured"));
    return entries;
  }

  get lacksFigures() { return this.pairs.some(pair => pair[this.metricName] == null); }

  note() {
    const { meaning, worst } = this.metric, { rows, columns, pattern } = this, sentences = [meaning, "Blank is no traffic."];
    const covers = (axis, noun) => count(axis.perCell, this.byHost.checked ? "host" : noun);
    if (this.addsUp) sentences.push("The ranks of a host are added up.");
    if (rows.perCell * columns.perCell > 1) sentences.push(`A cell covers ${covers(rows, "sender")} by ${covers(columns, "receiver")}, and shows its ${worst} pair.`);
    else if (this.byHost.checked && !this.addsUp) sentences.push(`A cell shows its ${worst} pair of ranks.`);
    if (this.metric.colouredBy && !this.hostCount) sentences.push("No hosts are known, so flows within a host and between hosts are compared with each other.");
    if (this.metricName === "congestion") {
      if (!isPrediction) sentences.push("A pair's ratio has no interval; the table gives each pattern's.");
      if (pattern?.interval?.mayBeNoise && pattern.contended) sentences.push("This pattern's ratio may be noise.");
      if (pattern?.total && !pattern.contended) sentences.push("Nothing overlapped this pattern, so other patterns are not the cause.");
    }
    return [...sentences, "Drag to zoom."].join(" ");
  }

  markAt(x, y) {
    const row = this.rows.cellAt(y), column = this.columns.cellAt(x);
    return this.rows.has(row) && this.columns.has(column) ? { row, column } : null;
  }

  // A step past the edge of a zoomed map pans it.
  step(mark, dx, dy) {
    if (!mark) return this.cells.values().next().value ?? { row: 0, column: 0 };
    const along = (axis, cell, by) => {
      if (axis.has(cell + by)) return cell + by;
      axis.show(axis.from + by * axis.perCell, axis.length);
      this.draw();
      return cell;
    };
    return { row: along(this.rows, mark.row, dy), column: along(this.columns, mark.column, dx) };
  }

  boxOf({ row, column }) {
    const { rows, columns, gap } = this, x = columns.edge(column), y = rows.edge(row);
    return { x, y, w: columns.edge(column + 1) - x - gap, h: rows.edge(row + 1) - y - gap };
  }

  tipOf({ row, column }) {
    const cell = this.cells.get(row * this.columns.cells + column);
    if (!cell) return { title: `${this.rows.describe(row)} → ${this.columns.describe(column)}`, rows: [["Traffic", "none"]] };
    const { pair } = cell, hosts = [pair.src, pair.dst].map(rank => this.hosts.get(rank));
    const between = hosts.every(Boolean) && hosts.map(host => shorten(host, 60)).join(" → ");
    const shown = ["Shown", cell.pairs > 1 && `the ${this.metric.worst} of ${cell.pairs} pairs`];
    if (this.addsUp) return { title: between, rows: [shown, ["Bytes", formatBytes(pair.bytes)], ["Flows", String(pair.flows)]] };
    return {
      title: `rank ${pair.src} → rank ${pair.dst}`,
      rows: [
        shown,
        ...this.rowsOf(pair),
        ["Path", pair.paths.join(", ")],
        ["Hosts", between],
      ],
    };
  }

  rowsOf(pair) {
    return [
      ["Bytes", formatBytes(pair.bytes)],
      ["Isolated bandwidth", formatRate(pair.isolated, this.unit)],
      ["Isolated ÷ typical time", pair.isolated != null && pair.slowdownAlone == null ? "no like pair" : formatRatio(pair.slowdownAlone)],
      ["Workload bandwidth", formatRate(pair.bandwidth, this.unit)],
      ["Congestion", formatRatio(pair.congestion)],
      ["Total latency", pair.flows === 1 && formatMs(pair.timedFlows ? pair.loaded.over : null)],
      ["Isolated latency", pair.flows === 1 && pair.isolated != null && formatMs(pair.alone.over)],
      ["Flows", pair.timedFlows < pair.flows ? `${pair.timedFlows} of ${pair.flows} measured` : String(pair.flows)],
    ];
  }

  zoomBy(factor) {
    const { rows, columns, cursor } = this;
    rows.scale(factor, cursor ? rows.positionOf(cursor.row + 0.5) : undefined);
    columns.scale(factor, cursor ? columns.positionOf(cursor.column + 0.5) : undefined);
    this.draw();
  }

  zoomTo({ x, y, w, h }) {
    this.columns.showPixels(x, w);
    this.rows.showPixels(y, h);
    this.draw();
  }
}
