// The flame graph, with callers above callees. Node 0 is the whole profile; a parent's number is
// below its children's, so sums are one loop and nothing recurses.

const FRAME_HEIGHT = 19;
const [NATIVE, INTERPRETER, GPU, MARKER, PROGRAM, CALL, FILE, STREAM] = [0, 1, 2, 3, 4, 5, 6, 7];

// By kind: the legend's label, the hue, how far it varies by name, and the saturation.
const FRAME_LOOKS = [
  ['native code', 18, 26, 82], ['interpreted code', 95, 45, 42], ['GPU', 325, 20, 55],
  ['not code', 220, 0, 10], ['', 220, 0, 16], ['I/O call', 212, 0, 82], ['file', 192, 12, 58],
  ['pipe, socket or device', 262, 0, 60],
];
const isWait = (node) => node.kind >= CALL;
const isComputing = (node) => node.kind !== GPU && !isWait(node);
const isStream = (node) => node.kind === STREAM;
const isStorage = (node) => isWait(node) && !isStream(node);

// Each has a label, what it counts, and, if that is less, what there must be for it to be offered.
// Idle workers wait on pipes and sockets, so the first leaves those out.
const FLAME_MODES = [
  ['CPU + storage I/O', (node) => isComputing(node) || isStorage(node), isStorage],
  ['CPU + all I/O', (node) => isComputing(node) || isWait(node), isStream],
  ['CPU', isComputing],
  ['I/O wait', isWait],
  ['GPU', (node) => node.kind === GPU],
];

function flameNodes() {
  const { names, nodes: rows } = data.flame;
  const nodes = [{ name: 'all', kind: PROGRAM, own: 0, depth: 0, children: [] }];
  for (const [number, name, kind, own, source, line] of rows) {
    const parent = nodes[number];
    const node = { parent, name: names[name], kind, own, source: names[source], line, depth: parent.depth + 1, children: [] };
    parent.children.push(node);
    nodes.push(node);
  }
  return nodes;
}

// Sets each node's `total`, its `waiting` part of that, and its `start` among its siblings.
function weighNodes(nodes, counts) {
  for (const node of nodes) {
    node.self = node.total = counts(node) ? node.own : 0;
    node.waiting = isWait(node) ? node.self : 0;
  }
  for (let i = nodes.length - 1; i > 0; i--) {
    nodes[i].parent.total += nodes[i].total;
    nodes[i].parent.waiting += nodes[i].waiting;
  }
  nodes[0].start = 0;
  for (const node of nodes) {
    let start = node.start;
    for (const child of node.children.sort((a, b) => b.total - a.total)) {
      child.start = start;
      start += child.total;
    }
  }
}

// Returns the time under the matches, counting a match within a match once.
function markMatches(nodes, needle) {
  let matched = 0;
  for (const node of nodes) {
    node.matches = Boolean(needle && node.parent && node.name.toLowerCase().includes(needle));
    node.underMatch = node.matches || Boolean(node.parent?.underMatch);
    if (node.underMatch) matched += node.self;
  }
  return matched;
}

// The frames wide enough to see, as {node, left, width}.
function layOutFrames(focus, width) {
  const frames = [];
  const scale = width / focus.total;
  for (let node = focus.parent; node; node = node.parent) frames.push({ node, left: 0, width, isAbove: true });
  for (const pending = [focus]; pending.length; ) {
    const node = pending.pop();
    frames.push({ node, left: (node.start - focus.start) * scale, width: node.total * scale });
    for (const child of node.children) {
      if (child.total * scale < 0.5) break;
      pending.push(child);
    }
  }
  return frames;
}

function frameColour(kind, shade, lightness) {
  const [, hue, spread, saturation] = FRAME_LOOKS[kind];
  return `hsl(${hue + spread * shade} ${saturation}% ${lightness})`;
}

