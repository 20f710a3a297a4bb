// Each campaign's curves.

const noCampaigns = () => empty('No fuzzing is stored.', 'memward fuzz -o out -- ./program @@');

function campaignSection(c) {
  const last = c.history.at(-1), curve = (title, value) => chart(title, c.history.map(moment => [moment.seconds, value(moment)]));
  return h('section.campaign',
    h('div.heading', h('h2.mono', c.command), h('span.faint', c.folder), c.coverage.length && h('a', {href: link('coverage', {folder: c.folder})}, 'Coverage on source')),
    c.fault && h('p.fault', c.fault),
    last && [
      figures([
        ['Time', duration(last.seconds)], ['Executions', number(last.executions)],
        ['Edges reached', c.edges ? `${number(last.edges)} of ${number(c.edges)}` : number(last.edges)],
        ['Corpus', number(last.corpus)], ['Crashes', number(last.crashes)], ['Hangs', number(last.hangs)],
      ]),
      h('div.charts', curve('Edges reached', m => m.edges), curve('Executions a second', m => m.per_second),
        curve('Inputs in the corpus', m => m.corpus), curve('Crashes and hangs', m => m.crashes + m.hangs)),
    ]);
}

function fuzzingView() {
  const element = h('div.pane');
  return {element, refresh: follow('fuzzing', ({campaigns}) => fill(element, campaigns.length ? campaigns.map(campaignSection) : noCampaigns()))};
}
