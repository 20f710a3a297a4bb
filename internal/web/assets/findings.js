// The findings: filters, the list, and the one that is open.

const facets = [
  {name: 'status', any: 'Any status', of: f => [f.status]},
  {name: 'severity', any: 'Any severity', of: f => [f.severity]},
  {name: 'kind', any: 'Any kind', of: f => [f.kind]},
  {name: 'tool', any: 'Any tool', of: f => f.tools},
];

// A word of the search has to be there, or with a minus, not to be.
function searchFor(query) {
  const words = query.toLowerCase().split(/\s+/).filter(word => word && word !== '-');
  return f => words.every(word => word[0] === '-' ? !f.text.includes(word.slice(1)) : f.text.includes(word));
}

function findingRow(f) {
  return [
    h('div.top', h('span.severity', {'data-tone': f.severity, title: `${f.severity} severity`}), h('b', f.kind), badge(f.status)),
    h('div.cut.mono', placeAndFunction(f.location)), h('div.cut.faint', f.message),
  ];
}

function findingsView() {
  let all = [], overview, shown, opened, step;
  const pane = h('article.pane', h('p.loading', 'Loading…')), tally = h('span', {id: 'tally', role: 'status'});
  const list = listBox('Findings', 72, {key: f => f.id, row: findingRow, open});
  const narrow = (name, value) => { choose(name, value); filter(); };
  const search = h('input', {
    type: 'search', placeholder: 'Search file, function, message  ( / )', 'aria-label': 'Search', input: () => narrow('q', search.value),
    keydown: event => ['Enter', 'ArrowDown'].includes(event.key) && list.element.focus(),
  });
  const menus = facets.map(facet => menu(facet.name, [], '', value => narrow(facet.name, value)));
  const state = menu('Open or accepted', [['', 'Open'], ['accepted', 'False alarms and accepted']], '', value => narrow('state', value));

  const acceptance = acceptor(async id => {
    if (id) choose('id', id);
    await refresh();
  });
  const actions = {
    mark: () => isLive && shown && acceptance.mark(shown, overview.baseline),
    reopen: () => acceptance.reopen(shown?.accepted && shown.finding.id),
  };

  function filter(stays) {
    const wanted = facets.map(facet => choice(facet.name)), isAccepted = choice('state') === 'accepted';
    const pool = all.filter(f => Boolean(f.accepted) === isAccepted), searched = pool.filter(searchFor(choice('q')));
    const passes = (f, except) => facets.every((facet, i) => i === except || !wanted[i] || facet.of(f).includes(wanted[i]));
    facets.forEach((facet, i) => {
      const counts = new Map(wanted[i] ? [[wanted[i], 0]] : []);
      for (const f of searched) {
        if (passes(f, i)) facet.of(f).forEach(value => counts.set(value, (counts.get(value) ?? 0) + 1));
      }
      fill(menus[i], h('option', {value: ''}, facet.any), [...counts.keys()].sort().map(value => h('option', {value}, `${value} (${number(counts.get(value))})`)));
      menus[i].value = wanted[i];
    });
    const left = searched.filter(f => passes(f));
    fill(tally, (left.length < pool.length ? `${number(left.length)} of ` : '') + count(pool.length, 'finding'));
    list.show(left, choice('id'), stays);
  }

  function nothing() {
    if (all.some(f => !f.accepted) || choice('state')) return empty('No finding fits these filters.');
    if (isLive && !overview.revision) return empty('Nothing is stored yet. Findings appear here as they are found.', "memward scan --build 'make'");
    return empty('No open findings. The Summary view says how much was covered.');
  }

  async function open(summary) {
    if (viewName() === 'findings') choose('id', summary?.id);
    if (summary && summary === opened) return;
    opened = summary;
    const detail = summary && await ask(findingEndpoint(summary.id)).catch(error => error);
    if (summary !== opened) return;
    if (!detail?.finding) {
      shown = step = undefined;
      fill(pane, detail ? empty(detail.message) : nothing());
    } else if (JSON.stringify(detail) !== JSON.stringify(shown)) {
      if (detail.finding.id !== shown?.finding.id) pane.scrollTop = 0;
      shown = detail;
      step = showDetail(pane, detail, actions);
    }
  }

  const refresh = follow('overview', async latest => {
    overview = latest;
    all = (await ask('findings')).findings;
    for (const f of all) f.text = `${f.id} ${f.kind} ${placeAndFunction(f.location)} ${f.message} ${f.accepted?.reason ?? ''}`.toLowerCase();
    if (viewName() === 'findings') filter(true);
  });

  function enter() {
    search.value = choice('q');
    state.value = choice('state');
    if (overview) filter();
  }

  return {
    element: h('div.split', h('aside', h('div.filters', search, menus, h('div.tally', tally, isLive && state)), list.element), pane), enter, refresh,
    keys: {...list.keys, 'n': () => step?.(1), 'p': () => step?.(-1), '/': () => edit(search), 'f': actions.mark, 'u': actions.reopen},
  };
}
