// The other sections that are tables.

const transferColumns = () => [numberColumn('Read', 'read.bytes', bytes), numberColumn('Written', 'write.bytes', bytes)];

function callRows() {
  const transfers = data.interfaces.map(([via, op, ops, moved, errors, time_ns]) =>
    ({ op, on: `files, by ${via}`, ops, bytes: moved, errors, time_ns }));
  const streams = Object.entries(totals.kinds).filter(([kind]) => kind !== 'file' && kind !== 'block')
    .flatMap(([on, ops]) => Object.entries(ops).map(([op, io]) => ({ op, on, ...io })));
  const metadata = Object.entries(totals.metadata).map(([op, calls]) => ({ op, on: '', ...calls }));
  return [...transfers, ...streams, ...metadata].filter((row) => row.ops);
}

// A heading and a table, or nothing if there are no rows.
function subsection(title, name, columns, note) {
  const rows = rowsOf(name);
  return rows.length ? [heading('h3', title, note), table(name, columns, rows, { count: data.tables[name].count })] : [];
}

function showCallTotals() {
  const rows = callRows();
  if (!rows.length) return;
  section('I/O', 'times are summed over threads, and over requests for asynchronous interfaces',
    table('calls', [
      wordColumn('Call', 'op'), wordColumn('On', 'on'),
      numberColumn('Time', 'time_ns', duration, { bar: 'read' }),
      numberColumn('Count', 'ops', count), numberColumn('Bytes', 'bytes', bytes),
      numberColumn('Mean time', (row) => ratio(row.time_ns, row.ops), duration),
      numberColumn('Errors', 'errors', count),
    ], rows),
    subsection('Mounts', 'mounts', [
      nameColumn('Path', 'path'), wordColumn('Type', 'type'), wordColumn('Source', 'source'),
      numberColumn('Time', (row) => row['read.time_ns'] + row['write.time_ns'] + row['metadata.time_ns'], duration, { bar: 'read' }),
      numberColumn('Files', 'files', count), ...transferColumns(), numberColumn('Metadata', 'metadata.ops', count),
    ]),
    subsection('Failed calls', 'failures', [
      nameColumn('Path', 'path'), wordColumn('Call', 'op'), wordColumn('Error', 'error'),
      numberColumn('Count', 'count', count), numberColumn('Time', 'time_ns', duration),
    ]),
    subsection('Mapped files', 'mappings', [
      nameColumn('Path', 'path'), wordColumn('Protection', 'protection'), wordColumn('', (row) => (row.shared ? 'shared' : '')),
      numberColumn('Mappings', 'count', count), numberColumn('Length', 'bytes', bytes),
      numberColumn('Touched', 'touched_bytes', bytes, { mark: () => '~' }), numberColumn('From storage', 'storage_bytes', bytes, { mark: () => '~' }),
      numberColumn('In faults', 'fault_ns', duration, { bar: 'fault', mark: () => '~' }),
    ], 'not among the reads and writes'));
}

function showFunctions() {
  const rows = rowsOf('functions').filter((row) => row.total_computing_ns || row.total_io_ns || row.total_wait_ns);
  const ownTime = (row) => row.self_computing_ns + row.self_io_ns;
  if (!rows.length) return;
  if (!data.byName) rows.sort((a, b) => ownTime(b) - ownTime(a));
  section('Functions', `from ${counted(totals.samples, 'CPU sample')} and sampled calls; CPU time inside a call or a wait counts as that`, table('functions', [
    nameColumn('Function', 'name'),
    numberColumn('Own CPU', 'self_computing_ns', duration, { bar: 'cpu' }),
    numberColumn('Total CPU', 'total_computing_ns', duration, { bar: 'cpu' }),
    numberColumn('Total I/O', 'total_io_ns', duration, { bar: 'read' }),
    numberColumn('Total waits', 'total_wait_ns', duration, { bar: 'sleep', help: 'Idle ones too' }),
    wordColumn('Hottest line', (row) => baseName(sourceLine(row.source, row.line)), { tip: (row) => row.source ?? '' }),
    wordColumn('Module', (row) => baseName(row.module), { tip: (row) => row.module }),
  ], rows));
}

function showMemory() {
  const lines = rowsOf('memory_lines');
  const processes = rowsOf('memory').filter((row) => row['largest.anonymous_bytes'] >= 2 ** 24 || row.oom_killed);
  const part = (title, key, help) => numberColumn(title, `balance.${key}_bytes`, bytes, { help });
  if (!lines.length && !processes.length) return;
  section('Memory', processesById.size > 1 && totals.tree_peak_bytes ? `together ${bytes(totals.tree_peak_bytes)} at the peak, with shared pages counted once` : '',
    subsection('By line', 'memory_lines', [
      nameColumn('Function', 'function'), wordColumn('Line', (row) => baseName(sourceLine(row.source, row.line)), { tip: (row) => row.source ?? '' }),
      numberColumn('PID', 'pid', String), numberColumn('At the peak', 'peak_bytes', bytes, { bar: 'memory' }),
      numberColumn('Held', 'live_bytes', bytes), numberColumn('Allocated', 'allocated_bytes', bytes),
      numberColumn('Lately', 'bytes_per_second', perSecond(signed(bytes))),
    ], 'the sampled heap'),
    processes.length > 0 && [heading('h3', 'By process', 'the heap, less what is untouched or swapped, plus the rest, is what is resident'), table('memory', [
      numberColumn('PID', 'pid', String), wordColumn('When', (row) => (row['balance.at_peak'] ? 'at its peak' : 'at the end')),
      part('Resident', 'resident'), part('Heap', 'heap'), part('Untouched', 'untouched', 'Reserved, but never touched'),
      part('Swapped', 'swapped'), part('Files', 'file', 'File mappings'), part('Shared', 'shared', 'Shared memory'),
      part('Free lists', 'freed', 'Freed, but kept by the allocator'),
      part('Other', 'other', 'Stacks, static data, overhead, and allocators that cannot be seen'),
      numberColumn('Copied', 'copied_bytes', bytes, { help: 'Inherited pages that were copied on write' }),
      numberColumn('Limit', 'limit_bytes', bytes), wordColumn('Of', 'limit'),
    ], processes)]);
}

