// One value after another: the trials of a tuning, and the nights of an application.
/* global Sounder */
'use strict';

(() => {
  // Points without a value lie on the axis, as crosses. Each kind is [colour, label, symbol].
  function scatter(chart, points, kinds, kindOf, describe, titles, zero) {
    const inner = chart.frame(`${titles[1]} by ${titles[0]}`, 220, {right: 32});
    const x = d3.scaleLinear([0.5, points.length + 0.5], [0, inner.width]);
    const [low = 0, high = 1] = d3.extent(points, point => point.value);
    const y = d3.scaleLinear([zero ? 0 : low * 0.9, high * 1.08], [inner.height, 0]).nice();
    const under = inner.area.append('g');
    inner.area.append('g').selectAll('path').data(points).enter().append('path')
      .attr('d', point => d3.symbol().type(kinds[kindOf(point)][2]).size(points.length > 100 ? 24 : 56)())
      .attr('transform', (point, index) => `translate(${x(index + 1)},${point.value === null ? inner.height - 7 : y(point.value)}) ` +
        `rotate(${point.value === null ? 45 : 0})`)
      .style('fill', point => `var(--${kinds[kindOf(point)][0]})`);
    inner.beside.call(d3.axisLeft(y).ticks(5));
    inner.titles(...titles);
    const used = Object.keys(kinds).filter(kind => points.some(point => kindOf(point) === kind));
    chart.legend(used.map(kind => kinds[kind]));
    chart.keys.selectAll('i').data(used).style('background', null).append('svg').attr('viewBox', '-7 -7 14 14').append('path')
      .attr('d', kind => d3.symbol().type(kinds[kind][2]).size(90)())
      .attr('transform', kind => kind === 'none' ? 'rotate(45)' : null).style('fill', kind => `var(--${kinds[kind][0]})`);
    chart.overlay(inner, left => {
      const index = Math.round(x.invert(left)) - 1;
      return points[index] && describe(points[index], index);
    });
    const line = (values, label) => {
      under.append('path').style('fill', 'none').style('stroke', 'var(--quiet)').style('stroke-dasharray', '5 3')
        .attr('d', d3.line().curve(d3.curveStep).defined(value => value !== null).x((_, index) => x(index + 1)).y(y)(values));
      chart.keys.append('li').text(`- - ${label}`);
    };
    return {inner, x, under, line, ticks: x.ticks(inner.ticks).filter(Number.isInteger)};
  }

  const unitOf = objective => objective === 'time' ? 'seconds' : objective.includes('(') ? `the figure in ${objective}` : objective;

  Sounder.chart('trials', (chart, {objective, maximize, trials}) => {
    const kinds = {
      baseline: ['grey', 'the baseline', d3.symbolSquare],
      trial: ['blue', 'explored', d3.symbolCircle],
      confirmation: ['orange', 'the winner, confirmed', d3.symbolTriangle],
      none: ['wine', 'no figure: failed, stopped, or the search', d3.symbolCross],
    };
    const kindOf = trial => trial.value === null ? 'none' : trial.baseline ? 'baseline' : trial.purpose;
    const {inner, x, line, ticks} = scatter(chart, trials, kinds, kindOf,
      (trial, index) => `Trial ${index + 1}, ${trial.setting}: ${trial.outcome}`, ['trial', unitOf(objective)], true);
    let best = null;
    line(trials.map(({value}) => (best = value !== null && (best === null || value > best === maximize) ? value : best)), 'the best so far');
    inner.below.call(d3.axisBottom(x).tickValues(ticks).tickFormat(d3.format('d')));
  });

  Sounder.chart('nights', (chart, {objective, nights}) => {
    const kinds = {
      usual: ['blue', 'as usual', d3.symbolCircle],
      regression: ['vermilion', 'regression', d3.symbolTriangle],
      faster: ['sky', 'faster', d3.symbolDiamond],
      none: ['wine', 'failed, or not run', d3.symbolCross],
    };
    const kindOf = night => night.value === null ? 'none' : kinds[night.status] ? night.status : 'usual';
    const {inner, x, under, line, ticks} = scatter(chart, nights, kinds, kindOf,
      night => `${night.date}, ${night.status}: ${night.summary || ''}${night.cause ? `; ${night.cause}` : ''}`,
      ['night', unitOf(objective)], false);
    line(nights.map(night => night.baseline), 'the baseline');
    nights.forEach((night, index) => {
      if (!night.change) return;
      const left = x(index + (night.change === 'accepted' ? 1 : 0.5)), late = left > inner.width - 70;
      under.append('line').attr('x1', left).attr('x2', left).attr('y2', inner.height).style('stroke', 'var(--ink)');
      under.append('text').attr('class', 'change').attr('x', left + (late ? -4 : 4)).attr('text-anchor', late ? 'end' : 'start')
        .attr('y', {slower: 10, accepted: 24, faster: 38}[night.change]).text(night.change);
    });
    inner.below.call(d3.axisBottom(x).tickValues(ticks).tickFormat(number => nights[number - 1].date.slice(0, 10)));
  });
})();
