// Senders by receivers. Its cost follows the pairs and the pixels, not the ranks squared.

const MIN_CELL = 3;
const MAX_RANKS_SHOWN_IDLE = 8;

// A RankAxis lays the ranks in view along some pixels, several to a cell if they must share.
class RankAxis extends Viewport {
  constructor(ranks) {
    super(ranks.length, 2, Math.round);
    this.ranks = ranks;
    this.positions = new Map(ranks.map((rank, position) => [rank, position]));
  }

  layOut(origin, pixels) {
    this.origin = origin;
    this.perCell = Math.ceil(this.length / Math.max(1, Math.floor(pixels / MIN_CELL)));
    this.cells = Math.ceil(this.length / this.perCell);
    this.size = pixels / this.cells;
  }

  cellOf(rank) {
    const offset = this.positions.get(rank) - this.from;
    return offset >= 0 && offset < this.length ? Math.floor(offset / this.perCell) : -1;
  }

  cellAt(pixel) { return Math.floor((pixel - this.origin) / this.size); }
  has(cell) { return cell >= 0 && cell < this.cells; }
  edge(cell) { return Math.round(this.origin + cell * this.size); }
  positionOf(cell) { return this.from + cell * this.perCell; }

  describe(cell) {
    const first = this.positionOf(cell), last = Math.min(first + this.perCell, this.from + this.length) - 1;
    return first === last ? `rank ${this.ranks[first]}` : `ranks ${this.ranks[first]}–${this.ranks[last]}`;
  }

  ticks(gap) {
    const every = Math.ceil(gap / this.size);
    return Array.from({ length: Math.ceil(this.cells / every) }, (_, i) => ({
      rank: this.ranks[this.positionOf(i * every)],
      at: this.origin + (i * every + 0.5) * this.size,
    }));
  }

  showPixels(from, length) {
    const [first, last] = [from, from + length].map(pixel => clamp(this.cellAt(pixel), 0, this.cells - 1));
    this.show(this.positionOf(first), (last - first + 1) * this.perCell);
  }
}

class HeatMap extends Chart {
  constructor(figures, allPairs = sumPairs(figures.patterns), metric = "bytes") {
    super(find("#heatmap"));
    this.figures = figures;
    this.hosts = new Map(figures.ranks.map(({ rank, host }) => [rank, host]));
    this.allPairs = allPairs;
    this.metric = metric;
    this.margin = { left: 56, top: 38 };
    this.hideIdle = find("#hide-idle");
    this.hideIdle.checked = figures.worldSize > MAX_RANKS_SHOWN_IDLE;
    this.hideIdle.onchange = () => this.select(this.pattern);
    onButton(find("#metric"), metric => {
      this.metric = metric;
      this.draw();
    });
  }

  select(pattern) {
    this.pattern = pattern;
    this.pairs = pattern ? sumPairs([pattern]) : this.allPairs;
    const axis = end => {
      const ranks = new Set(this.pairs.map(pair => pair[end]));
      if (!this.hideIdle.checked) for (let rank = 0; rank < this.figures.worldSize; rank++) ranks.add(rank);
      return new RankAxis([...ranks].sort((a, b) => a - b));
    };
    this.rows = axis("src");
    this.columns = axis("dst");
    this.draw();
  }

  paint() {
    for (const button of find("#metric").children) button.ariaPressed = button.value === this.metric;
    if (!this.pairs.length) return this.paintNothing("No flows.");
    const plot = { x: this.margin.left, y: this.margin.top, w: this.width - this.margin.left - 8, h: this.height - this.margin.top - 4 };
    this.columns.layOut(plot.x, plot.w);
    this.rows.layOut(plot.y, plot.h);
    this.paintBackground(plot);
    this.label("Receiver", plot.x + plot.w / 2, 8);
    this.uprightLabel("Sender", 8, plot.y + plot.h / 2);
    this.paintTicks(plot);
    this.gatherCells();
    const scale = colourScale(this.pairs, this.colouredBy, METRICS[this.metric].ramp);
    this.paintCells(scale, plot);
    this.explain(this.legend(scale), this.note());
  }

