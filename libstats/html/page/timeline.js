// The timeline: the processes' counters summed over equal bins, and the spans beneath them.

const perSecond = (write) => (value) => `${write(value)}/s`;

// Each has a title, and its columns with their labels and colours.
const PROCESS_PLOTS = [
  ['CPU', ['usage.user_ns', 'user', 'cpu'], ['usage.system_ns', 'system', 'system']],
  ['File I/O', ['read_bytes', 'read', 'read'], ['write_bytes', 'written', 'write']],
  ['Disk traffic', ['usage.storage_read_bytes', 'read', 'read'], ['usage.storage_write_bytes', 'written', 'write']],
  ['Resident memory', ['usage.resident_bytes', 'resident', 'memory']],
];
const PLOT_NOTES = {
  CPU: '100% is one core',
  'Disk traffic': 'reads that missed the page cache; a write counts as soon as it dirties a page',
  'Resident memory': 'summed over processes, so shared pages count more than once',
};

// A count of time becomes a share of the bin, and any other count a rate.
function timelineChart(title, parts) {
  const { column, level, thousandths } = parts[0].source;
  const binNs = data.span / thousandths.length;
  const isShare = !level && column.endsWith('_ns');
  const divisor = 1000 * (level ? 1 : isShare ? binNs : binNs / 1e9);
  return chart({
    title,
    note: PLOT_NOTES[title],
    labels: thousandths.map((_, bin) => (bin ? duration(bin * binNs) : '0')),
    span: data.span,
    write: isShare ? percent : level ? unitOf(column) : perSecond(unitOf(column)),
    series: parts.map(({ source, label, colour }) =>
      ({ label, colour, values: source.thousandths.map((value) => value / divisor) })),
  });
}

function processCharts() {
  const sourceOf = (column) => data.series.find((one) => one.table === 'timeline' && one.column === column);
  return PROCESS_PLOTS.flatMap(([title, ...columns]) => {
    const parts = columns.map(([column, label, colour]) => ({ source: sourceOf(column), label, colour }));
    return parts.some(({ source }) => source) ? timelineChart(title, parts.filter(({ source }) => source)) : [];
  });
}

const HEAP_COLOURS = ['memory', 'cpu', 'read', 'write', 'system'];

// The lines that held most are stacked on all the rest.
function heapCharts() {
  const sources = data.series.filter(({ table, column }) => table === 'memory_timeline' && column === 'live_bytes');
  const size = ({ title, thousandths }) => (title.startsWith('[') ? 0 : largest(thousandths));
  const parts = sources.sort((a, b) => size(b) - size(a)).splice(0, HEAP_COLOURS.length - 1)
    .map((source) => ({ source, label: source.title }));
  if (sources.length) {
    const thousandths = sources[0].thousandths.map((_, bin) => sum(sources.map((source) => source.thousandths[bin])));
    parts.push({ source: { ...sources[0], thousandths }, label: 'other lines' });
  }
  return parts.length ? [timelineChart('Heap by line', parts.map((part, i) => ({ ...part, colour: HEAP_COLOURS[i] })))] : [];
}

function otherCharts() {
  return data.series.filter(({ table, column }) => table !== 'timeline' && (table !== 'memory_timeline' || column === 'copied_bytes')).map((source) => {
    const label = titleOf(source.column);
    const colour = source.level ? 'memory' : source.column.endsWith('bytes') ? 'read' : 'write';
    return timelineChart(source.title ? `${source.title}: ${label}` : label, [{ source, label, colour }]);
  });
}

function spanCharts() {
  const charts = data.spans.map(({ table, rows, count: all }) =>
    lanesChart(titleOf(table), rows.length < all && `the first ${count(rows.length)} of ${count(all)}`,
      rows.map(([group, name, start, length]) => ({ group, name, start, length }))));
  const lives = rowsOf('processes').filter((process) => process.elapsed_ns).map((process) =>
    ({ group: '', name: withRank(process, process.command), start: process.start_ns - totals.start_ns, length: process.elapsed_ns, process: process.id }));
  return lives.length > 1 ? [...charts, lanesChart('Processes', '', lives)] : charts;
}

function showTimeline() {
  const charts = data.span ? [...processCharts(), ...heapCharts(), ...otherCharts(), ...spanCharts()] : [];
  if (charts.length || (data.span && tracks.length)) section('Timeline', 'each value is the mean between two readings', charts);
}
