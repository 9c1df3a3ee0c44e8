// Latency and size, of the whole profile or of one busy file. Each bar is a power of two wide.

// `weigh(lower edge, count)` gives a bucket's height.
function histogramChart(title, note, histogram, writeEdge, colour, write = count, weigh = (_, calls) => calls) {
  const powerOf = (floor) => (floor ? Math.floor(Math.log2(floor)) : -1);
  const powers = histogram.buckets.map(([floor]) => powerOf(floor));
  const first = Math.max(powers[0] - 1, -1);
  const values = new Array(powers[powers.length - 1] - first + 2).fill(0);
  histogram.buckets.forEach((bucket, i) => (values[powers[i] - first] += weigh(...bucket)));
  return chart({
    title,
    note,
    labels: values.map((_, i) => (first + i < 0 ? '0' : `${writeEdge(2 ** (first + i))}+`)),
    series: [{ label: write === count ? 'count' : 'time', values, colour }],
    write,
    isHistogram: true,
  });
}

const percentiles = (histogram, write) =>
  [['median', 'p50'], ['p90', 'p90'], ['p99', 'p99'], ['max', 'p100']].map(([label, key]) => `${label} ${about(write)(histogram[key])}`).join(', ');

function showHistograms() {
  const rank = (row) => (row.path ? 2 : row.kind === 'file' ? 0 : 1);
  const rows = rowsOf('distributions')
    .filter((row) => row.latency_ns.count)
    .sort((a, b) => rank(a) - rank(b) || b.latency_ns.count - a.latency_ns.count);
  if (!rows.length) return;

  const state = settings('histograms', { picked: 0 });
  const charts = element('div.pair');
  const picker = element('select', rows.map((row) =>
    element('option', `${counted(row.latency_ns.count, row.op)} of ${row.path ? `${row.path}, since it became busy` : `every ${row.kind}`}`)));
  picker.setAttribute('aria-label', 'Calls to show');
  picker.onchange = () => {
    const { op, latency_ns: latency, size_bytes: size } = rows[(state.picked = picker.selectedIndex)];
    const colour = op === 'read' ? 'read' : 'write';
    charts.replaceChildren(histogramChart('Latency', percentiles(latency, duration), latency, duration, colour),
      histogramChart('Time by latency', 'estimated; a few slow calls may take most of it', latency, duration, colour, duration, (edge, calls) => edge * calls),
      op !== 'sync' && size.count ? histogramChart('Size', percentiles(size, bytes), size, bytes, colour) : '');
  };
  section('Histograms', 'of the calls that succeeded', element('div.controls', picker), charts);
  picker.selectedIndex = Math.min(state.picked, rows.length - 1);
  picker.onchange();
}
