// The page of a diff: the totals, the flame graph coloured by change, and the lists.

const DIFF_CARDS = [
  ['Elapsed', (side) => side.elapsed_ns, duration], ['CPU time', (side) => side.cpu_ns, duration],
  ['Peak memory', (side) => side.usage.peak_resident_bytes, bytes],
  ['Read from files', (side) => side.read.bytes, bytes], ['Written to files', (side) => side.write.bytes, bytes],
];

// The measures that are shown under another name than their own, or not at all.
const MEASURE_TITLES = {
  self_computing_ns: 'Own CPU', total_computing_ns: 'Total CPU', total_io_ns: 'Total I/O', total_wait_ns: 'Total waits',
  ops: 'Calls', 'read.bytes': 'Read', 'write.bytes': 'Written', self_ns: '', self_cpu_ns: '', total_cpu_ns: '',
};
const DIFF_NOTES = {
  critical_path: 'elapsed time', memory_lines: 'heap held at the peak',
  functions: 'own CPU and I/O time', waits: 'idle waits aside; Time includes them',
};

function showDiffOverview() {
  const { before, after } = data.diff.totals;
  const changeOf = (from, to, write) => (from === null || to === null ? '' : from === to ? ', the same' : `, ${signed(write)(to - from)}`);
  document.title = `${visible(data.sides[1].command).slice(0, 80)} \u00b7 ais-stats diff`;
  document.querySelector('main').append(element('header',
    data.sides.map(({ command }, i) => element('h1', element('small', i ? 'After ' : 'Before '), command)),
    data.diff.waits === null && element('p.dim', 'Waits are not compared: one of the two has no record of them.'),
    element('div.cards', DIFF_CARDS.map(([label, value, write]) =>
      card(label, write(value(after)), `was ${write(value(before))}${changeOf(value(before), value(after), write)}`)))));
}

function showVerdictChanges(name) {
  const words = { added: 'new', removed: 'gone', kept: 'still' };
  const articles = data.diff[name].map(({ id, message, status }) =>
    element(status === 'removed' ? 'article' : 'article.finding', element('code', id), element('span.dim', words[status]), element('p', message)));
  if (articles.length) section(titleOf(name), '', articles);
}

const measureOf = (side, key) => key.split('.').reduce((value, part) => value?.[part], side);

function showChanges(name) {
  const rows = data.diff[name]?.filter(({ noise }) => !noise);
  if (!rows?.length) return;
  const [label, detail] = Object.keys(rows[0]).filter((key) => typeof rows[0][key] === 'string' && !/^status$|_base64$/.test(key));
  const [first, ...others] = Object.entries(rows[0].before ?? rows[0].after)
    .flatMap(([key, value]) => (value && typeof value === 'object' ? Object.keys(value).map((part) => `${key}.${part}`) : key));
  const change = (title, key, more) => numberColumn(title, (row) => measureOf(row.delta, key), signed(unitOf(key)), more);
  section(titleOf(name), DIFF_NOTES[name], table(name, [
    nameColumn(titleOf(label), label), ...(detail ? [wordColumn(titleOf(detail), detail)] : []),
    ...('line' in rows[0] ? [numberColumn('Line', (row) => row.line ?? undefined, String)] : []),
    ...['before', 'after'].map((side) => numberColumn(titleOf(side), (row) => measureOf(row[side], first), unitOf(first), { always: true })),
    change('Change', first, { bar: 'other' }),
    ...others.filter((key) => MEASURE_TITLES[key] !== '').map((key) => change(MEASURE_TITLES[key] ?? titleOf(key), key)),
  ], rows));
}

function showDiff() {
  const [before, after] = data.sides;
  showDiffOverview();
  showVerdictChanges('findings');
  showFlame([before.flame, after.flame], FLAME_MODES.filter(([label, { inBytes }]) =>
    (inBytes ? data.diff.memory_lines : before.waits === after.waits || ['CPU', 'I/O', 'GPU'].includes(label))));
  for (const name of Object.keys(data.diff)) if (!['schema', 'totals', 'findings', 'gaps'].includes(name)) showChanges(name);
  showVerdictChanges('gaps');
}
