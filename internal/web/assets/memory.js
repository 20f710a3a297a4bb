// Live memory by allocation site, with what watch predicts.

const siteStates = {
  'leak': ['high', 'Memory allocated here keeps being lost.'],
  'near limit': ['high', 'It is still referenced, but keeps growing and nears the limit.'],
  'suspect': ['predicted', 'It looks like a leak. Its blocks have not been searched for yet.'],
  'growth': ['suspected', 'It grows, but has not been shown to be lost.'],
  'steady': ['low', 'It does not grow.'],
};

const siteName = site => site.calls.length ? site.calls[0].function || place(site.calls[0]) : site.id;

const siteBadge = site => badge(site.state, siteStates[site.state]?.[0]);

function siteRow(site) {
  const rate = site.bytes_per_hour > 0 ? `, +${size(site.bytes_per_hour)} an hour` : '';
  return [
    h('div.top', h('span.cut.mono', h('b', siteName(site)), site.calls[1]?.function && h('span.faint', ` < ${site.calls[1].function}`)), siteBadge(site)),
    h('div.top.faint', size(site.points.at(-1)[1]) + rate, sparkline(site.points)),
  ];
}

// prediction goes on at the site's rate, for half as long again as it was watched.
function prediction({points, bytes_per_hour: rate}) {
  const [now, bytes] = points.at(-1);
  return rate > 0 ? [[now, bytes], [1.5 * now, bytes + rate * now / 2 / 3600]] : [];
}

function siteDetail(site, watch) {
  const predicted = prediction(site), isJudged = watch.wait_seconds === 0, at = site.calls[0];
  return [
    h('div.heading', h('h2.mono', siteName(site)), siteBadge(site),
      at?.file && h('a', {href: link('findings', {kind: 'leak', q: at.file})}, 'Leaks in this file')),
    h('p.message', isJudged ? siteStates[site.state]?.[1] : `A verdict needs ${duration(watch.wait_seconds)} more.`),
    figures([
      ['Live', size(site.points.at(-1)[1])], ['Growth an hour', size(site.bytes_per_hour)], ['Probability of a leak', site.probability.toFixed(2)],
      ...site.seconds_to_limit === undefined ? [] : [['Time to the limit', duration(site.seconds_to_limit)]],
    ]),
    chart(predicted.length ? 'Live memory (dashed: predicted)' : 'Live memory', site.points, {predicted, format: size, width: 960, height: 300}),
    section('Allocated by', table(['Function', 'Place'], site.calls.map(call => [h('code', call.function), h('code.faint', place(call))]))),
  ];
}

function memoryView() {
  let watches, watch, listed;
  const pane = h('div.pane'), picker = h('div.wide'), state = h('div.tally');
  const list = listBox('Sites', 60, {key: site => site.id, row: siteRow, open(site) {
    if (viewName() === 'memory') choose('site', site?.id);
    fill(pane, site ? siteDetail(site, watch) : empty('No watch is stored. One that is started here appears as it runs.', 'memward watch -- ./server'));
  }});

  function show(stays) {
    watch = watches.find(w => w.id === choice('watch')) ?? watches[0];
    // Filling it again would close a menu that is open.
    const ids = `${watches.map(w => w.id)} ${watch?.id}`;
    if (ids !== listed && !picker.contains(document.activeElement)) {
      listed = ids;
      fill(picker, watch && menu('Watch', watches.map(w => [w.id, `${w.subject}, ${new Date(w.started).toLocaleString()}`]), watch.id, id => {
        choose('watch', id);
        show();
      }));
    }
    fill(state, watch && [`${count(watch.sites.length, 'site')}, after ${duration(watch.seconds)}`, watch.running ? badge('running', 'all') : badge('ended', 'low')]);
    list.show(watch?.sites ?? [], choice('site'), stays);
  }

  return {
    element: h('div.split', h('aside', h('div.filters', picker, state), list.element), pane), keys: list.keys,
    enter: () => watches && show(), refresh: follow('watches', answer => { ({watches} = answer); show(true); }),
  };
}
