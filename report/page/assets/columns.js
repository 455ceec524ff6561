// The columns of the tables.

const textColumn = (title, value, more) => ({ title, value, text: true, ...more });
const figureColumn = (title, value, format, more) => ({ title, value, show: row => format(value(row)), ...more });

function overlapColumn(senderAlone, others) {
  if (senderAlone) return { title: `Other ${others}`, value: p => p.overlap && p.senders - 1 };
  const range = orDash(({ min, max }) => (min === max ? `${min}` : `${min} to ${max}`));
  return { title: "Overlap", value: p => p.overlap?.p50, show: p => range(p.overlap) };
}

const latencyColumns = figures => figures.predicted ? [figureColumn("Predicted latency", p => p.total?.p50, formatMs)] : [
  figureColumn("Total latency", p => p.total?.p50, formatMs),
  figureColumn("P99 total", p => p.total?.p99, formatMs, { optional: true }),
  figureColumn("Max total", p => p.total?.max, formatMs),
];

const modelColumns = [
  figureColumn("Predicted latency", p => p.predicted, formatMs, { optional: true }),
  figureColumn("Efficiency", p => p.efficiency, formatPercent, { optional: true }),
  textColumn("Bottleneck", p => p.bottleneck, { optional: true }),
];

const waitColumns = [
  figureColumn("End-to-end", p => p.endToEnd?.p50, formatMs, { optional: true }),
  figureColumn("Queue", p => p.queue?.p50, formatMs),
  figureColumn("Max queue", p => p.queue?.max, formatMs),
];

const stageColumns = (figures, stages, ranks) => [
  figureColumn("Bytes", p => p.bytes, formatBytes),
  { title: ranks, value: p => p.senders },
  ...(stages.some(stage => stage.waitsLong) ? waitColumns : []),
  ...latencyColumns(figures),
  figureColumn("Without background", p => p.without, formatMs, { optional: true }),
  figureColumn("Isolated latency", p => p.isolated?.p50, formatMs),
  { title: "Congestion", value: p => p.congestion, show: formatCongestion },
  { title: "95% interval", value: p => p.interval?.low, show: p => formatInterval(p.interval), optional: true },
  overlapColumn(figures.senderAlone, ranks.toLowerCase()),
  figureColumn("GB/s", p => p.bandwidth, formatNumber),
];

const storageColumns = (figures, onClick) => [
  textColumn("Pattern", s => s.pattern.name, { onClick }),
  textColumn("Class", s => s.pattern.class, { optional: true }),
  textColumn("Op", s => s.op),
  ...stageColumns(figures, figures.storage, "Ranks"),
  ...modelColumns,
  textColumn("Metadata", s => s.metadata, { optional: true }),
];

const patternColumns = (figures, onClick) => [
  textColumn("Pattern", p => p.name, { onClick }),
  textColumn("Class", p => p.class, { optional: true }),
  textColumn("Op", p => p.op),
  ...stageColumns(figures, figures.transfers, "Senders"),
  ...(figures.predicted ? [] : [{ title: "Skew", value: p => p.skew?.ms, show: p => formatSkew(p.skew) }]),
  figureColumn("Recorded transfer", p => p.recorded, formatMs, { optional: true }),
  figureColumn("Recorded ratio", p => p.recordedRatio, formatNumber, { optional: true }),
  ...modelColumns,
  textColumn("Metadata", p => p.metadata, { optional: true }),
];

const rankColumns = [
  textColumn("Rank", r => String(r.rank)),
  textColumn("Host", r => r.host),
  textColumn("GPU", r => r.gpu, { optional: true }),
  textColumn("NICs", r => r.nics, { optional: true }),
  { title: "NUMA node", value: r => r.numaNode, optional: true },
  { title: "Cores", value: r => r.cpus || null },
  // A rank with no buffer at all may have died before it reported them.
  figureColumn("Host buffer", r => (r.hostBuffer || r.gpuBuffer ? r.hostBuffer : null), formatBytes),
  figureColumn("GPU buffer", r => (r.gpu ? r.gpuBuffer : null), formatBytes, { optional: true }),
  figureColumn("Clock uncertainty", r => r.clockUncertainty, formatMs),
];

const counterColumn = (title, key, format = orDash(String)) => figureColumn(title, port => port[key], format, { optional: true });

const portColumns = [
  textColumn("Port", port => port.port),
  textColumn("Phase", port => port.phase),
  counterColumn("Gb/s", "rate"),
  counterColumn("TX", "tx_bytes", formatBytes),
  counterColumn("RX", "rx_bytes", formatBytes),
  counterColumn("TX packets", "tx_packets"),
  counterColumn("RX packets", "rx_packets"),
  counterColumn("Retransmits", "retransmits"),
  counterColumn("ECN", "ecn_marks"),
  counterColumn("CNP TX", "cnps_sent"),
  counterColumn("CNP RX", "cnps_handled"),
  counterColumn("TX wait", "tx_wait_ticks"),
  counterColumn("TX drop", "tx_discards"),
  counterColumn("RX drop", "rx_discards"),
];
