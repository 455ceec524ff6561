// A scan's map: each pair's rate in the rounds.

// A ScanPair has the worst that the rounds measured, and the best that it did alone, in GB/s.
class ScanPair {
  // `typical` is the scan's typical flow of this pair's scope, if it has one.
  constructor(src, dst, typical) {
    Object.assign(this, { src, dst, typical, inRound: null, isolated: null, latency: null, failed: false, paths: [] });
  }

  get rate() { return this.inRound ?? this.isolated; }
  get slowdown() { return this.inRound ? ratioOf(this.typical?.rate_Gbps, 8 * this.inRound) : this.slowdownAlone; }
  get slowdownAlone() { return ratioOf(this.typical?.isolated_rate_Gbps, 8 * this.isolated); }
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
      const rate = ms => flows.bytes[i] / ms / 1e6;
      if (/ latency( back)?$/.test(name)) {
        pair.latency = Math.min(pair.latency ?? Infinity, total ?? isolated);
      } else if (flows.bytes[i] === scan.size) {
        if (total != null) pair.inRound = Math.min(pair.inRound ?? Infinity, rate(total));
        if (isolated != null) pair.isolated = Math.max(pair.isolated ?? 0, rate(isolated));
        if (!pair.paths.includes(flows.path[i])) pair.paths.push(flows.path[i]);
      }
    });
  }
  for (const [a, b] of scan.failures) pairOf(a, b).failed = pairOf(b, a).failed = true;
  return [...pairs.values()];
}

// NVLink is many times as fast as a network, so a colour compares a pair only with its own kind.
const SCAN_COLOUR = "The colour is its time ÷ that of a typical flow of its kind, so orange is slow.";

const SCAN_METRICS = {
  rate: rateMetric("Bandwidth", "slowdown", `A pair's bandwidth in its slowest round, or alone if it was in none. ${SCAN_COLOUR}`),
  isolated: rateMetric("Bandwidth alone", "slowdownAlone", `A pair's bandwidth with nothing else in flight. Only suspects and controls have it. ${SCAN_COLOUR}`),
  latency: {
    title: "Latency", format: formatMs, colouredBy: "latencyRatio", ramp: "ratio", worst: "slowest",
    meaning: `The time of a small message, in the pair's best round. ${SCAN_COLOUR}`,
  },
};

class ScanMap extends HeatMap {
  constructor(figures) {
    super(figures, scanPairs(figures), SCAN_METRICS);
    find("#pattern").hidden = this.hideIdle.parentElement.hidden = true;
    // A suspect is most often one rank's port.
    this.hideIdle.checked = this.byHost.checked = false;
    this.unit = "Gbit/s";
  }

  // A pair that never got through is worse than any rate.
  severityOf(pair) { return pair.failed ? Infinity : super.severityOf(pair); }

  paintCells(scale) {
    super.paintCells(scale);
    for (const cell of this.cells.values()) if (cell.pair.failed) this.fill(palette.ink, this.boxOf(cell));
  }

  note() { return super.note().replace("Blank is no traffic.", "A blank pair was in no round."); }

  get lacksFigures() { return this.pairs.some(pair => !pair.failed && pair[this.metricName] == null); }

  legend(scale) {
    const failed = this.pairs.some(pair => pair.failed) ? [legendEntry(swatch(palette.ink), "Unreachable")] : [];
    return [...super.legend(scale), ...failed];
  }

  rowsOf(pair) {
    return [
      ["Reached", pair.failed && "not always"],
      ["Bandwidth in a round", formatRate(pair.inRound, this.unit)],
      ["Bandwidth alone", formatRate(pair.isolated, this.unit)],
      ["Latency", formatMs(pair.latency)],
    ];
  }
}
