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
    const cell = element(`td.${column.text}`, column.control?.(row), text.length > 240 ? `${text.slice(0, 240)}\u2026` : text);
    if (text.length > 240 || column.tip) cell.title = visible(column.tip?.(row) ?? text);
    if (column.indent && !isSorted) cell.style.paddingLeft = `${9 + 14 * Math.min(column.indent(row), 12)}px`;
    return cell;
  }
  if (value === undefined) return element('td');
  const cell = element(value ? 'td' : 'td.zero', value && column.mark?.(row), value === 0 ? '0' : column.write(value));
  if (value && column.write !== percent) cell.title = count(value);
  if (!value || !column.bar) return cell;
  cell.classList.add('bar');
  return styled(cell, { '--bar': `var(--${column.bar})`, '--share': Math.abs(value) / column.most });
}

// A column that is empty or zero in every row is left out, unless it is `always` shown. Tables of one
// `name` share their filter and order. `controls` go beside the filter. `arrange(rows, sort)` makes a
// tree of the rows that pass the filter. The result has `refresh()`, for when that would differ.
function table(name, allColumns, rows, { controls = [], count: existing = rows.length, arrange } = {}) {
  const columns = allColumns.filter((column) => column.always || rows.some((row) => column.value(row)));
  const texts = columns.filter((column) => column.text);
  const state = settings(`table ${name}`, { search: '', column: null, descending: false });
  const body = element('tbody');
  const position = element('span.dim');
  const previous = button('Previous', () => turnTo(page - 1));
  const next = button('Next', () => turnTo(page + 1));
  const keyOf = (column) => column.key ?? column.title;
  const sortColumn = () => columns.find((column) => keyOf(column) === state.column);
  const sort = (some) => (sortColumn() ? sortedBy(some, sortColumn(), state.descending) : some);
  let sorted, shown, page;

  function turnTo(wanted) {
    const first = (page = wanted) * PAGE_ROWS;
    const visibleRows = shown.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...visibleRows.map((row) =>
      element('tr', columns.map((column) => tableCell(column, row, !arrange && sortColumn())))));
    position.textContent = visibleRows.length
      ? `${count(first + 1)}\u2013${count(first + visibleRows.length)} of ${count(shown.length)}`
      : 'Nothing matches';
    if (existing > rows.length) position.append(`; ${count(existing - rows.length)} more are in the JSON report`);
    enable(previous, page > 0);
    enable(next, first + PAGE_ROWS < shown.length);
  }

  function filter(wantedPage = 0) {
    const needle = needleOf(state);
    const matches = (row) => texts.some((column) => String(column.value(row) ?? '').toLowerCase().includes(needle));
    shown = needle ? sorted.filter(matches) : sorted;
    if (arrange) shown = arrange(shown, sort);
    for (const column of columns) if (column.bar) column.most = largest(shown.map((row) => Math.abs(column.value(row) ?? 0)));
    turnTo(wantedPage);
  }

  function order() {
    sorted = arrange ? rows : sort(rows);
    headers.forEach((header, i) => (header.ariaSort = columns[i] !== sortColumn() ? null : state.descending ? 'descending' : 'ascending'));
    filter();
  }

  // A column's third click restores the first order, which for processes is the tree.
  function sortBy(column) {
    const firstWay = !column.text;
    const isAgain = sortColumn() === column;
    state.column = isAgain && state.descending !== firstWay ? null : keyOf(column);
    state.descending = isAgain ? !firstWay : firstWay;
    order();
  }

  const headers = columns.map((column) =>
    withProperties(element(`th.${column.text ?? 'number'}`, column.title && button(column.title, () => sortBy(column))), { title: column.help ?? '' }));
  const pager = rows.length > PAGE_ROWS || arrange || state.search ? [searchBox('Filter', state, filter), position, previous, next] : [];
  order();
  return withProperties(element('div',
    controls.length + pager.length && element('div.controls', controls, pager),
    element('div.scroll', element(columns.length < 6 ? 'table.narrow' : 'table', element('thead', element('tr', headers)), body))),
  { refresh: () => filter(page) });
}
