// The time axis: a lane for each thread, and a selection of time and threads that narrows the page.

const MOST_THREAD_LANES = 32;
const LEAST_DRAG = 4;
const IDLE_CAUSES = ['thread', 'child', 'sleep', 'event'];

// Times are nanoseconds from the start. The others are a menu's value, or '' for all.
const EVERYTHING = { from: 0, to: data.span, rank: '', process: '', thread: '' };
const selection = settings('selection', EVERYTHING);

// Each is given the flame graph's records with the selection's times, or null for the whole run.
const narrowers = [];

const tracks = (data.log?.tracks ?? []).map(({ process, tid, name, spans: numbers }) => {
  const spans = [];
  for (let i = 0, end = 0; i < numbers.length; i += 5) {
    const start = end + numbers[i] * 1000;
    const [node, cause] = data.log.samples[numbers[i + 3] - 1];
    end = start + numbers[i + 1] * 1000;
    spans.push({ start, end, weight: numbers[i + 2] * 1000, node, cause, isInstant: numbers[i + 4] || start === end });
  }
  return { process, key: `${process} ${tid}`, label: `${tid} ${name}`, spans,
    work: sum(spans.map(({ cause, weight }) => (IDLE_CAUSES.includes(cause) ? 0 : weight))) };
});

const isChosen = ({ process, key }) =>
  [[selection.rank, processesById.get(process)?.rank], [selection.process, process], [selection.thread, key]]
    .every(([wanted, own]) => wanted === '' || wanted === String(own));

function selectedRecords(records, idleShares) {
  const from = selection.from || -1;
  const to = selection.to < data.span ? selection.to : Infinity;
  for (const record of records) record.own = 0;
  for (const { spans } of tracks.filter(isChosen)) {
    for (const { start, end, weight, node, isInstant } of spans) {
      if (!node || end <= from) continue;
      if (start > to) break;
      records[node - 1].own += weight * (isInstant ? end <= to : (Math.min(end, to) - Math.max(start, from)) / (end - start));
    }
  }
  records.forEach((record, i) => (record.idle = record.own * idleShares[i]));
  return records;
}

let refreshSelection = () => {};
function select(change) {
  Object.assign(selection, change);
  refreshSelection();
}

// For each pixel, the cause that has most of it.
function causesAcross({ spans }, width) {
  const times = new Map();
  const scale = width / data.span;
  for (const { start, end, cause } of spans) {
    if (!times.has(cause)) times.set(cause, new Float32Array(width));
    const pixels = times.get(cause);
    for (let x = Math.floor(start * scale); x < end * scale && x < width; x++) pixels[x] += Math.min(end * scale, x + 1) - Math.max(start * scale, x);
  }
  const all = [...times];
  return Array.from({ length: width }, (_, x) => all.reduce((best, next) => (next[1][x] > (best?.[1][x] ?? 0) ? next : best), null)?.[0]);
}

function threadLanes() {
  const canvas = withProperties(element('canvas'), { ariaLabel: 'Threads' });
  const note = element('small');
  const lookOf = (cause) => CAUSES[cause.replace('-', '_')] ?? CAUSES.unknown;
  let lanes = [];
  let drawnFor;

  function paint() {
    const chosen = tracks.filter(isChosen);
    const busiest = new Set([...chosen].sort((a, b) => b.work - a.work).slice(0, MOST_THREAD_LANES));
    const width = Math.max(canvas.clientWidth - AXIS_WIDTH, 0);
    lanes = chosen.filter((track) => busiest.has(track)).map((track) => ({ track, causes: causesAcross(track, width) }));
    note.textContent = lanes.length < chosen.length ? `the busiest ${lanes.length} of ${count(chosen.length)}` : '';

    const context = prepareCanvas(canvas, Math.max(lanes.length, 1) * LANE_HEIGHT);
    const colours = new Map(present.map((cause) => [cause, themeValue(lookOf(cause)[1])]));
    lanes.forEach(({ track, causes }, row) => {
      context.fillStyle = themeValue('dim');
      drawLabel(context, track.label, 0, (row + 0.5) * LANE_HEIGHT, AXIS_WIDTH - 6);
      causes.forEach((cause, x) => {
        if (cause) withProperties(context, { fillStyle: colours.get(cause) }).fillRect(AXIS_WIDTH + x, row * LANE_HEIGHT, 1, LANE_HEIGHT - 2);
      });
    });
  }

  const present = [...new Set(tracks.flatMap(({ spans }) => [...new Set(spans.map(({ cause }) => cause))]))];
  addTip(canvas, (x, y) => {
    const lane = lanes[Math.floor(y / LANE_HEIGHT)];
    const cause = lane?.causes[Math.floor(x - AXIS_WIDTH)];
    return lane && [lane.track.label, processesById.get(lane.track.process)?.command.slice(0, 200), cause && lookOf(cause)[0]];
  });
  canvas.onclick = ({ offsetY }) => {
    const key = lanes[Math.floor(offsetY / LANE_HEIGHT)]?.track.key;
    if (key) select({ thread: selection.thread === key ? '' : key });
  };
  painters.push(paint);
  narrowers.push(() => {
    const filters = [selection.rank, selection.process, selection.thread].join();
    if (filters !== drawnFor) paint();
    drawnFor = filters;
  });
  return element('div.lanes',
    element('div.caption', element('h3', 'Threads', note), legend(present.map((cause) => [lookOf(cause)[0], `var(--${lookOf(cause)[1]})`]))),
    element('div.drawing', canvas));
}

