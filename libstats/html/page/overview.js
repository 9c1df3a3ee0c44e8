// The first screen: what ran, where the time went, what to fix and what was not measured.

function endOf(process) {
  if (process.state === 'exited') return `exited ${process.exit_code ?? ''}`;
  if (process.state === 'killed') return `killed by signal ${process.signal ?? '?'}`;
  return process.state === 'gone' ? 'ended, status unknown' : process.state;
}

const processesById = new Map(rowsOf('processes').map((process) => [process.id, process]));
const rankOf = (process) => (data.ranks > 1 ? process?.rank ?? undefined : undefined);
const withRank = (process, text) => (rankOf(process) === undefined ? text : `rank ${process.rank}: ${text}`);

const card = (label, value, detail) =>
  element('div.card', element('span.dim', label), element('b', value), element('span.dim', detail));

function ioCard(label, io, noun) {
  const rate = ratio(io.bytes, totals.elapsed_ns / 1e9);
  if (io.ops === null) return card(label, bytes(io.bytes), 'not measured');
  return card(label, bytes(io.bytes), io.ops ? `${counted(io.ops, noun)}, ${bytes(rate)}/s` : `no ${noun}s`);
}

// By cause: its label, and its colour.
const CAUSES = {
  cpu: ['computing', 'cpu'], io: ['file I/O', 'read'], fault: ['page faults', 'fault'], lock: ['locks', 'lock'],
  gil: ['the GIL', 'match'], thread: ['waiting for threads', 'other'], child: ['waiting for children', 'child'],
  peer: ['peers', 'peer'], sleep: ['asleep', 'sleep'], event: ['waiting for events', 'event'], run_queue: ['waiting for a CPU', 'system'],
  mpi: ['MPI', 'good'], gpu: ['waiting for a GPU', 'memory'], unknown: ['unknown', 'dim'],
};

// Each part is a label, a time, a colour, and whether it is estimated.
function timeParts() {
  const { cpu_ns: computing, io_ns: io, other_ns: other } = totals.time_split;
  const storage = Math.min(totals.storage_wait_ns, io);
  const estimated = (cause) => sum(rowsOf('thread_causes').filter((row) => row.estimated && row.cause === cause.replace('_', '-')).map((row) => row.time_ns));
  const causes = Object.entries(CAUSES).map(([cause, [label, colour]]) => {
    const ns = totals.causes?.[`${cause}_ns`];
    return [label, ns, colour, cause !== 'unknown' && estimated(cause) > ns / 10];
  });
  if (causes.some(([, ns]) => ns)) return causes;
  return io === null || other === null ? []
    : [['computing', computing, 'cpu'], ['file I/O', storage, 'read'], ['pipes, sockets and devices', io - storage, 'write'], ['idle or waiting', other, 'other']];
}

function threadTime() {
  const parts = timeParts().filter(([, ns]) => ns);
  if (!parts.length || !totals.thread_ns) return null;
  const whole = sum(parts.map(([, ns]) => ns));
  return element('div.card',
    element('span.dim', `Thread time: ${duration(totals.thread_ns)}, summed over ${counted(sum(rowsOf('processes').map((p) => p.threads)), 'thread')}`),
    element('div.split', parts.map(([, ns, colour]) =>
      styled(element('div'), { flex: `${(1000 * ns) / whole} 0 0`, background: `var(--${colour})` }))),
    legend(parts.map(([label, ns, colour, isEstimated]) => [`${isEstimated ? '~' : ''}${percent(ns / whole)} ${label}`.replace('~<', '<'), `var(--${colour})`])));
}

// Idleness is no cost, so it comes last however long it was.
function verdict() {
  const lines = [false, true].flatMap((idle) => rowsOf('verdict').filter((line) => line.idle === idle));
  if (!lines.length) return null;
  return element('div.card.verdict',
    element('b', `Where the ${duration(lines[0].whole_ns)} went`),
    lines.map(({ text, time_ns: ns, whole_ns: whole, idle }) =>
      element(idle ? 'p.dim' : 'p',
        styled(element('span', percent(ns / whole)), { 'background-size': `${(100 * ns) / whole}% 3px` }),
        element('span', text))));
}

