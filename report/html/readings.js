// The rate of an event over time, stacked by source line. The data are totals since the start.
/* global Sounder */
'use strict';

Sounder.chart('readings', (chart, events) => {
  const COLOURS = ['blue', 'orange', 'sky', 'wine', 'green', 'yellow'];

  function draw({name, moments, lines, totals}) {
    const unit = name === 'time' ? 'cores' : `${name} a second`;
    const keys = [...lines.map((line, index) => [COLOURS[index], line.name]), ['grey', 'other lines']];
    const growth = (values, index) => Math.max(values[index] - (index ? values[index - 1] : 0), 0);
    const rows = moments.map((end, index) => {
      const length = growth(moments, index) || Infinity, rates = lines.map(line => growth(line.values, index) / length);
      return {start: index ? moments[index - 1] : 0, end, rates: [...rates, Math.max(growth(totals, index) / length - d3.sum(rates), 0)]};
    });
    const inner = chart.frame(`${name} over time`, 200);
    const x = d3.scaleLinear([0, d3.max(moments)], [0, inner.width]);
    const y = d3.scaleLinear([0, d3.max(rows, row => d3.sum(row.rates))], [inner.height, 0]).nice();
    const outline = d3.area().curve(d3.curveStepBefore).x(part => x(part.data.end)).y0(part => y(part[0])).y1(part => y(part[1]));
    d3.stack().keys(d3.range(keys.length)).value((row, key) => row.rates[key])([{...rows[0], end: 0}, ...rows])
      .forEach(layer => inner.area.append('path').attr('d', outline(layer))
        .style('fill', `var(--${keys[layer.key][0]})`).style('stroke', 'var(--paper)').style('stroke-width', 0.5));
    inner.below.call(d3.axisBottom(x).ticks(inner.ticks));
    inner.beside.call(d3.axisLeft(y).ticks(5).tickFormat(Sounder.count));
    inner.titles('seconds since the start', name === 'time' ? 'cores at each line' : unit);
    chart.legend(keys);
    chart.overlay(inner, (left, top) => {
      const row = rows.find(each => x(each.end) >= left);
      let sum = 0;
      const index = row ? row.rates.findIndex(rate => (sum += rate) >= y.invert(top)) : -1;
      return index >= 0 && `${keys[index][1]}: ${Sounder.count(row.rates[index])} ${unit}, ` +
        `from ${Sounder.time(row.start)} to ${Sounder.time(row.end)}`;
    });
  }

  if (events.length > 1) chart.choose(events.map(event => event.name), index => draw(events[index]));
  else draw(events[0]);
});
