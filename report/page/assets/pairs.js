// The traffic between two ranks, summed over some patterns, and its figures.

class Pair {
  bytes = 0;
  flows = 0;
  // A figure takes both sides of its ratio from the same flows: those that have both.
  timedFlows = 0;
  timedBytes = 0;
  timedMs = 0;
  comparedMs = 0;
  isolatedMs = 0;
  paths = [];

  constructor(src, dst) {
    this.src = src;
    this.dst = dst;
  }

  add(bytes, total, isolated, path) {
    this.bytes += bytes;
    this.flows++;
    if (!this.paths.includes(path)) this.paths = this.paths.concat(path);
    if (total == null) return;
    this.timedFlows++;
    this.timedBytes += bytes;
    this.timedMs += total;
    if (isolated == null) return;
    this.comparedMs += total;
    this.isolatedMs += isolated;
  }

  get bandwidth() {
    return this.timedMs > 0 ? this.timedBytes / this.timedMs / 1e6 : null;
  }

  get congestion() {
    return this.comparedMs > 0 && this.isolatedMs > 0 ? this.comparedMs / this.isolatedMs : null;
  }
}

function sumPairs(patterns) {
  const bySender = new Map(), pairs = [];
  for (const { flows } of patterns) {
    flows.src.forEach((src, i) => {
      if (!bySender.has(src)) bySender.set(src, new Map());
      const row = bySender.get(src), dst = flows.dst[i];
      if (!row.has(dst)) {
        pairs.push(new Pair(src, dst));
        row.set(dst, pairs.at(-1));
      }
      row.get(dst).add(flows.bytes[i], flows.total[i], flows.isolated[i], flows.path[i]);
    });
  }
  return pairs;
}

// A metric is named for a property of Pair. `sign` is 1 if a shared cell shows its highest value, and -1 if its lowest.
// `colouredBy` names another property for the colour.
const METRICS = {
  bytes: {
    format: formatBytes, ramp: "amount", sign: 1, worst: "largest",
    meaning: "The bytes that one iteration sends.",
  },
  bandwidth: {
    format: formatBandwidth, ramp: "amount", sign: -1, worst: "slowest",
    meaning: "A pair's bytes ÷ the sum of its flows' median total latencies, each from its pattern's start.",
  },
  congestion: {
    format: formatRatio, ramp: "ratio", sign: 1, worst: "most congested",
    meaning: "Total latency ÷ isolated latency, each summed over a pair's flows. 1× is no interference.",
  },
};

// colourScale maps a value to 0..1 on a log scale. It spans a factor of two at
// least, so that noise does not look like a finding.
function colourScale(pairs, property, ramp) {
  let low = Infinity, high = 0;
  for (const pair of pairs) {
    const value = pair[property];
    if (value > 0) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (high === 0) return null;
  if (ramp === "ratio") {
    high = Math.max(2, high, 1 / low);
    low = 1 / high;
  }
  low = Math.min(low, high / 2);
  return { low, high, fraction: value => clamp(Math.log(value / low) / Math.log(high / low), 0, 1) };
}
