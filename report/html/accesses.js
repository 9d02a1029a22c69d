// The cache picture: successive accesses against the cache lines that they touch. An access is
// [row, outcome, origin, address], and an origin [line, variable, source text].
/* global Sounder */
'use strict';

Sounder.chart('accesses', (chart, {rows, accesses, origins}) => {
  const OUTCOMES = [['grey', 'hit'], ['sky', 'cold miss'], ['orange', 'capacity miss'], ['wine', 'conflict miss']];
  const MOST_LABELS = 40;
  const inner = chart.frame('Accesses in the simulated cache', Math.min(360, Math.max(120, 12 * rows)));
  const [canvas, context] = chart.canvas(inner);
  const wholeX = d3.scaleLinear([0, accesses.length], [0, inner.width]), wholeY = d3.scaleLinear([0, rows], [0, inner.height]);
  let x = wholeX, y = wholeY, shown = [];
  const centre = index => [x(index + 0.5), y(accesses[index][0] + 0.5)];
  const distance = (index, left, top) => Math.hypot(centre(index)[0] - left, centre(index)[1] - top);
  const nearest = (indices, left, top) => indices.reduce((a, b) => distance(b, left, top) < distance(a, left, top) ? b : a, indices[0]);

  function describe(index) {
    const [, outcome, origin, address] = accesses[index], [line, variable, source] = origins[origin];
    return `Access ${index + 1}, a ${OUTCOMES[outcome][1]}: ${variable} at 0x${address.toString(16)}, ` +
      `line ${line}${source ? `: ${source}` : ''}`;
  }

  // Only time is stretched, so that no access leaves the picture on the way to a single one; the
  // rows fit what is in view.
  function paint(transform) {
    x = transform.rescaleX(wholeX);
    shown = d3.range(Math.max(Math.floor(x.invert(0)), 0), Math.min(Math.ceil(x.invert(inner.width)), accesses.length));
    const [low, high] = d3.extent(shown, index => accesses[index][0]), margin = (high - low + 1) * 0.08;
    y = wholeY.copy().domain([low - margin, high + 1 + margin]);
    const size = Math.min(Math.max(x(1) - x(0) - 1, 1.6), 12);
    context.clearRect(0, 0, inner.width, inner.height);
    OUTCOMES.forEach(([name], outcome) => {
      context.fillStyle = Sounder.colour(name);
      for (const index of shown) {
        if (accesses[index][1] === outcome) context.fillRect(centre(index)[0] - size / 2, centre(index)[1] - size / 2, size, size);
      }
    });
    if (shown.length <= MOST_LABELS) label();
    inner.below.call(d3.axisBottom(x).tickValues(x.ticks(inner.ticks).filter(Number.isInteger)).tickFormat(d3.format('d')));
    inner.beside.call(d3.axisLeft(y).tickValues(y.ticks(5).filter(row => Number.isInteger(row) && row >= 0)).tickFormat(d3.format('d')));
    chart.say(shown.length <= MOST_LABELS ? describe(shown[shown.length >> 1])
      : `${shown.length} accesses in view. Scroll or pinch to zoom, and point at one for its line and variable.`);
  }

  function label() {
    const taken = [];
    context.fillStyle = Sounder.colour('ink');
    for (const index of shown) {
      const [line, variable] = origins[accesses[index][2]], text = `line ${line}: ${variable}`;
      const [left, top] = centre(index), width = context.measureText(text).width;
      if (left < 6 || left + width > inner.width || taken.some(([right, other]) => left < right && Math.abs(other - top) < 14)) continue;
      context.fillText(text, left - 6, top + 15);
      taken.push([left + width + 12, top]);
    }
  }

  inner.titles('accesses, in order', 'cache lines that are touched, by address');
  chart.legend(OUTCOMES.map(([name, text], outcome) =>
    [name, `${text} ${d3.format('.0%')(d3.mean(accesses, access => Number(access[1] === outcome)))}`]));
  chart.point(canvas, (left, top) => shown.length && describe(nearest(shown, left, top)));
  chart.zoomable(canvas, inner, Math.max(accesses.length / 6, 1), paint)(d3.zoomIdentity);
});
