// Latency and size, of the whole profile or of one busy file. Each bar is a power of two wide.

function histogramChart(title, histogram, write, colour) {
  const powerOf = (floor) => (floor ? Math.floor(Math.log2(floor)) : -1);
  const powers = histogram.buckets.map(([floor]) => powerOf(floor));
  const first = Math.max(powers[0] - 1, -1);
  const values = new Array(powers[powers.length - 1] - first + 2).fill(0);
  histogram.buckets.forEach(([, calls], i) => (values[powers[i] - first] += calls));
  return chart({
    title,
    note: `median ${write(histogram.p50)}, p90 ${write(histogram.p90)}, p99 ${write(histogram.p99)}`,
    labels: values.map((_, i) => (first + i < 0 ? '0' : `${write(2 ** (first + i))}+`)),
    series: [{ label: 'count', values, colour }],
    write: count,
    isHistogram: true,
  });
}

function showHistograms() {
  const rank = (row) => (row.path ? 2 : row.kind === 'file' ? 0 : 1);
  const rows = rowsOf('distributions')
    .filter((row) => row.latency_ns.count)
    .sort((a, b) => rank(a) - rank(b) || b.latency_ns.count - a.latency_ns.count);
  if (!rows.length) return;

  const charts = element('div.pair');
  const picker = element('select', rows.map((row) =>
    element('option', `${counted(row.latency_ns.count, row.op)} of ${row.path ? `${row.path}, since it became busy` : `every ${row.kind}`}`)));
  picker.setAttribute('aria-label', 'Calls to show');
  picker.onchange = () => {
    const { op, latency_ns: latency, size_bytes: size } = rows[picker.selectedIndex];
    const colour = op === 'read' ? 'read' : 'write';
    charts.replaceChildren(histogramChart('Latency', latency, duration, colour),
      op !== 'sync' && size.count ? histogramChart('Size', size, bytes, colour) : '');
  };
  section('Histograms', 'of the calls that succeeded', element('div.controls', picker), charts);
  picker.onchange();
}