function shade(timeline, from, to) {
  timeline.classList.toggle('has-range', from > 0 || to < data.span);
  styled(timeline, { '--from': from / data.span, '--to': to / data.span });
}

function followDrags(timeline) {
  styled(timeline, { '--axis': `${AXIS_WIDTH}px` });
  timeline.onpointerdown = (down) => {
    const area = down.target.closest('.plot, .drawing');
    if (!area || down.button) return;
    const axis = area.querySelector('canvas') ? AXIS_WIDTH : 0;
    const left = area.getBoundingClientRect().left + axis;
    const timeAt = ({ clientX }) => Math.round(Math.min(Math.max((clientX - left) / (area.clientWidth - axis), 0), 1) * data.span);
    const rangeTo = (event) => [timeAt(down), timeAt(event)].sort((a, b) => a - b);
    const isDrag = (event) => Math.abs(event.clientX - down.clientX) >= LEAST_DRAG && timeAt(event) !== timeAt(down);
    const drag = new AbortController();
    const listen = (type, act) => addEventListener(type, act, { signal: drag.signal, capture: true });
    listen('pointermove', (event) => isDrag(event) && shade(timeline, ...rangeTo(event)));
    listen('pointercancel', () => (drag.abort(), select({})));
    listen('pointerup', (event) => {
      // The click that follows a drag is no click on a bar.
      setTimeout(() => drag.abort());
      if (!isDrag(event)) return;
      const [from, to] = rangeTo(event);
      listen('click', (click) => click.stopPropagation());
      select({ from, to });
    });
  };
}

function timeBox(label, key) {
  const box = withProperties(element('input.seconds'), { type: 'number', min: 0, step: 'any', ariaLabel: `${label}, in seconds` });
  box.onchange = () => select({ [key]: box.value === '' ? EVERYTHING[key] : Math.min(Math.max(box.value * 1e9, 0), data.span) });
  narrowers.push(() => (box.value = selection[key] === EVERYTHING[key] ? '' : +(selection[key] / 1e9).toFixed(6)));
  return element('label', `${label} `, box, ' s');
}

// Each option is a value and a label.
function menu(label, all, options, choose) {
  const made = element('select', [['', all], ...options].map(([value, text]) => withProperties(element('option', text.slice(0, 60)), { value })));
  return withProperties(made, { ariaLabel: label, onchange: () => choose(made.value) });
}

function filterMenu(label, all, key, options) {
  const made = menu(label, all, [...new Map(options)], (value) => select({ [key]: value }));
  narrowers.push(() => (made.value = selection[key]));
  return made.length > 2 && made;
}

function phaseMenu() {
  const passes = data.spans.find(({ table }) => table === 'phase_spans')?.rows.slice(0, 1000) ?? [];
  const rangeOf = ([, , from, length]) => ({ from, to: from + length });
  const made = menu('Phase', 'Any phase', passes.map(([, name, start], i) => [i, `${name} at ${duration(start)}`]),
    (value) => select(value ? rangeOf(passes[value]) : { from: 0, to: data.span }));
  const isSelected = (pass) => Object.entries(rangeOf(pass)).every(([key, time]) => selection[key] === time);
  narrowers.push(() => (made.selectedIndex = passes.findIndex(isSelected) + 1));
  return passes.length && made;
}

