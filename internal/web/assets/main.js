// The views, the keys, and polling. A view has an element and refresh, and may have enter and keys.

const pollEvery = 2000;

const views = new Map(Object.entries({
  findings: findingsView(), fuzzing: fuzzingView(), coverage: coverageView(), memory: memoryView(), summary: summaryView(),
}));

// A tab leads back to the choices that were made in its view.
const tabs = [...views.keys()].map(name => h('a', {href: `#${name}`, 'data-view': name}, name));

const currentView = () => views.get(viewName());

async function refreshView() {
  const fault = byID('fault');
  try {
    await currentView()?.refresh();
    if (!byID('project').textContent) {
      const {project} = await ask('overview');
      fill(byID('project'), project);
      document.title = `${project} · memward`;
    }
    fault.hidden = true;
  } catch (error) {
    if (fault.textContent !== error.message) fill(fault, error.message);
    fault.hidden = false;
  }
}

function navigate(event) {
  takeToken();
  if (!currentView()) history.replaceState(null, '', '#findings');
  const left = event ? new URL(event.oldURL).hash : '';
  for (const tab of tabs) {
    if (left.split('?')[0] === `#${tab.dataset.view}`) tab.href = left;
    tab.setAttribute('aria-current', tab.dataset.view === viewName() && 'page');
  }
  for (const view of views.values()) view.element.hidden = view !== currentView();
  currentView().enter?.();
  return refreshView();
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.dataset.theme ? root.dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.dataset.theme = remembered('localStorage', 'theme', isDark ? 'light' : 'dark');
}

const showHelp = () => byID('help').showModal();

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog[open]')) return;
  if (event.target.matches('input, select')) {
    if (event.key !== 'Escape') return;
    // Otherwise it would empty a search.
    event.preventDefault();
    return event.target.blur();
  }
  const tab = tabs[event.key - 1];
  const action = tab ? () => tab.click() : {'t': switchTheme, '?': showHelp, ...currentView().keys}[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

document.documentElement.dataset.theme = remembered('localStorage', 'theme') ?? '';
fill(byID('tabs'), tabs);
fill(document.querySelector('main'), [...views.values()].map(view => view.element));
byID('theme').addEventListener('click', switchTheme);
byID('show-help').addEventListener('click', showHelp);
addEventListener('keydown', press);
addEventListener('hashchange', navigate);

await navigate();
while (isLive) {
  await new Promise(resolve => setTimeout(resolve, pollEvery));
  if (!document.hidden) await refreshView();
}
