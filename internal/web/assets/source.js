// A pane of highlighted source. It draws only some lines around one, so a file of any length is quick.

const linesAround = 200;

// Files are kept only briefly, since they may be edited.
const recentSources = new Map();

function readSource(path) {
  if (!recentSources.has(path)) {
    recentSources.set(path, ask('source', {path}).then(({text}) => highlight(text)));
    setTimeout(() => recentSources.delete(path), 10000);
  }
  return recentSources.get(path);
}

const codeOf = parts => h('code', parts.map(([kind, text]) => kind ? h(`span.${kind}`, text) : text));

function sourcePane() {
  const title = h('div.source-title'), body = h('div.source-body', {tabindex: 0, role: 'region', 'aria-label': 'Source'});
  let latest;

  function draw(lines, centre, at, mark) {
    const first = Math.max(1, centre - linesAround), last = Math.min(lines.length, centre + linesAround);
    const more = (text, line) => h('button.more', {click: () => { draw(lines, line, at, mark); body.focus(); }}, text);
    const rows = lines.slice(first - 1, last).map((parts, i) => {
      const line = first + i, {tone, gutter, note} = mark(line);
      return h('div.line', {'data-tone': tone, 'aria-current': line === at.line},
        h('span.line-number', `${line}`), h('span.gutter', gutter), codeOf(parts), note && h('div.note', note));
    });
    fill(body, h('div.lines', first > 1 && more('Earlier lines', first), rows, last < lines.length && more('Later lines', last)));
    body.scrollTop = rows[centre - first].offsetTop - body.clientHeight / 2.5;
  }

  // mark gives a line's tone, gutter and note. scanned has the text that some lines had.
  async function show(at, mark, scanned = []) {
    const request = latest = {};
    const lines = at.file ? await readSource(at.file).catch(error => error) : new Error('this code has no debug information');
    if (request !== latest) return;
    const isChanged = ([line, text]) => lines[line - 1]?.map(part => part[1]).join('').trim() !== text.trim();
    fill(title, placeAndFunction(at), lines.length && scanned.some(isChanged) && badge('edited since', 'predicted'));
    if (lines.length) draw(lines, clamp(at.line ?? 1, 1, lines.length), at, mark);
    else fill(body, empty(`No source: ${lines.message}.`, mark(at.line).note));
  }

  return {element: h('div.source', title, body), show};
}
