// Bars on the timeline's axis: phases, GPU work and the lives of processes.

const LANE_HEIGHT = 18;
const MOST_LANES = 24;

// Puts each bar in the first lane of its group that is free. Bars come in order of their start.
function packLanes(bars) {
  const groups = new Map();
  for (const bar of bars) {
    if (!groups.has(bar.group)) groups.set(bar.group, []);
    const lanes = groups.get(bar.group);
    let lane = lanes.find((other) => other.end <= bar.start);
    if (!lane && lanes.length < MOST_LANES) lanes.push((lane = { end: 0, bars: [] }));
    lane ??= lanes[lanes.length - 1];
    lane.bars.push(bar);
    lane.end = Math.max(lane.end, bar.start + bar.length);
  }
  return [...groups].flatMap(([group, lanes]) => (group ? [{ group, bars: [] }, ...lanes] : lanes));
}

// A bar is {group, name, start, length}, in nanoseconds from the start of the profile.
function lanesChart(title, note, bars) {
  const lanes = packLanes([...bars].sort((a, b) => a.start - b.start || b.length - a.length)).slice(0, 400);
  const canvas = element('canvas');
  const placeOf = (ns) => AXIS_WIDTH + (Math.max(ns, 0) / data.span) * (canvas.clientWidth - AXIS_WIDTH);
  const edgesOf = (bar) => [placeOf(bar.start), Math.max(placeOf(bar.start + bar.length), placeOf(bar.start) + 1)];

  function paint() {
    const context = prepareCanvas(canvas, lanes.length * LANE_HEIGHT);
    const [dim, text, lightness] = ['dim', 'frame-text', 'frame-lightness'].map(themeValue);
    const shapes = lanes.map((lane) => lane.bars.map(edgesOf));
    lanes.forEach((lane, row) => {
      const middle = (row + 0.5) * LANE_HEIGHT;
      context.fillStyle = dim;
      if (lane.group) drawLabel(context, lane.group, AXIS_WIDTH, middle, canvas.clientWidth - AXIS_WIDTH);
      lane.bars.forEach((bar, i) => {
        const [left, right] = shapes[row][i];
        context.fillStyle = `hsl(${150 + 130 * shadeOf(bar.name)} 45% ${lightness}%)`;
        context.fillRect(left, row * LANE_HEIGHT, Math.max(right - left - 1, 1), LANE_HEIGHT - 2);
        context.fillStyle = text;
        drawLabel(context, bar.name, left + 4, middle, right - left - 8);
      });
    });
  }

  function barAt(x, y) {
    const isUnder = ([left, right]) => x >= left - 1 && x <= right + 1;
    return lanes[Math.floor(y / LANE_HEIGHT)]?.bars.find((other) => isUnder(edgesOf(other)));
  }

  addTip(canvas, (x, y) => {
    const bar = barAt(x, y);
    return bar && [bar.name, `${duration(bar.length)}, from ${duration(Math.max(bar.start, 0))}`];
  });
  canvas.ariaLabel = title;
  canvas.onclick = ({ offsetX, offsetY }) => {
    const bar = barAt(offsetX, offsetY);
    const process = tracks.some((track) => track.process === bar?.process) ? String(bar.process) : '';
    if (bar) select({ ...EVERYTHING, from: Math.max(bar.start, 0), to: bar.start + bar.length, process });
  };
  painters.push(paint);
  queueMicrotask(paint);
  return element('div.lanes', element('div.caption', heading('h3', title, note)), element('div.drawing', canvas));
}