// To the millisecond however late, as a selection or a cut needs it.
const instant = (ns) => (ns < 1e9 ? duration(ns) : `${(ns / 1e9).toFixed(3)} s`);

function showOverview() {
  const processes = rowsOf('processes');
  const runs = rowsOf('runs');
  const first = processes[0];
  const command = first?.command ?? 'No process';
  const hosts = new Set(processes.map(({ host }) => host));
  const facts = [
    counted(processes.length, 'process', 'processes'),
    runs.length + rowsOf('ranks').length > 1 && (data.ranks ? counted(data.ranks, 'rank') : counted(runs.length, 'run')),
    hosts.size > 1 ? counted(hosts.size, 'host') : first?.host,
    totals.start_ns && new Date(totals.start_ns / 1e6).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' }),
    'cut_from' in data ? `a cut of the run, by estimate; its times count from ${instant(data.cut_from)}`
      : runs.some((run) => run.window) && 'a window of the run',
  ].filter(Boolean);
  const tone = first?.state === 'killed' || first?.exit_code ? 'bad' : 'good';

  document.title = `${visible(command).slice(0, 80)} \u00b7 ais-stats`;
  document.querySelector('main').append(element('header',
    element('h1', command),
    element('p.dim', first && !data.merged && element(`span.${tone}`, `${endOf(first)} \u00b7 `), facts.join(' \u00b7 ')),
    data.failures && element('p.bad', data.failures),
    verdict(),
    element('div.cards',
      card('Elapsed', duration(totals.elapsed_ns), 'by the wall clock'),
      card('CPU time', duration(totals.cpu_ns), `user ${duration(totals.usage.user_ns)}, system ${duration(totals.usage.system_ns)}`),
      card('Peak memory', bytes(totals.usage.peak_resident_bytes), processes.length > 1 ? 'of the largest process' : 'resident'),
      ioCard('Read from files', totals.read, 'read'),
      ioCard('Written to files', totals.write, 'write')),
    threadTime()));
}

const callSite = (row) =>
  [row.function, row.source ? sourceLine(row.source, row.line) : baseName(row.module ?? '')].filter(Boolean).join('  ');

function showFindings() {
  const findings = rowsOf('findings').map((finding) =>
    element('article.finding',
      element('code', finding.id),
      finding.elapsed_ns && element('span.dim', `${duration(finding.elapsed_ns)} at stake`),
      element('p', finding.message),
      finding.path && !finding.message.includes(finding.path) && element('pre.dim', `on ${finding.path}`),
      finding.function && element('pre.dim', `at ${callSite(finding)}${finding.callee ? `, which calls ${finding.callee}` : ''}`),
      finding.remedy && element('p', element('b', 'Fix: '), finding.remedy)));
  section('Findings', findings.length > 1 && 'ranked by the elapsed time at stake',
    findings.length ? findings : element('p.dim', 'No known fault was found in what was measured.'));
}

function showGaps() {
  const gaps = rowsOf('gaps').map((gap) =>
    element('article', element('code', gap.id), gap.count > 1 && element('span.dim', `count: ${count(gap.count)}`), element('p', gap.message)));
  if (gaps.length) section('Gaps', 'what was not measured', gaps);
}

const MOST_STACKS = 50;

const stackArticle = (row, title, more = '') =>
  element('article',
    element('code', withRank(processesById.get(row.process), title)),
    element('span.dim', `for ${duration(row.elapsed_ns)}, pid ${row.pid}, thread ${row.tid}${more}`),
    row.stack.length && element('details', element('summary.dim', callSite(row.stack[0])),
      row.stack.slice(1).map((frame) => element('pre.dim', callSite(frame)))));

function showCalls() {
  const calls = rowsOf('in_flight').slice(0, MOST_STACKS).map((call) => stackArticle(call, `${call.op} ${call.path ?? ''}`));
  const all = data.tables.in_flight?.count;
  if (calls.length) section('In flight', all > calls.length ? `the longest ${calls.length} of ${count(all)}` : 'calls that had not returned', calls);
}
