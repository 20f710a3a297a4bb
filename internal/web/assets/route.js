// The address has the view and its choices, as in #findings?kind=leak&id=3f2a, so any of them can be linked to.

const viewName = () => location.hash.slice(1).split('?')[0] || 'findings';

const choices = () => new URLSearchParams(location.hash.split('?')[1]);

const choice = name => choices().get(name) ?? '';

const link = (view, chosen) => `#${view}?${new URLSearchParams(chosen)}`;

// choose adds nothing to the history, so that Back leaves the view.
function choose(name, value) {
  const chosen = choices();
  if (value) chosen.set(name, value);
  else chosen.delete(name);
  const address = link(viewName(), chosen);
  if (address !== location.hash) history.replaceState(null, '', address);
}
