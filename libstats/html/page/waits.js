// What threads waited for: by line, by the holders of locks, by peer, and at the snapshot.

const siteColumns = () => [
  nameColumn('Function', 'function'),
  wordColumn('Line', (row) => baseName(sourceLine(row.source, row.line) || row.module || ''), { tip: (row) => row.source ?? row.module ?? '' }),
];

// The holders' stacks, summed by line.
function holderRows() {
  const lines = new Map();
  for (const row of rowsOf('holds')) {
    const key = JSON.stringify([row.object, row.cause, row.function, row.source, row.line]);
    lines.set(key, { ...row, time_ns: row.time_ns + (lines.get(key)?.time_ns ?? 0) });
  }
  return [...lines.values()].sort((a, b) => b.time_ns - a.time_ns);
}

function showWaits() {
  const mark = (row) => row.estimated && '~';
  const waits = rowsOf('waits').filter(({ cause }) => cause !== 'io').sort((a, b) => b.blamed_ns - a.blamed_ns || b.time_ns - a.time_ns);
  const holders = holderRows();
  if (!waits.length && !rowsOf('peers').length) return;
  section('Waits', 'summed over threads; calls on files are under Files',
    waits.length && table('waits', [
      ...siteColumns(), wordColumn('Cause', 'cause'), nameColumn('For', 'object'),
      numberColumn('To blame', 'blamed_ns', duration, { bar: 'sleep', mark, help: 'The part that is taken to have held the job up' }),
      numberColumn('Idle', (row) => row.time_ns - row.blamed_ns, duration, { mark }),
    ], waits, { count: waits.length + data.tables.waits.count - rowsOf('waits').length }),
    holders.length && [heading('h3', 'Holders of locks', 'what they did while others waited'), table('holds', [
      nameColumn('Lock', 'object'), ...siteColumns(), wordColumn('Doing', 'cause'), numberColumn('Others waited', 'time_ns', duration, { bar: 'lock' }),
    ], holders)],
    subsection('Peers', 'peers', [
      nameColumn('Address', 'address'), numberColumn('Waited', 'wait_ns', duration, { bar: 'peer' }),
      numberColumn('Read', 'read.bytes', bytes), numberColumn('Reads', 'read.ops', count),
      numberColumn('Written', 'write.bytes', bytes), numberColumn('Writes', 'write.ops', count),
      numberColumn('Errors', (row) => row['read.errors'] + row['write.errors'], count),
    ]));
}

function showSlowestCalls() {
  const rows = rowsOf('slowest_calls');
  if (!rows.length) return;
  section('Slowest calls', 'single calls and waits, whatever is selected', table('slowest_calls', [
    numberColumn('Took', 'time_ns', duration, { bar: 'read' }), numberColumn('At', (row) => Math.max(row.start_ns - totals.start_ns, 0), instant),
    wordColumn('Call', (row) => (row.op === 'wait' ? row.cause : row.op)), nameColumn('On', (row) => row.object || row.path),
    numberColumn('PID', 'pid', String), numberColumn('TID', 'tid', String),
  ], rows));
}

// A thread that is in an I/O call is under "In flight".
function showBlocked() {
  const inCalls = new Set(rowsOf('in_flight').map(({ process, tid }) => `${process} ${tid}`));
  const threads = rowsOf('blocked').filter(({ process, tid, cause }) => cause !== 'cpu' && !inCalls.has(`${process} ${tid}`));
  const articles = threads.sort((a, b) => b.elapsed_ns - a.elapsed_ns).slice(0, MOST_STACKS).map((thread) =>
    stackArticle(thread, `${thread.cause} ${thread.object}`, thread.holder_tid ? `, held by thread ${thread.holder_tid}` : ''));
  if (threads.length) section('Blocked', threads.length > MOST_STACKS ? `the longest ${MOST_STACKS} of ${count(threads.length)}` : 'threads that were waiting', articles);
}
