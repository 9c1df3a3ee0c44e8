// The tree that a flame graph shows. The data has a record for each line of each call, after that of
// its caller; a node here is a function, and keeps the time of each of its lines.

const [NATIVE, INTERPRETER, GPU, MARKER, PROGRAM, CALL, FILE, STREAM, WAIT] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
const [COMPUTING, IN_CALLS, WAITING] = [0, 1, 2];

const partOf = ({ kind }) => (kind === WAIT ? WAITING : kind >= CALL ? IN_CALLS : COMPUTING);
const isHosts = ({ kind }) => kind !== GPU;
const only = (part) => (record) => (isHosts(record) && partOf(record) === part ? record.own : 0);

// Each has a label, how much of a record it counts, and what there must be for it to be offered.
const FLAME_MODES = [
  ['Without idle waits', (record) => (isHosts(record) ? record.own - record.idle : 0), (record) => partOf(record) && record.own > record.idle],
  ['All thread time', (record) => (isHosts(record) ? record.own : 0), (record) => record.idle],
  ['CPU', only(COMPUTING)],
  ['I/O', only(IN_CALLS)],
  ['Waits', only(WAITING)],
  ['GPU', (record) => (isHosts(record) ? 0 : record.own)],
  ...['Memory held', 'Memory at the peak', 'Allocated'].map((label, kind) => [label, Object.assign((record) => record.heap?.[kind] ?? 0, { inBytes: true })]),
];

function recordsOf({ names, nodes, heap }) {
  const records = [];
  for (const [parent, name, kind, own, source, line, rank, idle = 0] of nodes) {
    records.push({ parent: records[parent - 1], name: names[name], key: `${kind} ${names[name]}`, kind, own, idle, rank,
      source: names[source], place: sourceLine(names[source], line) });
  }
  for (const [node, ...sizes] of heap) records[node - 1].heap = sizes.map((size, kind) => size + (records[node - 1].heap?.[kind] ?? 0));
  return records;
}

const newNode = (parent, { name, key, kind, rank }) =>
  ({ parent, name, key, kind, rank, deepestRank: rank, self: 0, total: 0, other: 0, parts: [0, 0, 0], lines: new Map(), byKey: new Map() });

// The records under which a record's time stands, in the order of the graph's rows. Inverted, it
// begins with the call or the cause rather than with each of their files.
function pathOf(record, isInverted) {
  const path = [];
  for (let step = record; step; step = step.parent) path.push(step);
  if (!isInverted) return path.reverse();
  return partOf(record) && partOf(record.parent) ? path.slice(1) : path;
}

function addRecords(nodes, records, weigh, isInverted, add) {
  for (const record of records) {
    const time = weigh(record);
    if (!time) continue;
    let node = nodes[0];
    add(node, time, record, {});
    for (const step of pathOf(record, isInverted)) {
      if (!node.byKey.has(step.key)) node.byKey.set(step.key, nodes[nodes.push(newNode(node, step)) - 1]);
      node = node.byKey.get(step.key);
      add(node, time, record, step);
    }
  }
}

// Returns the nodes, each after its parent. The records of `others` give each node its `other` time.
function frameTree(records, others, weigh, isInverted) {
  const nodes = [newNode(null, { name: 'all', kind: PROGRAM, rank: 0 })];
  addRecords(nodes, records, weigh, isInverted, (node, time, record, step) => {
    node.total += time;
    node.parts[partOf(record)] += time;
    if (step === record) node.self += time;
    if (step.place) node.lines.set(step.place, (node.lines.get(step.place) ?? 0) + time);
  });
  addRecords(nodes, others, weigh, isInverted, (node, time) => (node.other += time));
  for (const node of nodes.slice(1).reverse()) node.parent.deepestRank = Math.max(node.parent.deepestRank, node.deepestRank);
  nodes[0].start = 0;
  for (const node of nodes) {
    let start = node.start;
    node.children = [...node.byKey.values()].sort((a, b) => b.total - a.total);
    for (const child of node.children) {
      child.start = start;
      start += child.total;
    }
  }
  return nodes;
}

// Returns the matches that lie within no other, the largest first.
function markMatches(nodes, needle) {
  const has = (text) => text.toLowerCase().includes(needle);
  for (const node of nodes) {
    node.matches = Boolean(needle && node.parent && (has(node.name) || [...node.lines.keys()].some(has)));
    node.underMatch = node.matches || Boolean(node.parent?.underMatch);
  }
  return nodes.filter((node) => node.total && node.matches && !node.parent.underMatch).sort((a, b) => b.total - a.total);
}

const keysTo = (node) => {
  const keys = [];
  for (; node.parent; node = node.parent) keys.push(node.key);
  return keys.reverse();
};

// As far along the keys as the tree goes.
function nodeAlong(root, keys) {
  let node = root;
  for (const key of keys) {
    if (!node.byKey.get(key)?.total) break;
    node = node.byKey.get(key);
  }
  return node;
}

// From this node on, the frames of a runtime or library that only lead to code which is more the
// user's own.
function scaffoldingAt(node) {
  const run = [];
  const leadsOn = ({ kind, rank, deepestRank, matches, children: [child], total }) =>
    kind <= INTERPRETER && rank < deepestRank && !matches && child.total >= 0.9 * total;
  for (; leadsOn(node); node = node.children[0]) run.push(node);
  return run.length > 1 ? run : [];
}

// The frames wide enough to see, as {node, row, left, width}. One with `folded` stands for those nodes.
function layOutFrames(focus, width, folds) {
  const ancestors = [];
  for (let node = focus.parent; node; node = node.parent) ancestors.push(node);
  const frames = ancestors.reverse().map((node) => ({ node, isAbove: true }));
  if (folds && frames.length > 3) frames.splice(1, frames.length - 2, { ...frames[1], folded: ancestors.slice(1, -1) });
  frames.forEach((frame, row) => Object.assign(frame, { row, left: 0, width }));

  const scale = width / focus.total;
  for (const pending = [[focus, frames.length]]; pending.length; ) {
    const [node, row] = pending.pop();
    const run = folds && node !== focus ? scaffoldingAt(node) : [];
    frames.push({ node, row, left: (node.start - focus.start) * scale, width: node.total * scale, folded: run.length ? run : undefined });
    (run.length ? run : [node]).forEach((caller, i) => {
      for (const child of caller.children) {
        if (!(child.total * scale >= 0.5)) break;
        if (child !== run[i + 1]) pending.push([child, row + 1]);
      }
    });
  }
  return frames;
}
