// How complete the work was: stages, the scan, runs, and what was left out.

const mostGaps = 200;

function runOutcome({fuzzing, watching, triaging, exit_code: code}) {
  if (fuzzing) return count(fuzzing.executions, 'input') + (fuzzing.edges ? `, ${number(fuzzing.edges_reached)} of ${count(fuzzing.edges, 'edge')}` : '');
  if (watching) return [`watched for ${duration(watching.seconds)} by ${watching.way}`, watching.partial?.map(why => h('div.fault', `Partial: ${why}`))];
  if (triaging) return `${count(triaging.files, 'file')}, ${triaging.unread?.length ?? 0} unread`;
  return `exit code ${code}`;
}

function gapSection(title, gaps = []) {
  return section(title, table(['Place', 'Why'], gaps.slice(0, mostGaps).map(gap => [h('code', placeAndFunction(gap)), gap.reason])),
    gaps.length > mostGaps && h('p.faint', `${number(gaps.length - mostGaps)} more are named by: memward report --verbose`));
}

function summary({stats, version}) {
  const {files, functions, stages = [], runs = []} = stats, longest = Math.max(...stages.map(stage => stage.seconds));
  const hidden = [['In the baseline', stats.baselined], ['By ignore comments', stats.suppressed], ['Also in the merge base', stats.preexisting], ['Doubted by a model', stats.doubted]];
  return [
    section('Stages', table(['Stage', 'Time', '', 'Outcome'],
      stages.map(stage => [stage.name, duration(stage.seconds), meter(stage.seconds, longest), stage.fault ? h('span.fault', stage.fault) : 'done']))),
    section('Scan', files.analysed + files.skipped === 0 ? h('p.faint', 'There is no scan in this report.') : figures([
      ['Files', number(files.analysed)], ['Functions', number(functions.analysed)], ['Blocks reached', percent(stats.blocks_reached, stats.blocks)],
      ['Files skipped', number(files.skipped)], ['Functions skipped', number(functions.skipped)], ['Cut short', number(functions.cut_short)],
    ])),
    section('Runs', table(['Command', 'Reports', 'Outcome'], runs.map(run => [h('code', run.command), number(run.reports), runOutcome(run)]))),
    section('Findings that do not count', facts(hidden.map(([why, total]) => [why, total && number(total)]))),
    gapSection('Files skipped', stats.skipped_files), gapSection('Functions skipped', stats.skipped_functions),
    gapSection('Functions cut short', stats.cut_short_functions), h('p.faint', `memward ${version}`),
  ];
}

function summaryView() {
  const element = h('div.pane');
  return {element, refresh: follow('overview', overview => fill(element, summary(overview)))};
}
