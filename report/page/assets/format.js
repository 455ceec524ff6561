// Formats figures with the same digits and units as the text table.

const NOT_MEASURED = "–";
const orDash = format => value => (value == null ? NOT_MEASURED : format(value));

// Three significant digits, and every whole digit.
const formatNumber = orDash(value => {
  if (value === 0) return "0";
  const exponent = Number(value.toExponential(2).split("e")[1]);
  return value.toFixed(Math.min(20, Math.max(0, 2 - exponent)));
});

const formatMs = orDash(ms => {
  if (ms === 0) return "0";
  if (ms < 0.9995e-3) return `${(ms * 1e6).toFixed(0)} ns`;
  if (ms < 0.9995) return `${formatNumber(ms * 1e3)} µs`;
  if (ms < 999.5) return `${formatNumber(ms)} ms`;
  if (ms < 999.5e3) return `${formatNumber(ms / 1e3)} s`;
  return ms < 7.195e6 ? `${formatNumber(ms / 60e3)} min` : `${formatNumber(ms / 3.6e6)} h`;
});

// A tick of an axis is round, and needs no zeros after its point.
const formatTick = ms => formatMs(ms).replace(/\.0+ |(\.\d)0 /, "$1 ");

const formatBytes = orDash(bytes => {
  let unit = 0;
  for (; bytes >= 1023.995; unit++) bytes /= 1024;
  return `${Math.round(bytes * 100) / 100} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit]}`;
});

const formatRatio = orDash(ratio => `${ratio < 1 ? ratio.toFixed(2) : formatNumber(ratio)}×`);
const formatPercent = orDash(ratio => `${formatNumber(100 * ratio)}%`);
const formatRate = (gigabytes, unit) => (gigabytes == null ? NOT_MEASURED : `${formatNumber(gigabytes * (unit === "Gbit/s" ? 8 : 1))} ${unit}`);
const formatRange = orDash(spread => `${formatMs(spread.min)} to ${formatMs(spread.max)}`);
const formatSpread = orDash(spread => formatMs(spread.p50) + (spread.n > 1 ? ` (${formatRange(spread)}, n = ${spread.n})` : ""));
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function formatCongestion(pattern) {
  const ratio = formatRatio(pattern.congestion);
  if (pattern.congestion != null && !pattern.contended) return `(${ratio})`;
  return pattern.interval?.mayBeNoise ? `${ratio}?` : ratio;
}

const formatInterval = orDash(interval => interval.text);
const formatSkew = orDash(skew => (skew.isBound ? "≤" : "") + formatMs(skew.ms));

// A long text loses its middle, since names tend to differ at their ends.
function shorten(text, length) {
  const letters = [...text];
  if (letters.length <= length) return text;
  const half = (length - 1) >> 1;
  return `${letters.slice(0, half).join("")}…${letters.slice(-half).join("")}`;
}
