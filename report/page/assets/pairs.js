// The traffic between two ranks, summed over some patterns, and its figures.

// A Quotient takes both of its sums from the same flows: those that have both figures.
class Quotient {
  of = 0;
  over = 0;

  add(of, over) {
    if (of == null || over == null) return;
    this.of += of;
    this.over += over;
  }

  get value() { return this.of > 0 && this.over > 0 ? this.of / this.over : null; }
}

class Pair {
  bytes = 0;
  flows = 0;
  timedFlows = 0;
  paths = [];
  // These two are in megabytes over milliseconds, which is GB/s.
  loaded = new Quotient();
  alone = new Quotient();
  loadedToAlone = new Quotient();
  loadedToTypical = new Quotient();
  aloneToTypical = new Quotient();

  constructor(src, dst) {
    this.src = src;
    this.dst = dst;
  }

  add(flows, i) {
    const bytes = flows.bytes[i], total = flows.total[i], isolated = flows.isolated[i], path = flows.path[i];
    const typical = flows.slowdown[i] && (isolated ?? total) / flows.slowdown[i];
    this.bytes += bytes;
    this.flows++;
    if (total != null) this.timedFlows++;
    if (!this.paths.includes(path)) this.paths = this.paths.concat(path);
    this.loaded.add(bytes / 1e6, total);
    this.alone.add(bytes / 1e6, isolated);
    this.loadedToAlone.add(total, isolated);
    this.loadedToTypical.add(total, typical);
    this.aloneToTypical.add(isolated, typical);
  }

  get bandwidth() { return this.loaded.value; }
  get isolated() { return this.alone.value; }
  get congestion() { return this.loadedToAlone.value; }
  get slowdown() { return this.loadedToTypical.value; }
  get slowdownAlone() { return this.aloneToTypical.value; }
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
      row.get(dst).add(flows, i);
    });
  }
  return pairs;
}

// sumHosts adds up the bytes between each two hosts. One pair of their ranks stands for them.
function sumHosts(pairs, hosts) {
  const groups = Map.groupBy(pairs, ({ src, dst }) => `${hosts.get(src)}\n${hosts.get(dst)}`);
  const sum = (group, property) => group.reduce((total, pair) => total + pair[property], 0);
  return [...groups.values()].map(group => ({ src: group[0].src, dst: group[0].dst, bytes: sum(group, "bytes"), flows: sum(group, "flows") }));
}

// A metric is named for a property of a pair. `colouredBy` names another for the colour, which is highest for the worst pair.
const rateMetric = (title, colouredBy, meaning) => ({ title, colouredBy, meaning, format: formatRate, isRate: true, ramp: "ratio", worst: "slowest" });

const RUN_METRICS = {
  isolated: rateMetric("Isolated bandwidth", "slowdownAlone",
    "A pair's bandwidth in the isolated runs, where a pattern's own flows may still share a port. The colour allows for that and for size: it is the pair's time ÷ that of a typical flow here, so orange is slow."),
  bandwidth: rateMetric("Workload bandwidth", "slowdown",
    "A pair's bandwidth in the whole workload. The colour is its time ÷ that of a typical flow. A healthy pair that meets other traffic is orange too: judge links by their isolated bandwidth."),
  congestion: {
    title: "Congestion", format: formatRatio, ramp: "ratio", worst: "most congested",
    meaning: "Total latency ÷ isolated latency, each summed over a pair's flows. 1× is no interference.",
  },
  bytes: { title: "Bytes", format: formatBytes, ramp: "amount", worst: "largest", meaning: "The bytes that one iteration sends." },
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
