// One side of the map: ranks in order of host, or whole hosts.

const MIN_CELL = 3;
const LINE_HEIGHT = 14;
const MAX_HOST_LETTERS = 15;

// An address has no first label that could stand for it.
const shortHost = host => shorten(/^[\d.]+$/.test(host) ? host : host.split(".")[0], MAX_HOST_LETTERS);

// A RankAxis lays its entries along some pixels, several to a cell if they must share.
class RankAxis extends Viewport {
  // `hosts` maps a rank to its host. An entry is one rank, or with `byHost` all those of a host.
  constructor(ranks, hosts, byHost) {
    const ofHosts = [...Map.groupBy(ranks, rank => hosts.get(rank) ?? "")];
    const entries = ofHosts.flatMap(([host, ranks]) => (byHost ? [{ host, ranks }] : ranks.map(rank => ({ host, ranks: [rank] }))));
    super(entries.length, 2, Math.round);
    this.entries = entries;
    this.byHost = byHost;
    this.hostNames = ofHosts.map(([host]) => shortHost(host));
    this.positions = new Map(entries.flatMap(({ ranks }, position) => ranks.map(rank => [rank, position])));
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
    const name = ({ host, ranks }) => (this.byHost ? shorten(host, 60) : `rank ${ranks[0]}`);
    return name(this.entries[first]) + (first === last ? "" : ` to ${name(this.entries[last])}`);
  }

  rankTicks(gap) {
    const every = Math.ceil(gap / this.size);
    return Array.from({ length: Math.ceil(this.cells / every) }, (_, i) => ({
      rank: this.entries[this.positionOf(i * every)].ranks[0],
      at: this.origin + (i * every + 0.5) * this.size,
    }));
  }

  // hostSpans lists the hosts in view, each with the pixels that it takes.
  hostSpans() {
    const spans = [];
    for (let cell = 0; cell < this.cells; cell++) {
      const { host } = this.entries[this.positionOf(cell)];
      if (spans.at(-1)?.host !== host) spans.push({ host, from: this.edge(cell) });
      spans.at(-1).to = this.edge(cell + 1);
    }
    return spans;
  }

  // hostTicks leaves out the names that would touch the one before.
  hostTicks() {
    const ticks = [];
    for (const { host, from, to } of this.hostSpans()) {
      const at = (from + to) / 2;
      if (!ticks.length || at - ticks.at(-1).at >= LINE_HEIGHT) ticks.push({ name: shortHost(host), at });
    }
    return ticks;
  }

  showPixels(from, length) {
    const [first, last] = [from, from + length].map(pixel => clamp(this.cellAt(pixel), 0, this.cells - 1));
    this.show(this.positionOf(first), (last - first + 1) * this.perCell);
  }
}
