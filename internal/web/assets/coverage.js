// The source, with the edges that a campaign has reached on each line.

const coverageTone = (reached, all) => reached === all ? 'all' : reached ? 'some' : 'none';

function coveredRow(file) {
  return [
    h('div.cut.mono', {title: file.path}, file.path),
    h('div.top.faint', meter(file.reached, file.all), `${percent(file.reached, file.all)} of ${count(file.all, 'edge')}`),
  ];
}

function coverageView() {
  let campaigns, file, line;
  const source = sourcePane(), picker = h('div.wide'), pane = h('div.pane.covered');
  const list = listBox('Files', 54, {key: f => f.path, row: coveredRow, open});
  const search = h('input', {type: 'search', placeholder: 'Search files  ( / )', 'aria-label': 'Search', input: () => show()});
  const bar = h('div.heading', badge('all edges reached', 'all'), badge('some', 'some'), badge('none', 'none'),
    h('span.buttons', h('button', {click: () => jump(-1), title: 'p'}, 'Previous gap'), h('button', {click: () => jump(1), title: 'n'}, 'Next gap')));

  function draw() {
    const marks = new Map(file.lines.map(([at, reached, all]) => [at, {tone: coverageTone(reached, all), gutter: `${reached}/${all}`}]));
    source.show({file: file.path, line}, at => marks.get(at) ?? {});
  }

  function jump(by) {
    const gaps = file?.lines.filter(([at, reached, all]) => at > 0 && reached < all).map(([at]) => at);
    if (!gaps?.length) return;
    line = by > 0 ? gaps.find(at => at > line) ?? gaps[0] : gaps.findLast(at => at < line) ?? gaps.at(-1);
    draw();
  }

  function open(chosen) {
    const before = file;
    file = chosen;
    if (viewName() === 'coverage') choose('file', file?.path);
    if (!file) return fill(pane, campaigns.length ? empty('No source file fits, or the program was built without -g.') : noCampaigns());
    if (JSON.stringify(file) === JSON.stringify(before)) return;
    if (file.path !== before?.path) line = file.lines.find(([at]) => at > 0)?.[0];
    if (!pane.contains(bar)) fill(pane, bar, source.element);
    draw();
  }

  function show(stays) {
    const campaign = campaigns.find(c => c.folder === choice('folder')) ?? campaigns[0];
    if (!picker.contains(document.activeElement)) {
      fill(picker, campaign && menu('Campaign', campaigns.map(c => [c.folder, `${c.command} (${c.folder})`]), campaign.folder, folder => {
        choose('folder', folder);
        show();
      }));
    }
    list.show(campaign?.coverage.filter(f => f.path.toLowerCase().includes(search.value.toLowerCase())) ?? [], choice('file'), stays);
  }

  return {
    element: h('div.split', h('aside', h('div.filters', picker, search), list.element), pane),
    enter() { file = undefined; if (campaigns) show(); },
    refresh: follow('fuzzing', answer => { ({campaigns} = answer); show(true); }),
    keys: {...list.keys, 'n': () => jump(1), 'p': () => jump(-1), '/': () => edit(search)},
  };
}
