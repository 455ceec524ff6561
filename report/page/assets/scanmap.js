// A scan's map: the ranks in order of host, and each pair's rate in the rounds.

// A ScanPair has the worst that the rounds measured, and the best that it did alone.
class ScanPair {
  // `typical` is the scan's typical flow of this pair's scope, if it has one.
  constructor(src, dst, typical) {
    Object.assign(this, { src, dst, typical, inRound: null, isolated: null, latency: null, failed: false, paths: [] });
  }

  get rate() { return this.inRound ?? this.isolated; }
  get slowdown() { return this.inRound ? ratioOf(this.typical?.rate_Gbps, this.inRound) : this.slowdownAlone; }
  get slowdownAlone() { return ratioOf(this.typical?.isolated_rate_Gbps, this.isolated); }
  get latencyRatio() { return ratioOf(this.latency, this.typical?.latency_ms); }
}

const ratioOf = (a, b) => (a > 0 && b > 0 ? a / b : null);

function scanPairs({ patterns, scan, ranks, worldSize }) {
  const pairs = new Map(), hosts = new Map(ranks.map(({ rank, host }) => [rank, host]));
  const typical = (src, dst) => scan.scopes.find(({ scope }) => (scope === "within_host") === (hosts.get(src) === hosts.get(dst)));
  const pairOf = (src, dst) => {
    const key = src * worldSize + dst;
    if (!pairs.has(key)) pairs.set(key, new ScanPair(src, dst, typical(src, dst)));
    return pairs.get(key);
  };
  for (const { name, flows } of patterns) {
    flows.src.forEach((src, i) => {
      const pair = pairOf(src, flows.dst[i]), total = flows.total[i], isolated = flows.isolated[i];
      const gbps = ms => (8 * flows.bytes[i]) / ms / 1e6;
      if (/ latency( back)?$/.test(name)) {
        pair.latency = Math.min(pair.latency ?? Infinity, total ?? isolated);
      } else if (flows.bytes[i] === scan.size) {
        if (total != null) pair.inRound = Math.min(pair.inRound ?? Infinity, gbps(total));
        if (isolated != null) pair.isolated = Math.max(pair.isolated ?? 0, gbps(isolated));
        if (!pair.paths.includes(flows.path[i])) pair.paths.push(flows.path[i]);
      }
    });
  }
  for (const [a, b] of scan.failures) pairOf(a, b).failed = pairOf(b, a).failed = true;
  return [...pairs.values()];
}

const formatGbps = orDash(rate => `${formatNumber(rate)} Gbit/s`);

// NVLink is many times as fast as a network, so a colour compares a pair only with its own kind.
const scanMetric = (title, format, colouredBy, meaning) => ({
  title, format, colouredBy, ramp: "ratio", sign: 1, worst: "slowest",
  meaning: `${meaning} The colour is its time ÷ that of a typical flow of its kind, so orange is slow.`,
});

Object.assign(METRICS, {
  rate: scanMetric("Bandwidth", formatGbps, "slowdown", "A pair's bandwidth in its slowest round, or alone if it was in none."),
  isolated: scanMetric("Bandwidth alone", formatGbps, "slowdownAlone", "A pair's bandwidth with nothing else in flight. Only suspects and controls have it."),
  latency: scanMetric("Latency", formatMs, "latencyRatio", "The time of a small message, in the pair's best round."),
});

class ScanMap extends HeatMap {
  constructor(figures) {
    find("#metric").replaceChildren(...["rate", "isolated", "latency"].map(value => element("button", { value }, METRICS[value].title)));
    super(figures, scanPairs(figures), "rate");
    find("#pattern").hidden = this.hideIdle.parentElement.hidden = true;
    this.margin = { left: 140, top: 56 };
  }

  select() {
    const byHost = Map.groupBy(Array.from({ length: this.figures.worldSize }, (_, rank) => rank), rank => this.hosts.get(rank) ?? "");
    const ranks = [...byHost.values()].flat();
    [this.pairs, this.rows, this.columns] = [this.allPairs, new RankAxis(ranks), new RankAxis(ranks)];
    this.draw();
  }

  // A pair that never got through is worse than any rate.
  severityOf(pair) { return pair.failed ? Infinity : super.severityOf(pair); }

  // hostSpans lists the hosts in view, each with the pixels that it takes.
  hostSpans(axis) {
    const spans = [];
    for (let cell = 0; cell < axis.cells; cell++) {
      const host = this.hosts.get(axis.ranks[axis.positionOf(cell)]) ?? "";
      if (spans.at(-1)?.host !== host) spans.push({ host, from: axis.edge(cell) });
      spans.at(-1).to = axis.edge(cell + 1);
    }
    return spans;
  }

  paintTicks(plot) {
    super.paintTicks(plot);
    const labelled = (axis, room, draw) => {
      let free = -Infinity;
      for (const { host, from, to } of this.hostSpans(axis)) {
        const middle = (from + to) / 2, name = shorten(host.split(".")[0], 13), half = room(name) / 2;
        if (middle - half < free || middle + half > axis.edge(axis.cells) + 8) continue;
        draw(name, middle);
        free = middle + half;
      }
    };
    labelled(this.columns, name => this.context.measureText(name).width + 10, (name, at) => this.label(name, at, plot.y - 28));
    labelled(this.rows, () => 16, (name, at) => this.label(name, plot.x - 40, at, "right"));
  }

  paintCells(scale, plot) {
    super.paintCells(scale, plot);
    for (const cell of this.cells.values()) if (cell.pair.failed) this.fill(palette.ink, this.boxOf(cell));
    const borders = axis => this.hostSpans(axis).slice(1).filter(({ from, to }) => to - from >= Math.max(8, 1.5 * axis.size));
    for (const { from } of borders(this.rows)) this.fill(palette.muted, { ...plot, y: from - 1, h: 1 });
    for (const { from } of borders(this.columns)) this.fill(palette.muted, { ...plot, x: from - 1, w: 1 });
  }

  note() { return super.note().replace("Blank is no traffic.", "A blank pair was in no round."); }

  legend(scale) {
    const failed = this.pairs.some(pair => pair.failed) ? [legendEntry(swatch(palette.ink), "Unreachable")] : [];
    return [...super.legend(scale).slice(0, this.metric === "isolated" ? 2 : 1), ...failed];
  }

  rowsOf(pair) {
    return [
      ["Reached", pair.failed && "not always"],
      ["Bandwidth in a round", formatGbps(pair.inRound)],
      ["Bandwidth alone", formatGbps(pair.isolated)],
      ["Latency", formatMs(pair.latency)],
    ];
  }
}
