// Unpacks the figures, and ties the charts and tables to one selected pattern.

function unpackFigures() {
  const binary = atob(find("#figures").content.textContent.replaceAll("-", "+").replaceAll("_", "/"));
  const bytes = new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function drawPage(figures) {
  const picker = find("#pattern");
  const select = pattern => {
    picker.selectedIndex = figures.patterns.indexOf(pattern) + 1;
    for (const chart of charts) chart.select(pattern);
  };
  const toggle = pattern => select(pattern === figures.patterns[picker.selectedIndex - 1] ? undefined : pattern);
  const charts = [new HeatMap(figures), new LatencyChart(figures, toggle), new Timeline(figures, toggle)];

  picker.append(new Option("All patterns"));
  for (const { name } of figures.patterns) picker.append(new Option(shorten(name, 60)));
  picker.onchange = () => select(figures.patterns[picker.selectedIndex - 1]);

  new Table(find("#patterns"), figures.patterns, patternColumns(figures, pattern => {
    select(pattern);
    find("#heatmap").scrollIntoView({ block: "nearest" });
  }));
  new Table(find("#ranks"), figures.ranks, rankColumns);
  new Table(find("#ports"), figures.ports, portColumns);
  find("#ports").hidden = !figures.ports.length;

  // The charts have no width yet, so selecting draws nothing: the theme draws them, once.
  select(undefined);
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
