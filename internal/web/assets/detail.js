// One finding: its traces, stepping through the source, and all that supports it.

// tracesOf gives the finding's trace, each tool's that differs, and the chain from its cause.
function tracesOf(finding) {
  const own = finding.trace.length ? finding.trace : [{...finding.location, event: 'error', message: finding.message}];
  const traces = [{name: 'Trace', steps: own}];
  for (const {tool, trace} of finding.evidence) {
    if (trace?.length && !traces.some(known => JSON.stringify(known.steps) === JSON.stringify(trace))) traces.push({name: `Trace by ${tool}`, steps: trace});
  }
  const chain = taintChain(finding).map(step => ({...taintPlace(step), event: step.parent ? 'taint' : 'error', message: step.explain}));
  return chain.length ? [...traces, {name: 'From the cause', steps: chain}] : traces;
}

function traceStepper(finding) {
  const traces = tracesOf(finding), source = sourcePane(), list = h('ol.steps');
  const {file, line} = finding.location;
  let steps, current;

  function visit(at, note, tone) {
    source.show(at, shown => {
      const numbers = steps.flatMap((step, i) => step.file === at.file && step.line === shown ? [i + 1] : []);
      const gutter = numbers.length > 0 && h('span.step-number', `${numbers.includes(current + 1) ? current + 1 : numbers[0]}`);
      return shown === at.line ? {gutter, note, tone} : {gutter};
    }, at.file === file && finding.source_line ? [[line, finding.source_line]] : []);
  }

  function go(to) {
    current = clamp(to, 0, steps.length - 1);
    [...list.children].forEach((item, i) => item.firstChild.setAttribute('aria-current', i === current));
    const item = list.children[current], step = steps[current];
    list.scrollTop = clamp(list.scrollTop, item.offsetTop + item.offsetHeight - list.clientHeight, item.offsetTop);
    visit(step, step.message || step.event, step.event === 'error' || step.event === 'lost' ? 'error' : 'step');
  }

  function start(index) {
    ({steps} = traces[index]);
    fill(list, steps.map((step, i) => h('li', h('button', {click: () => go(i)},
      h('span.step-number', `${i + 1}`), h('span', step.message || step.event, h('small', placeAndFunction(step)))))));
    const own = steps.findLastIndex(step => step.file === file && step.line === line);
    go(own < 0 ? steps.length - 1 : own);
  }

  const move = by => go((current + by + steps.length) % steps.length);
  const element = h('div.stepper', h('div.trace',
    h('div.bar', traces.length > 1 ? menu('Trace', traces.map(({name}, i) => [i, name]), 0, start) : h('b', 'Trace'),
      h('button', {click: () => move(-1), title: 'Previous step (p)'}, 'Previous'), h('button', {click: () => move(1), title: 'Next step (n)'}, 'Next')),
    list), source.element);

  // placeLink shows a place that is on no trace.
  const placeLink = (at, note) => h('button.place', {click: () => {
    visit(at, note, 'step');
    element.scrollIntoView({block: 'nearest'});
  }}, placeAndFunction(at));

  return {element, start, move, placeLink};
}

// showDetail fills a pane, and gives the function that steps through the trace.
function showDetail(pane, {finding: f, remedy, accepted}, {mark, reopen}) {
  const {element, start, move, placeLink} = traceStepper(f);
  const commands = new Set(present(f.evidence.map(e => e.reproduce)));
  fill(pane,
    h('div.heading', h('h2', f.kind), badge(f.status), badge(`${f.severity} severity`, 'low'),
      f.cwe && h('a', {href: `https://cwe.mitre.org/data/definitions/${Number(f.cwe)}.html`, rel: 'noreferrer'}, `CWE-${f.cwe}`), h('code.faint', f.id),
      isLive && h('span.buttons', h('button', {click: mark, title: 'f'}, accepted ? 'Change the reason' : 'False alarm…'),
        accepted && h('button', {click: reopen, title: 'u'}, 'Reopen'))),
    h('p.message', f.message), f.title && h('p.faint', f.title),
    accepted && h('p.accepted', `In the baseline${accepted.reason ? `: ${accepted.reason}` : ', with no reason given.'}`),
    [...commands].map(copyable), element,
    section('Causes', causeList(f.causes, placeLink)),
    section('Taint tree', taintTree(f, placeLink)),
    section('Evidence', f.evidence.map(e => evidenceCard(e, f))),
    section('Not confirmed', pursuitFacts(f.pursuit, placeLink)),
    section('Explanation', explanationFacts(f.explanation, placeLink)),
    section("A model's review", reviewFacts(f.review, placeLink)),
    section('Similar', precedentList(present([f.similar ?? f.explanation?.start.similar, f.explanation?.start.background]))),
    section('The usual fix', remedy && h('p', remedy)));
  start(0);
  return move;
}