function paintFrames(canvas, frames) {
  const context = prepareCanvas(canvas, (largest(frames.map(({ node }) => node.depth)) + 1) * FRAME_HEIGHT);
  const [text, match, lightness] = ['frame-text', 'match', 'frame-lightness'].map(themeValue);
  for (const { node, left, width, isAbove } of frames) {
    const top = node.depth * FRAME_HEIGHT;
    context.globalAlpha = isAbove ? 0.55 : 1;
    context.fillStyle = node.matches ? match : frameColour(node.kind, shadeOf(node.name), `${lightness}%`);
    context.fillRect(left, top, Math.max(width - 1, 0.5), FRAME_HEIGHT - 1);
    context.fillStyle = node.matches ? '#fff' : text;
    drawLabel(context, node.kind === FILE && width < 7 * node.name.length ? baseName(node.name) : node.name,
      left + 4, top + FRAME_HEIGHT / 2, width - 8);
  }
}

function describeFrame(node, whole) {
  const computing = node.total - node.waiting;
  return [
    node.name,
    sourceLine(node.source, node.line),
    `${duration(node.total)}, ${percent(node.total / whole)} of all`,
    computing && node.waiting && `${duration(computing)} computing, ${duration(node.waiting)} in I/O calls`,
    node.self && node.self < node.total && `${duration(node.self)} in itself`,
  ];
}

function showFlame() {
  const nodes = flameNodes();
  const modes = FLAME_MODES.filter(([, counts, needs = counts]) => nodes.some((node) => node.own && needs(node)));
  if (!modes.length) return;

  const root = nodes[0];
  const canvas = element('canvas');
  const status = element('span.dim');
  const reset = button('Zoom out', () => zoom(root));
  const state = { focus: root, needle: '', frames: [] };

  function paint() {
    const { focus, needle } = state;
    const matched = markMatches(nodes, needle);
    paintFrames(canvas, (state.frames = layOutFrames(focus, canvas.clientWidth)));
    reset.disabled = focus === root;
    status.textContent = [
      focus === root ? `${duration(root.total)} in all`
        : `${visible(focus.name.slice(0, 60))}: ${percent(focus.total / root.total)} of all`,
      needle && (matched ? `matches: ${duration(matched)}, ${percent(matched / root.total)}` : 'nothing matches'),
    ].filter(Boolean).join(' \u00b7 ');
  }

  function zoom(node) {
    state.focus = node.total ? node : root;
    paint();
  }

  function choose(mode) {
    weighNodes(nodes, modes[mode][1]);
    zoom(state.focus);
  }

  const nodeAt = (x, y) => state.frames.find(({ node, left, width }) =>
    node.depth === Math.floor(y / FRAME_HEIGHT) && x >= left && x < left + width)?.node;
  addTip(canvas, (x, y) => {
    const node = nodeAt(x, y);
    canvas.style.cursor = node ? 'pointer' : '';
    return node && describeFrame(node, root.total);
  });
  canvas.onclick = (event) => zoom(nodeAt(event.offsetX, event.offsetY) ?? state.focus);
  addEventListener('keydown', (event) => event.key === 'Escape' && zoom(root));

  const kinds = new Set(nodes.map(({ kind }) => kind));
  const looks = [NATIVE, INTERPRETER, CALL, FILE, STREAM, GPU, MARKER].filter((kind) => kinds.has(kind));
  const search = searchBox('Find a function or file', (needle) => ((state.needle = needle), paint()));
  section('Flame graph', 'sampled time, summed over threads; click a frame to zoom',
    element('div.controls', modes.length > 1 && choices(modes.map(([label]) => label), choose), search, status, reset),
    element('div.drawing', canvas),
    element('div.controls', legend(looks.map((kind) =>
      [FRAME_LOOKS[kind][0], frameColour(kind, 0.5, 'calc(var(--frame-lightness) * 1%)')]))));
  painters.push(paint);
  choose(0);
}
