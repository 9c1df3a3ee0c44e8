// A table that sorts, filters and pages. Only one page is ever in the document, so its size hardly
// matters. A column has a title, value(row), and either write(value) for a number or a class for text.

const PAGE_ROWS = data.top || 15;

const accessor = (key) => (typeof key === 'function' ? key : (row) => row[key]);
const numberColumn = (title, key, write, more) => ({ title, value: accessor(key), write, ...more });
const nameColumn = (title, key, more) => ({ title, value: accessor(key), text: 'name', ...more });
const wordColumn = (title, key, more) => ({ title, value: accessor(key), text: 'word', ...more });

function sortedBy(rows, column, descending) {
  const keys = rows.map((row) => column.value(row) ?? (column.text ? '' : -Infinity));
  const sign = descending ? -1 : 1;
  const order = Uint32Array.from(rows.keys());
  order.sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
  return Array.from(order, (i) => rows[i]);
}

function tableCell(column, row, isSorted) {
  const value = column.value(row);
  if (column.text) {
    const text = String(value ?? '');
    const cell = element(`td.${column.text}`, text.length > 240 ? `${text.slice(0, 240)}\u2026` : text);
    if (text.length > 240 || column.tip) cell.title = visible(column.tip?.(row) ?? text);
    if (column.indent && !isSorted) cell.style.paddingLeft = `${9 + 14 * Math.min(column.indent(row), 12)}px`;
    return cell;
  }
  if (value === undefined) return element('td');
  const cell = element(value ? 'td' : 'td.zero', column.mark?.(row), value === 0 ? '0' : column.write(value));
  if (value && column.write !== percent) cell.title = count(value);
  if (!value || !column.bar) return cell;
  cell.classList.add('bar');
  return styled(cell, { '--bar': `var(--${column.bar})`, '--share': value / column.most });
}

// A column that is empty or zero in every row is left out, unless it is `always` shown.
// `controls` go beside the filter.
function table(allColumns, rows, { controls = [], count: existing = rows.length } = {}) {
  const columns = allColumns.filter((column) => column.always || rows.some((row) => column.value(row)));
  const texts = columns.filter((column) => column.text);
  const state = { sorted: rows, shown: rows, needle: '', page: 0, column: null, descending: false };
  const body = element('tbody');
  const position = element('span.dim');
  const previous = button('Previous', () => turnTo(state.page - 1));
  const next = button('Next', () => turnTo(state.page + 1));

  function turnTo(page) {
    const first = page * PAGE_ROWS;
    const visibleRows = state.shown.slice(first, first + PAGE_ROWS);
    state.page = page;
    body.replaceChildren(...visibleRows.map((row) =>
      element('tr', columns.map((column) => tableCell(column, row, state.column)))));
    position.textContent = visibleRows.length
      ? `${count(first + 1)}\u2013${count(first + visibleRows.length)} of ${count(state.shown.length)}`
      : 'Nothing matches';
    if (existing > rows.length) position.append(`; ${count(existing - rows.length)} more are in the JSON report`);
    previous.disabled = page === 0;
    next.disabled = first + PAGE_ROWS >= state.shown.length;
  }

  function filter(needle) {
    const matches = (row) => texts.some((column) => String(column.value(row) ?? '').toLowerCase().includes(needle));
    state.needle = needle;
    state.shown = needle ? state.sorted.filter(matches) : state.sorted;
    turnTo(0);
  }

  // A column's third click restores the first order, which for processes is the tree.
  function sort(column, header) {
    const firstWay = !column.text;
    const isThirdClick = state.column === column && state.descending !== firstWay;
    state.descending = state.column === column ? !firstWay : firstWay;
    state.column = isThirdClick ? null : column;
    state.sorted = isThirdClick ? rows : sortedBy(rows, column, state.descending);
    for (const other of headers) other.removeAttribute('aria-sort');
    if (!isThirdClick) header.setAttribute('aria-sort', state.descending ? 'descending' : 'ascending');
    filter(state.needle);
  }

  const headers = columns.map((column) => {
    const header = element(`th.${column.text ?? 'number'}`, button(column.title, () => sort(column, header)));
    if (column.bar) column.most = largest(rows.map((row) => column.value(row) ?? 0));
    return withProperties(header, { title: column.help ?? '' });
  });
  const pager = rows.length > PAGE_ROWS ? [searchBox('Filter', filter), position, previous, next] : [];
  turnTo(0);
  return element('div',
    controls.length + pager.length && element('div.controls', controls, pager),
    element('div.scroll', element(columns.length < 6 ? 'table.narrow' : 'table', element('thead', element('tr', headers)), body)));
}
