// Stacked charts over equal steps: by Chart.js, or as plain bars where the build did not find it.

const HAS_CHART_JS = typeof Chart !== 'undefined';
const AXIS_WIDTH = 84;
const isNarrow = () => innerWidth < 600;

function plainChart({ labels, series, write }) {
  const heights = labels.map((_, i) => sum(series.map(({ values }) => values[i])));
  const most = largest(heights) || 1;
  const bar = (label, i) =>
    withProperties(element('div', series.map(({ values, colour }) =>
      styled(element('div'), { height: `${(100 * values[i]) / most}%`, background: `var(--${colour})` }))),
    { title: `${label}: ${write(heights[i])}` });
  return [
    element('div.plot', element('div.plain-bars', labels.map(bar))),
    element('p.dim', `From ${labels[0]} to ${labels[labels.length - 1]}; the highest is ${write(most)}.`),
  ];
}

// Steps that are round in the unit shown, which for bytes is a power of two.
function tickStep(most, write) {
  const rough = Math.max(most, 1e-9) / 3;
  if (write(1024).includes('KiB')) return Math.max(1, 2 ** Math.ceil(Math.log2(rough)));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  return Math.max(step, write === percent ? 0.01 : 1);
}

// An axis of equal bins over `span` nanoseconds, marked at round times rather than at every nth bin.
function markRoundTimes(axis, bins, span) {
  const unit = span > 3 * 3600e9 ? 3600e9 : span > 600e9 ? 60e9 : 1;
  const step = unit * tickStep(span / unit / (isNarrow() ? 1 : 3), duration);
  const times = new Map();
  for (let ns = 0; ns < span; ns += step) times.set(Math.floor((ns / span) * bins), ns);
  axis.afterBuildTicks = (scale) => (scale.ticks = [...times.keys()].map((value) => ({ value })));
  axis.ticks.callback = (bin) => (bin ? duration(times.get(bin)) : '0');
}

function chartSettings({ labels, series, write, isHistogram, span }) {
  const dim = themeValue('dim');
  const most = largest(labels.map((_, i) => sum(series.map(({ values }) => values[i]))));
  const datasets = series.map(({ label, values, colour }, i) => ({
    label: visible(label),
    // A bar of any height can be seen, and so an empty bucket must have none.
    data: isHistogram ? values.map((value) => value || null) : values,
    backgroundColor: themeValue(colour) + (isHistogram ? '' : '99'),
    borderColor: themeValue(colour),
    ...(isHistogram
      ? { categoryPercentage: 0.95, maxBarThickness: 60, minBarLength: 4 }
      : { fill: i ? '-1' : 'origin', stepped: 'middle', borderWidth: 0, pointRadius: 0 }),
  }));
  const x = { stacked: true, grid: { display: false }, ticks: { color: dim, maxRotation: 0, maxTicksLimit: isHistogram ? 4 : 10, align: isHistogram ? 'center' : 'inner' } };
  if (span) markRoundTimes(x, labels.length, span);
  const y = {
    stacked: true,
    beginAtZero: true,
    grid: { color: themeValue('rule'), drawBorder: false },
    ticks: { color: dim, stepSize: tickStep(most, write), callback: (value) => (value ? write(value) : '0') },
    afterFit: (axis) => (axis.width = AXIS_WIDTH),
  };
  const label = (item) => `${item.dataset.label}: ${write(item.raw ?? 0)}`;
  return {
    type: isHistogram ? 'bar' : 'line',
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: 'index', intersect: false },
      plugins: { legend: { display: false }, tooltip: { callbacks: { label } } },
      scales: { x, y },
    },
  };
}

// `spec` has a title, a note, labels, write(value), series of {label, values, colour}, and on a
// timeline its span.
function chart(spec) {
  const entries = spec.series.map(({ label, colour }) => [label, `var(--${colour})`]);
  const caption = element('div.caption', heading('h3', spec.title, spec.note), entries.length > 1 && legend(entries));
  if (!HAS_CHART_JS) return element('div.chart', caption, plainChart(spec));

  const canvas = element('canvas');
  let drawn;
  const paint = () => {
    drawn?.destroy();
    drawn = canvas.isConnected ? new Chart(canvas, chartSettings(spec)) : null;
  };
  canvas.setAttribute('aria-label', visible(spec.title));
  painters.push(paint);
  queueMicrotask(paint);
  return element('div.chart', caption, element('div.plot', canvas));
}
