// A line chart of [seconds, value] points, with a dashed line for what is predicted.

// ticks are round numbers of units, from 0 to at least most.
function ticks(most, unit = 1) {
  const rough = Math.max(most / unit / 4, unit === 1 ? 1 : 0.1), power = 10 ** Math.floor(Math.log10(rough));
  const step = unit * power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  return Array.from({length: Math.max(1, Math.ceil(most / step)) + 1}, (_, i) => i * step);
}

const pathOf = (points, x, y) => 'M' + points.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`).join('L');

const greatest = points => points.reduce((most, [, value]) => Math.max(most, value), 0);

function chart(title, points, {predicted = [], format = compact, width = 560, height = 220} = {}) {
  const left = 64, right = width - 24, top = 10, bottom = height - 24;
  const all = [...points, ...predicted], end = Math.max(all.at(-1)[0], 1), unit = timeUnit(end), most = greatest(all);
  const values = ticks(most, format === size ? 1024 ** Math.floor(Math.log2(most || 1) / 10) : 1);
  const x = time => left + (right - left) * time / end, y = value => bottom - (bottom - top) * value / values.at(-1);
  const reading = h('span.faint'), dot = svg('circle.dot', {r: 3.5});
  const read = ([time, value]) => {
    fill(reading, `${format(value)} at ${duration(time)}`);
    build(dot, [], [{cx: x(time), cy: y(value)}]);
  };
  const hover = event => {
    const box = event.currentTarget.getBoundingClientRect(), at = (event.clientX - box.left) * width / box.width;
    read(points.reduce((best, point) => Math.abs(x(point[0]) - at) < Math.abs(x(best[0]) - at) ? point : best));
  };
  read(points.at(-1));
  const line = pathOf(points, x, y);
  return h('figure.chart', h('figcaption', h('b', title), reading),
    svg('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': title, pointermove: hover, pointerleave: () => read(points.at(-1))},
      values.map(value => [
        svg('line.grid', {x1: left, x2: right, y1: y(value), y2: y(value)}),
        svg('text', {x: left - 8, y: y(value) + 4, 'text-anchor': 'end'}, format(value))]),
      ticks(end, unit[0]).filter(time => time <= end).map(time => svg('text', {x: x(time), y: height - 6, 'text-anchor': 'middle'}, duration(time, unit))),
      svg('path.area', {d: `${line}V${bottom}H${x(points[0][0])}Z`}), svg('path.curve', {d: line}),
      predicted.length && svg('path.predicted', {d: pathOf(predicted, x, y)}), dot));
}

function sparkline(points) {
  const end = points.at(-1)[0] || 1, most = greatest(points) || 1;
  return svg('svg.sparkline', {viewBox: '0 0 90 20', 'aria-hidden': true},
    svg('path.curve', {d: pathOf(points, time => 90 * time / end, value => 19 - 18 * value / most)}));
}
