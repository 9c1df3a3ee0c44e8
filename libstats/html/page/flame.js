// The flame graph: drawing it, and finding one's way in it by mouse or by keyboard.

const FRAME_HEIGHT = 19;
const MOST_LINES = 6;

// By kind: the legend's label, the hue, how far it varies by name, and the saturation.
const FRAME_LOOKS = [
  ['native code', 18, 26, 82], ['interpreted code', 95, 45, 42], ['GPU', 325, 20, 55],
  ['not code', 220, 0, 10], ['', 220, 0, 16], ['I/O call', 212, 0, 82], ['file', 192, 12, 58],
  ['pipe, socket or device', 262, 0, 60], ['wait', 50, 6, 72],
];

function frameColour(kind, shade, lightness) {
  const [, hue, spread, saturation] = FRAME_LOOKS[kind];
  return `hsl(${hue + spread * shade} ${saturation}% ${lightness})`;
}

// `growth` is from -1, for gone, to 1, for new.
const changeColour = (growth, lightness) => `hsl(${growth > 0 ? 5 : 212} ${Math.abs(growth) * 90}% ${lightness})`;

function frameLabel({ node, folded, width }) {
  if (folded) return `\u22ef ${folded.length} frames`;
  return node.kind === FILE && width < 7 * node.name.length ? baseName(node.name) : node.name;
}

function paintFrames(canvas, frames, selected, colourOf) {
  const context = prepareCanvas(canvas, (largest(frames.map(({ row }) => row)) + 1) * FRAME_HEIGHT);
  const [text, match, lightness] = ['frame-text', 'match', 'frame-lightness'].map(themeValue);
  for (const frame of frames) {
    const { node, folded, row, left, width, isAbove } = frame;
    const top = row * FRAME_HEIGHT;
    const matches = node.matches && !folded;
    context.globalAlpha = isAbove ? 0.55 : 1;
    context.fillStyle = matches ? match : folded ? frameColour(MARKER, 0, `${lightness}%`) : colourOf(node, `${lightness}%`);
    context.fillRect(left, top, Math.max(width - 1, 0.5), FRAME_HEIGHT - 1);
    context.fillStyle = matches ? '#fff' : text;
    drawLabel(context, frameLabel(frame), left + 4, top + FRAME_HEIGHT / 2, width - 8);
  }
  if (!selected) return;
  withProperties(context, { globalAlpha: 1, strokeStyle: text, lineWidth: 2 });
  context.strokeRect(selected.left + 1, selected.row * FRAME_HEIGHT + 1, selected.width - 3, FRAME_HEIGHT - 3);
}

function describeLines({ lines, total }) {
  const sorted = [...lines].sort((a, b) => b[1] - a[1]);
  if (sorted.length === 1) return [sorted[0][0]];
  const rest = sorted.splice(MOST_LINES);
  if (rest.length) sorted.push([counted(rest.length, 'other line'), sum(rest.map(([, time]) => time))]);
  return sorted.map(([place, time]) => `${percent(time / total)} ${place}`);
}

function describeFrame({ node, folded }, whole, write) {
  if (folded) return [`${folded.length} frames; click to unfold`, ...folded.slice(0, 20).map(({ name }) => name.slice(0, 100))];
  const parts = ['computing', 'in I/O calls', 'waiting'].flatMap((words, part) => (node.parts[part] ? `${duration(node.parts[part])} ${words}` : []));
  return [
    node.name,
    `${write(node.total)}, ${percent(node.total / whole)} of all`,
    parts.length > 1 && parts.join(', '),
    node.self && node.self < node.total && `${write(node.self)} in itself`,
    ...describeLines(node),
  ];
}

// The frame to which an arrow key leads, if any.
function neighbour(frames, from, key) {
  const inRow = (row) => frames.filter((frame) => frame.row === row).sort((a, b) => a.left - b.left);
  const holds = (outer, inner) => inner.left + inner.width / 2 >= outer.left && inner.left + inner.width / 2 < outer.left + outer.width;
  if (key === 'ArrowUp') return inRow(from.row - 1).find((frame) => holds(frame, from));
  if (key === 'ArrowDown') return inRow(from.row + 1).find((frame) => holds(from, frame));
  const row = inRow(from.row);
  return row[row.indexOf(from) + (key === 'ArrowLeft' ? -1 : 1)];
}

