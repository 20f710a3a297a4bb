// From a crash back to its cause: the ranked causes, and the tree of steps that a bad value came through.

const byModel = item => item.model && badge(`by ${item.model}`, 'suspected');

const taintPlace = step => ({file: step.file_name, line: step.line, function: step.current_function});

function causeList(causes = [], placeLink) {
  const [first, ...others] = causes.map(cause =>
    h('li', placeLink(cause, cause.reason), ' ', byModel(cause), h('div', cause.reason), cause.fix && h('div.faint', `Fix: ${cause.fix}`)));
  return first && [h('ol.causes', first), others.length && h('details', h('summary', `${others.length} less likely`), h('ol.causes', {start: 2}, others))];
}

// taintChain has the steps from the likeliest cause to the crash. A parent's id is below its child's.
function taintChain(finding) {
  const chain = [], taint = finding.explanation?.taint ?? [];
  for (let step = taint[finding.causes?.[0]?.step - 1]; step; step = step.parent < step.id && taint[step.parent - 1]) chain.push(step);
  return chain;
}

function taintTree(finding, placeLink) {
  const chain = taintChain(finding), children = Map.groupBy(finding.explanation?.taint ?? [], step => step.parent);
  const node = step => h('div.node', {'data-tone': chain.includes(step) ? 'chain' : step.abandoned && 'abandoned'},
    placeLink(taintPlace(step), step.explain), step.variable_name && h('code.value', step.variable_name), h('span', step.explain),
    step.parent === 0 && badge('crash', 'low'), step === chain[0] ? badge('likeliest cause', 'high') : step.end && badge('may go bad here', 'predicted'),
    byModel(step), step.abandoned && h('span.faint', `Dead end: ${step.abandoned}`));
  const branch = parent => children.has(parent) &&
    h('ul', children.get(parent).filter(step => step.id > parent).map(step => h('li', node(step), branch(step.id))));
  return children.size > 0 && h('div.tree', branch(0));
}

function explanationFacts(explanation, placeLink) {
  if (!explanation) return false;
  const {start, object, notes} = explanation;
  return facts([
    ['Summary', start.summary], ['Object', object.expression && [h('code.value', object.expression), placeLink(object, 'the object at fault')]],
    ['Type', object.type], ['Field', object.field], ['Instruction', object.instruction], ['Value', object.value], ['Block', object.block],
    ['Hypotheses', start.hypotheses?.join('; or ')], ['Notes', notes?.map(note => h('div', note))],
  ]);
}
