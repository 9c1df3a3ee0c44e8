// The profile's data, and the pieces that every section is made of.

const data = JSON.parse(document.getElementById('data').textContent);
data.tables ??= {};
const totals = data.totals ?? data.diff.totals.after;

// How the reader left this report, for after a reload. It is saved after each gesture: what a page
// stores as it is hidden may arrive after the next page has looked for it.
const remembered = history.state?.run === totals.start_ns ? history.state.remembered : {};
for (const gesture of ['click', 'input', 'change', 'keyup', 'pointerup', 'hashchange']) {
  addEventListener(gesture, () => history.replaceState({ run: totals.start_ns, remembered }, ''));
}

// An object whose members are remembered.
const settings = (name, defaults) => (remembered[name] = { ...defaults, ...remembered[name] });

// A table's rows as objects, by column name.
const objects = new Map();
function rowsOf(name) {
  const table = data.tables[name];
  const toObject = (row) => Object.fromEntries(table.columns.map(({ name }, i) => [name, row[i]]));
  if (!objects.has(name)) objects.set(name, table ? table.rows.map(toObject) : []);
  return objects.get(name);
}

// `tag` may end in classes: "p.dim". A string becomes a text node, so no name is ever markup.
function element(tag, ...children) {
  const [name, ...classes] = tag.split('.');
  const made = document.createElement(name);
  made.classList.add(...classes);
  for (const child of children.flat()) {
    if (child) made.append(typeof child === 'string' ? visible(child) : child);
  }
  return made;
}

const withProperties = Object.assign;

function styled(made, properties) {
  for (const [name, value] of Object.entries(properties)) made.style.setProperty(name, value);
  return made;
}

const heading = (tag, title, note) => element(tag, title, note && element('small', note));

// A button that is `disabled` would lose the focus.
const enable = (control, isEnabled) => control.setAttribute('aria-disabled', !isEnabled);
function button(label, act) {
  const made = element('button', label);
  return withProperties(made, { onclick: () => made.getAttribute('aria-disabled') === 'true' || act() });
}

function toggle(label, state, key, onChange) {
  const made = button(label, () => {
    made.setAttribute('aria-pressed', (state[key] = !state[key]));
    onChange();
  });
  made.setAttribute('aria-pressed', state[key]);
  return made;
}

// Edits `state.search`.
function searchBox(label, state, onChange) {
  const box = withProperties(element('input'), { type: 'search', placeholder: label, value: state.search });
  box.setAttribute('aria-label', label);
  box.oninput = () => ((state.search = box.value), onChange());
  return box;
}
const needleOf = (state) => state.search.trim().toLowerCase();

// Buttons of which one is pressed: `state[key]` is its label.
function choices(labels, state, key, onChange) {
  const press = (chosen) => {
    state[key] = chosen;
    buttons.forEach((one, i) => one.setAttribute('aria-pressed', labels[i] === chosen));
  };
  const buttons = labels.map((label) => button(label, () => (press(label), onChange())));
  press(labels.includes(state[key]) ? state[key] : labels[0]);
  return buttons;
}

// Each entry is a label and a CSS colour.
const legend = (entries) =>
  element('div.legend', entries.map(([label, background]) =>
    element('span', styled(element('i'), { background }), label)));

function section(title, note, ...children) {
  const made = element('section', heading('h2', title, note), ...children);
  made.id = title.toLowerCase().replace(/\W+/g, '-');
  document.querySelector('main').append(made);
  document.getElementById('links').append(withProperties(element('a', title), { href: `#${made.id}` }));
  return made;
}

const themeValue = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

// What canvases do when the theme or the window's width changes.
const painters = [];

// Sizes a canvas to its box at the screen's resolution, and returns its cleared context.
function prepareCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  const scale = Math.min(devicePixelRatio, 16000 / height);
  canvas.width = canvas.clientWidth * scale;
  canvas.height = height * scale;
  const context = canvas.getContext('2d');
  context.scale(scale, scale);
  return withProperties(context, { font: '12px system-ui, sans-serif', textBaseline: 'middle' });
}

// As much of a name as fits.
function drawLabel(context, text, x, y, width) {
  if (width < 22) return;
  text = visible(text.slice(0, 400));
  const needed = context.measureText(text).width;
  if (needed > width) text = `${text.slice(0, Math.max(1, (text.length * width) / needed - 2))}\u2026`;
  context.fillText(text, x, y, width);
}

// The same name always has the same shade. Returns a number from 0 to 1.
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length && i < 64; i++) hash = (hash * 31 + name.charCodeAt(i)) % 9973;
  return (hash % 97) / 97;
}

// `describe` gives the lines to show for a place in the canvas, or nothing.
function addTip(canvas, describe) {
  const tip = document.getElementById('tip');
  canvas.onmouseleave = () => (tip.hidden = true);
  canvas.onmousemove = (event) => {
    const lines = describe(event.offsetX, event.offsetY);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(element('code', lines[0].slice(0, 600)),
      ...lines.slice(1).filter(Boolean).map((line) => element('div.dim', line)));
    styled(tip, { left: 0, top: 0 });
    const below = event.clientY + 16;
    styled(tip, {
      left: `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`,
      top: `${below + tip.offsetHeight > innerHeight ? below - tip.offsetHeight - 28 : below}px`,
    });
  };
}
