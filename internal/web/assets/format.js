// Numbers and places, in words.

const number = value => value.toLocaleString('en');

const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;

const compact = value => value.toLocaleString('en', {notation: 'compact', maximumSignificantDigits: 3});

const percent = (part, whole) => `${whole ? Math.floor(1000 * part / whole) / 10 : 0}%`;

function size(bytes) {
  const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  const value = bytes / 1024 ** power;
  return `${+value.toFixed(value < 100 ? 1 : 0)} ${units[power]}`;
}

function timeUnit(seconds) {
  return [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([length]) => seconds >= 2 * length) ?? [1, 's'];
}

function duration(seconds, [length, name] = timeUnit(seconds)) {
  return `${+(seconds / length).toFixed(1)} ${name}`;
}

function place(at) {
  if (at.file) return at.line ? `${at.file}:${at.line}` : at.file;
  if (at.module) return `${at.module}+0x${(at.offset ?? 0).toString(16)}`;
  return 'no source';
}

const placeAndFunction = at => at.function ? `${place(at)} in ${at.function}` : place(at);
