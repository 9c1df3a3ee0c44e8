// Numbers and names as a person wants to read them. Null, which is unknown, reads as "?".
'use strict';

const known = (write) => (value) => (value === null || value === undefined ? '?' : write(value));

function scaled(value, step, units) {
  let unit = 0;
  for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
  const digits = unit === 0 || Math.abs(value) >= 99.95 ? Math.round(value) : +value.toPrecision(3);
  return `${digits} ${units[unit]}`;
}

const countFormat = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const count = known((value) => countFormat.format(value));
const bytes = known((value) => scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']));

const duration = known((ns) => {
  const seconds = Math.round(ns / 1e9);
  const padded = (value) => String(Math.floor(value)).padStart(2, '0');
  if (seconds >= 3600) return `${Math.floor(seconds / 3600)}h ${padded((seconds % 3600) / 60)}m`;
  if (seconds >= 100) return `${Math.floor(seconds / 60)}m ${padded(seconds % 60)}s`;
  return scaled(ns, 1000, ['ns', '\u00b5s', 'ms', 's']);
});

const percent = known((share) =>
  share > 0 && share < 0.005 ? '<1%' : `${Math.round(share * 100)}%`);

const signed = (write) => known((value) => `${value < 0 ? '-' : '+'}${write(Math.abs(value))}`);

// A percentile is the lower edge of its bucket, and the first buckets hold one value each.
const isExact = (edge) => edge < 16;
const about = (write) => known((edge) => `${isExact(edge) ? '' : '~'}${write(edge)}`);

const ratio = (part, whole) => (part !== null && whole ? part / whole : null);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const baseName = (path) => path.slice(path.lastIndexOf('/') + 1) || path;
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
const sourceLine = (source, line) => (source ? `${source}${line ? `:${line}` : ''}` : '');

// Characters that are invisible, or that reorder the text around them, are spelled out.
const visible = (text) =>
  text.replace(/[\0-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0);
    if (character === '\n') return '\\n';
    return (code > 0xff ? '\\u' : '\\x') + code.toString(16).padStart(2, '0');
  });

// A column's name ends in its unit.
function unitOf(column) {
  if (/(_ns|latency)$/.test(column)) return duration;
  return /bytes$/.test(column) ? bytes : count;
}

const titleOf = (name) =>
  name
    .replace(/^usage\.|_ns$|(?<=memory|_in|_out|allocated|total|read|write)_bytes$/g, '')
    .replace(/[._]/g, ' ')
    .replace(/\b(gpu|cpu|pci|numa|pid)(s?)\b/g, (_, word, plural) => word.toUpperCase() + plural)
    .replace(/^./, (first) => first.toUpperCase());
