// Elements are only built from nodes and strings, so users' text is never parsed as markup.

const byID = id => document.getElementById(id);

// Children may be nested lists. Whatever is false, 0 or empty is left out.
const present = children => children.flat(Infinity).filter(Boolean);

function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

function build(element, classes, parts) {
  if (classes.length) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, parts);
}

// h('a.class', {attribute: value, event: listener}, children...)
function h(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElement(tag), classes, parts);
}

function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split('.');
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), classes, parts);
}

const badge = (text, tone = text) => h('span.badge', {'data-tone': tone}, text);

const section = (title, ...children) => present(children).length > 0 && h('section', h('h3', title), children);

const empty = (text, command) => h('div.empty', h('p', text), command && h('code', command));

// facts lists the pairs that have a value.
function facts(pairs) {
  const known = pairs.filter(([, value]) => present([value]).length);
  return known.length > 0 && h('dl.facts', known.map(([name, value]) => [h('dt', name), h('dd', value)]));
}

const figures = pairs => h('dl.figures', pairs.map(([name, value]) => h('div', h('dt', name), h('dd', value))));

function table(headings, rows) {
  return rows.length > 0 && h('table', h('thead', h('tr', headings.map(text => h('th', text)))),
    h('tbody', rows.map(cells => h('tr', cells.map(cell => h('td', cell))))));
}

function meter(part, whole) {
  const bar = h('span');
  bar.style.width = `${whole ? 100 * part / whole : 0}%`;
  return h('span.meter', {'aria-hidden': true}, bar);
}

function menu(label, options, chosen, choose) {
  const select = h('select', {'aria-label': label, change: () => choose(select.value)}, options.map(([value, text]) => h('option', {value}, text)));
  select.value = chosen;
  return select;
}

function edit(field) {
  field.focus();
  field.select();
}

function notify(...children) {
  const message = h('span', children);
  fill(byID('notice'), message);
  setTimeout(() => message.remove(), 8000);
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
