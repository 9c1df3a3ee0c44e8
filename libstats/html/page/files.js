// The files, as a list or as a tree of directories.

// A file's row stays an array: there may be hundreds of thousands.
const FILE_AT = Object.fromEntries((data.tables.files?.columns ?? []).map(({ name }, i) => [name, i]));
const [DIRECT, SYNCHRONOUS, FOLDED, ESTIMATED] = [1, 2, 4, 8];

function fileNotes(row) {
  const flags = row[FILE_AT.flags];
  const kind = row[FILE_AT.kind];
  return [kind !== 'file' && kind !== 'unknown' && kind, flags & DIRECT && 'O_DIRECT', flags & SYNCHRONOUS && 'O_SYNC',
    flags & FOLDED && !data.grouped && 'many files', flags & ESTIMATED && 'estimated'].filter(Boolean).join(', ');
}

function fileColumns(areGroups) {
  const transfers = (row) => row[FILE_AT['read.ops']] + row[FILE_AT['write.ops']];
  const moved = (row) => row[FILE_AT['read.bytes']] + row[FILE_AT['write.bytes']];
  const isStorage = (row) => row[FILE_AT.kind] === 'file' || row[FILE_AT.kind] === 'block';
  const mark = (row) => row[FILE_AT.flags] & ESTIMATED && '~';
  return [
    nameColumn(areGroups ? 'Directory' : 'Path', FILE_AT.path, { key: 'Path' }),
    wordColumn('', fileNotes),
    ...(areGroups ? [numberColumn('Files', FILE_AT.files, count)] : []),
    numberColumn('Time', FILE_AT.time_ns, duration, { bar: 'read', help: 'In calls of every sort, summed over threads' }),
    numberColumn('Read', FILE_AT['read.bytes'], bytes, { mark }),
    numberColumn('Reads', FILE_AT['read.ops'], count),
    numberColumn('Written', FILE_AT['write.bytes'], bytes, { mark }),
    numberColumn('Writes', FILE_AT['write.ops'], count),
    numberColumn('Per call', (row) => ratio(moved(row), transfers(row)) ?? undefined, bytes),
    numberColumn('Sequential', (row) => (isStorage(row) ? ratio(row[FILE_AT.sequential], transfers(row)) ?? undefined : undefined), percent),
    numberColumn('Metadata', (row) => row[FILE_AT.ops] - transfers(row), count, { help: 'Opens, closes, stats, seeks, syncs and the like' }),
    numberColumn('Errors', FILE_AT.errors, count),
    numberColumn('Size', (row) => row[FILE_AT.size] ?? undefined, bytes),
  ];
}

function directoryOf([path, kind]) {
  if (!path.startsWith('/') || !['file', 'directory', 'unknown'].includes(kind)) return null;
  return kind === 'directory' ? path.replace(/\/?$/, '/') : path.slice(0, path.lastIndexOf('/') + 1);
}

// A directory's row is like a file's, holds the sums of all under it, and has `children`. Returns the root.
function directoryTree(files) {
  const { columns } = data.tables.files;
  const summed = columns.map((_, i) => i).filter((i) => i > FILE_AT.kind && i !== FILE_AT.flags);
  const directories = new Map();
  const add = (directory, row, skipped) => {
    for (const i of summed) if (i !== skipped) directory[i] += row[i];
    directory[FILE_AT.flags] |= row[FILE_AT.flags] & ESTIMATED;
  };
  const rowOf = (path) => {
    if (!directories.has(path)) directories.set(path, withProperties([path, 'file', ...columns.slice(2).fill(0)], { children: [] }));
    return directories.get(path);
  };
  const parentOf = ([path]) => rowOf(path.slice(0, path.lastIndexOf('/', path.length - 2) + 1));

  rowOf('/');
  for (const row of files) if (directoryOf(row)) add(rowOf(directoryOf(row)), row, row[FILE_AT.kind] === 'directory' ? FILE_AT.files : -1);
  for (const [path, directory] of directories) {
    directory.hasFiles = summed.some((i) => directory[i]);
    if (path !== '/') parentOf(directory).children.push(directory);
  }
  const deepestFirst = [...directories.values()].sort((a, b) => b[FILE_AT.path].length - a[FILE_AT.path].length);
  for (const directory of deepestFirst) for (const child of directory.children) add(directory, child);
  return rowOf('/');
}

// The rows to show, each with `depth` and `isOpen`. A directory with one child and no files is passed over.
function openDirectories(root, sort, opened) {
  const rows = [];
  for (const pending = root.hasFiles || root.children.length ? [[root, 0]] : []; pending.length; ) {
    const [top, depth] = pending.pop();
    let row = top;
    while (!row.hasFiles && row.children.length === 1) [row] = row.children;
    const isHeavy = !depth || (row[FILE_AT.time_ns] >= root[FILE_AT.time_ns] / 4 && row.children.length <= PAGE_ROWS / 2);
    rows.push(withProperties(row, { depth, isOpen: opened[row[FILE_AT.path]] ?? isHeavy }));
    if (!row.isOpen) continue;
    const children = sort(row.children.sort((a, b) => b[FILE_AT.time_ns] - a[FILE_AT.time_ns]));
    for (const child of children.reverse()) pending.push([child, depth + 1]);
  }
  return rows;
}

function directoryTable(files, controls) {
  const opened = settings('directories', {});
  const columns = fileColumns(true);
  const expander = (row) => {
    const path = row[FILE_AT.path];
    if (!row.children.length) return element('span.expander');
    const control = button('', () => {
      opened[path] = !row.isOpen;
      made.refresh();
      [...made.querySelectorAll('button.expander')].find(({ value }) => value === path).focus();
    });
    return withProperties(control, { className: 'expander', value: path, ariaExpanded: row.isOpen, ariaLabel: visible(path) });
  };
  withProperties(columns[0], { indent: ({ depth }) => depth, control: expander });
  const made = table('files', columns, files, { controls, arrange: (rows, sort) => openDirectories(directoryTree(rows), sort, opened) });
  return made;
}

function showFiles() {
  const { rows } = data.tables.files;
  if (!rows.length) return;
  const state = settings('files', { view: '' });
  const place = element('div');
  const show = () => {
    const focused = document.activeElement;
    place.replaceChildren(state.view === 'Directories' ? directoryTable(rows, controls) : table('files', fileColumns(data.grouped), rows, { controls }));
    focused.focus({ preventScroll: true });
  };
  const controls = data.grouped ? [] : choices(['Files', 'Directories'], state, 'view', show);
  section('Files', data.filtered && 'some are left out by --include or --exclude', place);
  show();
}
