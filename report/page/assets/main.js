// Unpacks the figures, and ties the charts and tables to one selected pattern.

function unpackFigures() {
  const binary = atob(find("#figures").content.textContent.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// A stage is a pattern's transfer, its reads or its writes. The pattern itself is the stage of its transfer.
function addStages(figures) {
  for (const pattern of figures.patterns) for (const stage of [pattern, ...pattern.storage]) stage.pattern = pattern;
  figures.transfers = figures.patterns.filter(pattern => pattern.bytes > 0 || !pattern.storage.length);
  figures.storage = figures.patterns.flatMap(pattern => pattern.storage);
  for (const span of figures.iterations.flat()) {
    const pattern = figures.patterns[span.pattern];
    span.stage = pattern.storage.find(stage => stage.op === span.op) ?? pattern;
  }
}

// drawWorkload returns the charts.
function drawWorkload(figures) {
  addStages(figures);
  const storageOnly = figures.storage.length > 0 && !figures.transfers.some(pattern => pattern.bytes > 0);
  find("#heatmap").hidden = find("#patterns").hidden = storageOnly;
  const picker = find("#pattern");
  const select = pattern => {
    picker.selectedIndex = figures.patterns.indexOf(pattern) + 1;
    for (const chart of charts) chart.select(pattern);
  };
  const toggle = pattern => select(pattern === figures.patterns[picker.selectedIndex - 1] ? undefined : pattern);
  const charts = [...(storageOnly ? [] : [new HeatMap(figures)]), new LatencyChart(figures, toggle), new Timeline(figures, toggle)];
  if (figures.longRun) charts.push(new SeriesChart(figures.longRun));

  picker.append(new Option("All patterns"));
  for (const { name } of figures.patterns) picker.append(new Option(shorten(name, 60)));
  picker.onchange = () => select(figures.patterns[picker.selectedIndex - 1]);

  new Table(find("#patterns"), figures.transfers, patternColumns(figures, pattern => {
    select(pattern);
    find("#heatmap").scrollIntoView({ block: "nearest" });
  }));
  new Table(find("#storage"), figures.storage, storageColumns(figures, stage => {
    select(stage.pattern);
    find("#timeline").scrollIntoView({ block: "nearest" });
  }));
  find("#storage").hidden = !figures.storage.length;
  return charts;
}

// A scan's rounds are no workload, so it has only the map.
function drawScan(figures) {
  for (const section of ["#latency", "#timeline", "#patterns", "#storage"]) find(section).hidden = true;
  return [new ScanMap(figures)];
}

function drawPage(figures) {
  const charts = figures.scan ? drawScan(figures) : drawWorkload(figures);
  new Table(find("#ranks"), figures.ranks, rankColumns);
  find("#ranks").hidden = figures.predicted;
  new Table(find("#ports"), figures.ports, portColumns);
  find("#ports").hidden = !figures.ports.length;

  // The charts have no width yet, so selecting draws nothing: the theme draws them, once.
  for (const chart of charts) chart.select(undefined);
  find("#pending").hidden = true;
  document.documentElement.dataset.ready = "";
  followTheme(() => charts.forEach(chart => chart.draw()));
}

try {
  drawPage(await unpackFigures());
} catch (error) {
  Object.assign(find("#pending"), { hidden: false, textContent: `The charts could not be drawn: ${error}` });
  throw error;
}