// The rows of a narrowed table. `keysOf` gives the rows under which a record's time stands.
function sumRecords(records, keysOf) {
  const rows = new Map();
  for (const record of records.filter(({ own }) => own)) {
    for (const [key, labels] of new Map(keysOf(record).map((some) => [JSON.stringify(Object.values(some)), some]))) {
      if (!rows.has(key)) rows.set(key, { ...labels, own: 0, parts: [0, 0, 0] });
      const row = rows.get(key);
      row.parts[partOf(record)] += record.own;
      if (row.name === record.name) row.own += record.own;
    }
  }
  return [...rows.values()].sort((a, b) => b.own - a.own || sum(b.parts) - sum(a.parts));
}

const partColumn = (title, part, bar) => numberColumn(title, (row) => Math.round(row.parts[part]), duration, { bar });
const codeAbove = (record) => pathOf(record, false).filter(({ kind }) => kind <= MARKER);

function waitLabels(record) {
  const site = codeAbove(record).reduce((best, next) => (next.rank >= best.rank ? next : best), { rank: -1 });
  const hasObject = record.parent.kind === WAIT;
  return { site: site.name, place: baseName(site.place ?? ''), cause: (hasObject ? record.parent : record).name.slice(1, -1), object: hasObject ? record.name : '' };
}

// By section: the columns of its table for a selection, and the rows that a record counts in.
const NARROWED_TABLES = {
  functions: [
    () => [nameColumn('Function', 'name'), numberColumn('Own CPU', (row) => Math.round(row.own), duration, { bar: 'cpu' }),
      partColumn('Total CPU', COMPUTING, 'cpu'), partColumn('Total I/O', IN_CALLS, 'read'), partColumn('Total waits', WAITING, 'sleep')],
    (record) => codeAbove(record).map(({ name }) => ({ name })),
  ],
  files: [
    () => [nameColumn('Path', 'path'), wordColumn('Call', 'call'), partColumn('Time', IN_CALLS, 'read')],
    ({ kind, name, parent }) => (kind === FILE || kind === STREAM ? [{ path: name, call: parent.name.slice(1, -1) }] : []),
  ],
  waits: [
    () => [nameColumn('Function', 'site'), wordColumn('Line', 'place'), wordColumn('Cause', 'cause'), nameColumn('For', 'object'), partColumn('Time', WAITING, 'sleep')],
    (record) => (record.kind === WAIT ? [waitLabels(record)] : []),
  ],
};

function narrowTables(records) {
  for (const [id, [columns, keysOf]] of Object.entries(NARROWED_TABLES)) {
    const place = document.getElementById(id);
    place?.querySelector('.selected')?.remove();
    place?.classList.toggle('narrowed', Boolean(records));
    if (!records) continue;
    place?.append(element('div.selected', element('p.dim', 'In the selection, estimated from the samples.'),
      table(`selected ${id}`, columns(), sumRecords(records, keysOf))));
  }
}

// After every section that it narrows.
function showSelection() {
  const timeline = document.getElementById('timeline');
  if (!timeline || !tracks.length) return;

  const records = recordsOf(data.flame);
  const idleShares = records.map(({ own, idle }) => (own ? idle / own : 0));
  const processes = tracks.flatMap(({ process }) => processesById.get(process) ?? []);
  const status = withProperties(element('span.dim'), { ariaLive: 'polite' });
  const reset = button('Select all', () => select(EVERYTHING));
  timeline.firstChild.after(element('div.controls', timeBox('From', 'from'), timeBox('To', 'to'), phaseMenu(),
    filterMenu('Rank', 'All ranks', 'rank', processes.filter((process) => rankOf(process) !== undefined).map(({ rank }) => [rank, `rank ${rank}`])),
    filterMenu('Process', 'All processes', 'process', processes.map(({ id, pid, command }) => [id, `${pid} ${command}`])),
    filterMenu('Thread', 'All threads', 'thread', tracks.map(({ key, label }) => [key, label])), reset, status));
  timeline.append(threadLanes());
  followDrags(timeline);
  narrowers.push(narrowTables);

  refreshSelection = () => {
    const isAll = Object.keys(EVERYTHING).every((key) => selection[key] === EVERYTHING[key]);
    const isEmpty = selection.to <= selection.from;
    const selected = isAll || isEmpty ? null : selectedRecords(records, idleShares);
    status.textContent = isEmpty ? 'The selection must end after it starts; this is the whole run.'
      : isAll ? 'Drag over a chart, or click a bar, to narrow the page.'
        : `${duration(selection.to - selection.from)} selected, for the flame graph, waits, files and functions. The rest is of the whole run.`;
    enable(reset, !isAll);
    shade(timeline, ...(isEmpty ? [0, data.span] : [selection.from, selection.to]));
    for (const narrow of narrowers) narrow(selected);
  };
  refreshSelection();
}