  paintTicks(plot) {
    for (const { rank, at } of this.columns.ticks(this.figures.worldSize > 100 ? 44 : 22)) this.label(rank, at, plot.y - 10);
    for (const { rank, at } of this.rows.ticks(20)) this.label(rank, plot.x - 7, at, "right");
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

  severityOf(pair) {
    return pair[this.colouredBy] == null ? -Infinity : METRICS[this.metric].sign * pair[this.colouredBy];
  }

  get colouredBy() { return METRICS[this.metric].colouredBy ?? this.metric; }

  // A shared cell shows its worst pair: an average would hide the one bad link.
  gatherCells() {
    const { rows, columns } = this;
    this.cells = new Map();
    for (const pair of this.pairs) {
      const row = rows.cellOf(pair.src), column = columns.cellOf(pair.dst);
      if (row < 0 || column < 0) continue;
      const key = row * columns.cells + column, cell = this.cells.get(key) ?? { row, column, pair, pairs: 0 };
      cell.pairs++;
      this.cells.set(key, cell);
      if (this.severityOf(pair) > this.severityOf(cell.pair)) cell.pair = pair;
    }
  }

  paintCells(scale) {
    const { format, ramp } = METRICS[this.metric];
    const shades = rampShades(ramp), unmeasured = { fill: stripes(this.context) };
    const roomForText = this.columns.size >= 62 && this.rows.size >= 20;
    for (const cell of this.cells.values()) {
      const value = cell.pair[this.metric], colour = cell.pair[this.colouredBy], box = this.boxOf(cell);
      const shade = colour == null || !scale ? unmeasured : shades[Math.round(scale.fraction(colour) * (shades.length - 1))];
      this.fill(shade.fill, box);
      const fits = roomForText && shade.ink && this.context.measureText(format(value)).width < box.w - 4;
      if (fits) this.label(format(value), box.x + box.w / 2, box.y + box.h / 2, "center", shade.ink);
    }
  }

  legend(scale) {
    const { ramp } = METRICS[this.metric], format = ramp === "ratio" ? formatRatio : METRICS[this.metric].format, entries = [];
    if (scale) entries.push(legendEntry(format(scale.low), swatch(`linear-gradient(90deg, ${rampStops(ramp)})`, "ramp"), `${format(scale.high)} (log scale)`));
    if (this.pairs.some(pair => pair[this.metric] == null)) entries.push(legendEntry(swatch(STRIPES), "Not measured"));
    return entries;
  }

  note() {
    const { meaning, worst } = METRICS[this.metric], { rows, columns } = this, sentences = [meaning, "Blank is no traffic."];
    if (rows.perCell * columns.perCell > 1) sentences.push(`A cell covers ${count(rows.perCell, "sender")} by ${count(columns.perCell, "receiver")}, and shows its ${worst} pair.`);
    if (this.metric === "congestion" && !isPrediction) sentences.push("A pair's ratio has no interval; the table gives each pattern's.");
    if (this.metric === "congestion" && this.pattern?.interval?.mayBeNoise && this.pattern.contended) sentences.push("This pattern's ratio may be noise.");
    if (this.metric === "congestion" && this.pattern?.total && !this.pattern.contended) sentences.push("Nothing overlapped this pattern, so other patterns are not the cause.");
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
    return {
      title: `rank ${pair.src} → rank ${pair.dst}`,
      rows: [
        ["Shown", cell.pairs > 1 && `the ${METRICS[this.metric].worst} of ${cell.pairs} pairs`],
        ...this.rowsOf(pair),
        ["Path", pair.paths.join(", ")],
        ["Hosts", hosts.every(Boolean) && hosts.map(host => shorten(host, 60)).join(" → ")],
      ],
    };
  }

  rowsOf(pair) {
    return [
      ["Bytes", formatBytes(pair.bytes)],
      ["Bandwidth", formatBandwidth(pair.bandwidth)],
      ["Congestion", formatRatio(pair.congestion)],
      ["Total latency", pair.flows === 1 && formatMs(pair.timedFlows ? pair.timedMs : null)],
      ["Isolated latency", pair.flows === 1 && pair.congestion != null && formatMs(pair.isolatedMs)],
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