function showRuns() {
  const runs = [...rowsOf('runs').filter((run) => !run.launcher), ...rowsOf('ranks')];
  if (runs.length < 2) return;
  const stateOf = (run) => (processesById.has(run.process) ? endOf(processesById.get(run.process)) : '');
  section('Ranks', '', element('p', data.imbalance), table('runs', [
    numberColumn('Rank', (run) => run.rank ?? undefined, String), wordColumn('Host', 'host'), nameColumn('Command', 'command'),
    wordColumn('State', stateOf),
    numberColumn('Elapsed', 'elapsed_ns', duration, { bar: 'other' }), numberColumn('CPU', 'cpu_ns', duration, { bar: 'cpu' }),
    numberColumn('Storage I/O', 'storage_wait_ns', duration, { bar: 'read' }), ...transferColumns(),
  ], runs));
}

function showProcesses() {
  const processes = rowsOf('processes');
  if (!processes.length) return;
  const depths = new Map();
  for (const { id, parent } of processes) depths.set(id, (depths.get(parent) ?? -1) + 1);
  const hasHosts = processes.some(({ host }) => host !== processes[0].host);
  const shared = () => [numberColumn('CPU', 'cpu_ns', duration, { bar: 'cpu' }), numberColumn('I/O time', 'io_wait_ns', duration, { bar: 'read' }), ...transferColumns()];
  section('Processes', '',
    table('processes', [
      nameColumn('Command', 'command', { indent: ({ id }) => depths.get(id) }), numberColumn('PID', 'pid', String),
      numberColumn('Rank', rankOf, String),
      wordColumn('Host', (process) => (hasHosts ? process.host : '')),
      wordColumn('State', (process) => endOf(process) + (process.outside ? ', no agent' : '')),
      numberColumn('Elapsed', 'elapsed_ns', duration), ...shared(), numberColumn('Peak memory', 'usage.peak_resident_bytes', bytes),
    ], processes),
    rowsOf('threads').length > processes.length && subsection('Threads', 'threads', [
      nameColumn('Name', 'name'), numberColumn('PID', 'pid', String), numberColumn('TID', 'tid', String),
      numberColumn('Threads', 'threads', count, { help: 'A row includes the ended threads whose place it took' }),
      numberColumn('Lifetime', 'thread_ns', duration), ...shared(),
    ]));
}

// A row of another table goes by its name, or else by its texts.
function labeller(name) {
  const texts = (row) => Object.values(row).filter((value) => value && typeof value === 'string');
  const labelOf = (row) => [row.name ?? texts(row).join(' '), row.pci_address].filter(Boolean).join(' ');
  const labels = new Map(rowsOf(name).map((row) => [row.id, labelOf(row)]));
  return (id) => labels.get(id) ?? '';
}

// For a table that this script knows nothing about, from its description.
function describedColumns(name) {
  return data.tables[name].columns.flatMap(({ name: key, help, refers }) => {
    const example = rowsOf(name).find((row) => row[key] !== null)?.[key];
    const title = titleOf(key);
    if (key === 'id' || refers === 'processes' || /^(start|end|first|last)_ns$/.test(key)) return [];
    if (refers) {
      const labelOf = labeller(refers);
      return nameColumn(title, (row) => labelOf(row[key]), { help });
    }
    if (typeof example === 'string') return (/^(name|path|function|source)$/.test(key) ? nameColumn : wordColumn)(title, key, { help });
    if (typeof example === 'boolean') return wordColumn(title, (row) => (row[key] ? 'yes' : ''), { help });
    if (example?.buckets) {
      const percentiles = ['p50', 'p99'].map((p) => numberColumn(`${title} ${p}`, (row) => row[key][p], unitOf(key), { help, mark: (row) => !isExact(row[key][p]) && '~' }));
      return name === 'histograms' ? [numberColumn('Count', (row) => row[key].count, count), ...percentiles] : percentiles;
    }
    return numberColumn(title, key, /^(pid|tid|line|(numa_)?node)$/.test(key) ? String : unitOf(key), { help, always: key === 'value' });
  });
}

const OTHER_SECTIONS = [['GPU', /^gpu/], ['Queues', /^queue/],
  ['Waits', /^(verdict|waits|blocked|thread_causes|slowest_calls|holds|peers)$/], ['Memory', /^memory/], ['Counters', /^(counters|gauges|histograms|phases)$/], ['More', /./]];

function showOtherTables(wanted) {
  const sectionOf = (name) => OTHER_SECTIONS.find(([, pattern]) => pattern.test(name))[0];
  const names = Object.keys(data.tables).filter((name) => !data.tables[name].core && sectionOf(name) === wanted);
  if (names.length) section(wanted, '', names.flatMap((name) => subsection(titleOf(name), name, describedColumns(name))));
}
