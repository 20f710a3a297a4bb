// A list to choose from. Only the rows in sight are elements, so its length costs nothing.

function listBox(label, rowHeight, {key, row, open}) {
  const canvas = h('div.rows');
  const element = h('div.list', {role: 'listbox', tabindex: 0, 'aria-label': label, scroll: draw, keydown}, canvas);
  let items = [], chosen = -1;
  new ResizeObserver(draw).observe(element);

  function draw() {
    canvas.style.height = `${items.length * rowHeight}px`;
    const first = Math.max(0, Math.floor(element.scrollTop / rowHeight) - 4);
    fill(canvas, items.slice(first, first + Math.ceil(element.clientHeight / rowHeight) + 8).map((item, i) => {
      const at = first + i;
      const option = h('div.row', {
        role: 'option', id: `${label}-${at}`, 'aria-selected': at === chosen, 'aria-posinset': at + 1, 'aria-setsize': items.length, click: () => select(at),
      }, row(item));
      Object.assign(option.style, {top: `${at * rowHeight}px`, height: `${rowHeight}px`});
      return option;
    }));
    element.setAttribute('aria-activedescendant', chosen < 0 ? '' : `${label}-${chosen}`);
  }

  function select(at, reveals = true) {
    chosen = items.length ? clamp(at, 0, items.length - 1) : -1;
    canvas.style.height = `${items.length * rowHeight}px`;
    if (reveals) element.scrollTop = clamp(element.scrollTop, (chosen + 1) * rowHeight - element.clientHeight, chosen * rowHeight);
    draw();
    open(items[chosen]);
  }

  function keydown(event) {
    const page = Math.floor(element.clientHeight / rowHeight);
    const by = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity}[event.key];
    if (!by) return;
    event.preventDefault();
    select(chosen + by);
  }

  // show chooses the item with a key. Without it, it stays at the same place or goes to the top.
  function show(newItems, wanted, stays = false) {
    items = newItems;
    const at = items.findIndex(item => key(item) === wanted);
    select(at < 0 && stays ? chosen : at, !stays || chosen < 0);
  }

  return {element, show, keys: {j: () => select(chosen + 1), k: () => select(chosen - 1)}};
}
