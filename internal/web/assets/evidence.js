// What each tool has seen of a finding, and what was tried in vain.

function copyable(text) {
  const code = h('code', text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    // Off loopback there is no clipboard, and the selection has to do.
    await navigator.clipboard?.writeText(text).then(() => notify('Copied.'), () => {});
  };
  return h('div.command', code, h('button', {click: copy}, 'Copy'));
}

// folded reads its content when it is first opened.
function folded(title, read) {
  const content = h('pre', {tabindex: 0});
  const toggle = async () => fill(content, await read().catch(error => `Not shown: ${error.message}.`));
  return h('details', {toggle}, h('summary', title), content);
}

async function inputDump(path) {
  const input = await ask('input', {path});
  return `${input.dump}${count(input.size, 'byte')} in all`;
}

const valueList = values => values?.map(({name, value}) => h('code.value', `${name} = ${value}`));

function growthFacts(growth) {
  if (!growth) return [];
  return [
    ['Process', `${growth.program} (${growth.process})`],
    ['Growth', `${size(growth.bytes_per_hour)} an hour, with probability ${growth.probability.toFixed(2)}`],
    ['Limit', growth.seconds_to_limit !== undefined && `${size(growth.limit_bytes)}, in ${duration(growth.seconds_to_limit)}`],
    ['Samples', `${number(growth.unreferenced)} of ${number(growth.samples)} have no pointer to them`],
    ['Profile', growth.profile],
  ];
}

function crashFacts(crash) {
  if (!crash) return [];
  return [
    ['Access', present([crash.access, crash.address]).join(' at ')], ['Kernel', crash.kernel], ['Modules', crash.modules?.join(' ')],
    ['Registers', valueList(crash.registers)], ['Reports', crash.sources?.map(at => h('div', place(at)))],
  ];
}

function evidenceCard(e, finding) {
  const amount = e.bytes ? size(e.bytes) + (e.count ? ` in ${count(e.count, 'block')}` : '') : e.count && `seen ${count(e.count, 'time')}`;
  const what = e.tool === 'confirm' ? 'a generated call' : e.tool === 'scan' && 'static analysis';
  return h('div.card',
    h('h4', e.tool, h('span.faint', present([what, amount]).join(', ')), (e.flaky || e.crash?.flaky) && badge('flaky: proves nothing', 'predicted')),
    facts([
      ['Saw', e.message !== finding.message && e.message], ['Triggered by', valueList(e.witness)], ['Command', e.command && h('code', e.command)],
      ['Note', e.note], ...growthFacts(e.growth), ...crashFacts(e.crash),
      ['Input', e.input && folded(e.input, () => inputDump(e.input))],
      ['Call', e.driver && folded(e.driver, async () => (await readSource(e.driver)).map(line => [codeOf(line), '\n']))],
      ['Report', e.report && folded('What the sanitizer printed', async () => e.report)],
    ]));
}

function pursuitFacts(pursuit, placeLink) {
  const progress = {
    'reached': 'ran this line, and saw no error', 'not-reached': 'did not reach this line',
    'out-of-reach': 'had no program with this code in it', 'not-fuzzed': 'was not run',
  };
  return pursuit && facts([
    ['The fuzzer', progress[pursuit.fuzzer] ?? pursuit.fuzzer],
    ['Nearest', pursuit.nearest && placeLink(pursuit.nearest, 'the nearest line that ran')], ['A generated call', pursuit.call],
  ]);
}

function reviewFacts(review, placeLink) {
  return review && facts([
    ['Verdict', `${review.verdict} (${Math.round(100 * review.confidence)}%), says ${review.model}`], ['Reasoning', review.reasoning],
    ['Quote', review.quote && [h('code', review.quote), ' ', review.location && placeLink(review.location, review.reasoning)]],
  ]);
}

function precedentList(precedents) {
  return precedents.length > 0 && h('ul', precedents.map(p =>
    h('li', p.title, h('div.faint', present([p.source, p.fix && `fixed by ${p.fix.commit.slice(0, 12)}: ${p.fix.subject}`, p.reasons]).join('; ')))));
}