// With two profiles, the one before and the one after, the colours show what changed.
function showFlame(flames, allModes = FLAME_MODES) {
  const sides = flames.map(recordsOf);
  const modes = allModes.filter(([, weigh, needs = weigh]) => sides.some((records) => records.some(needs)));
  if (!modes.length) return;

  const [whole] = sides;
  const isDiff = sides.length > 1;
  const state = settings('flame', { mode: '', side: 'After', search: '', inverted: false, unfolded: false, zoom: [] });
  const canvas = withProperties(element('canvas'), { tabIndex: 0 });
  const status = withProperties(element('span.dim'), { ariaLive: 'polite' });
  const described = withProperties(element('p.dim'), { ariaLive: 'polite' });
  let nodes, focus, frames, matches, selected, write;

  const beforeAndAfter = ({ total, other }) => (state.side === 'After' ? [other, total] : [total, other]);

  function colourOf(node, lightness) {
    if (!isDiff) return frameColour(node.kind, shadeOf(node.name), lightness);
    const [before, after] = beforeAndAfter(node);
    return changeColour((after - before) / Math.max(before, after), lightness);
  }

  function describe(frame) {
    const lines = describeFrame(frame, nodes[0].total, write);
    const [before, after] = beforeAndAfter(frame.node);
    if (isDiff && !frame.folded) lines[1] = `${write(before)} before, ${write(after)} after: ${signed(write)(after - before)}`;
    return lines;
  }

  function paint() {
    const [root] = nodes;
    const matched = sum(matches.map(({ total }) => total));
    const place = matches.includes(focus) ? `, ${matches.indexOf(focus) + 1} of ${count(matches.length)}` : '';
    frames = root.total ? layOutFrames(focus, canvas.clientWidth, !state.unfolded && !state.inverted) : [];
    const marked = document.activeElement === canvas && frames.find(({ node }) => node === selected);
    paintFrames(canvas, frames, marked, colourOf);
    for (const control of [up, reset]) enable(control, focus !== root);
    enable(next, matches.length > 0);
    described.textContent = marked ? visible(describe(marked).filter(Boolean).join(' \u00b7 ')) : '';
    status.textContent = [
      focus === root ? `${write(root.total)} in all${write === bytes && sides[0] !== whole ? ', of the whole run' : ''}`
        : `${visible(focus.name.slice(0, 60))}: ${percent(focus.total / root.total)} of all`,
      needleOf(state) && (matched ? `matches: ${write(matched)}, ${percent(matched / root.total)}${place}` : 'nothing matches'),
    ].filter(Boolean).join(' \u00b7 ');
  }

  function find() {
    matches = markMatches(nodes, needleOf(state));
    paint();
  }

  function build() {
    const [, weigh] = modes.find(([label]) => label === state.mode);
    const both = weigh.inBytes ? [whole, ...sides.slice(1)] : [...sides];
    const [shown, others = []] = state.side === 'After' ? both.reverse() : both;
    write = weigh.inBytes ? bytes : duration;
    nodes = frameTree(shown, others, weigh, state.inverted);
    focus = nodeAlong(nodes[0], state.zoom);
    find();
  }

  function zoom(node) {
    state.zoom = keysTo((focus = node));
    paint();
    canvas.parentElement.scrollTop = 0;
  }

  function jump(step) {
    const place = matches.indexOf(focus);
    if (matches.length) zoom(matches[(Math.max(place, step > 0 ? -1 : 0) + step + matches.length) % matches.length]);
  }

  const open = (frame) => (frame.folded ? unfold.click() : zoom(frame.node));
  const frameAt = (x, y) => frames.find(({ row, left, width }) => row === Math.floor(y / FRAME_HEIGHT) && x >= left && x < left + width);
  const up = button('Up one level', () => zoom(focus.parent));
  const reset = button('Zoom out', () => zoom(nodes[0]));
  const next = button('Next match', () => jump(1));
  const unfold = toggle('Unfold', state, 'unfolded', paint);
  const invert = toggle('Invert', state, 'inverted', () => ((state.zoom = []), build()));
  const search = searchBox('Find a function or file', state, find);
  const modeButtons = choices(modes.map(([label]) => label), state, 'mode', build);

  addTip(canvas, (x, y) => {
    const frame = frameAt(x, y);
    canvas.style.cursor = frame ? 'pointer' : '';
    return frame && describe(frame);
  });
  canvas.ariaLabel = 'Flame graph: arrows move, Enter zooms, Backspace goes up one level';
  canvas.onfocus = canvas.onblur = paint;
  canvas.onclick = ({ offsetX, offsetY }) => frameAt(offsetX, offsetY) && open(frameAt(offsetX, offsetY));
  canvas.onkeydown = (event) => {
    const from = frames.find(({ node }) => node === selected) ?? frames.find(({ node }) => node === focus);
    if (!from) return;
    if (event.key === 'Enter') open(from);
    else if (event.key === 'Backspace') up.click();
    else if (event.key.startsWith('Arrow')) {
      const to = neighbour(frames, from, event.key) ?? from;
      selected = to.node;
      paint();
      canvas.parentElement.scrollTop = to.row * FRAME_HEIGHT - canvas.parentElement.clientHeight / 2;
    } else return;
    event.preventDefault();
  };
  search.addEventListener('keydown', (event) => event.key === 'Enter' && jump(event.shiftKey ? -1 : 1));
  addEventListener('keydown', (event) => event.key === 'Escape' && event.target.tagName !== 'INPUT' && zoom(nodes[0]));

  const lightness = 'calc(var(--frame-lightness) * 1%)';
  const kinds = new Set(sides[0].map(({ kind }) => kind));
  const looks = isDiff ? [['less', changeColour(-1, lightness)], ['the same', changeColour(0, lightness)], ['more', changeColour(1, lightness)]]
    : [NATIVE, INTERPRETER, CALL, FILE, STREAM, WAIT, GPU, MARKER].filter((kind) => kinds.has(kind))
      .map((kind) => [FRAME_LOOKS[kind][0], frameColour(kind, 0.5, lightness)]);
  section('Flame graph', 'sampled time, summed over threads, or sampled bytes; click a frame to zoom',
    element('div.controls', modes.length > 1 && modeButtons, element('span.dim'),
      isDiff && choices(['After', 'Before'], state, 'side', build), invert, unfold),
    element('div.controls', search, next, status, up, reset),
    element('div.drawing', canvas), described,
    element('div.controls', legend(looks)));
  narrowers.push((records) => ((sides[0] = records ?? whole), build()));
  painters.push(paint);
  build();
}
