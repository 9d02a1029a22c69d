// Core time by call path. A way is [seconds, whether it ends in a call, names from the outside in].
/* global Sounder */
'use strict';

Sounder.chart('flame', (chart, ways) => {
  const ROW = 22, NARROWEST = 2; // pixels
  const node = name => ({name, seconds: 0, callees: new Map()});
  const top = node('all');
  for (const [seconds, call, names] of ways) {
    const last = names.reduce((caller, name) => {
      if (!caller.callees.has(name)) caller.callees.set(name, node(name));
      return caller.callees.get(name);
    }, top);
    last.seconds += seconds;
    last.call = call;
  }
  const root = d3.partition()(d3.hierarchy(top, each => [...each.callees.values()])
    .sum(each => each.seconds).sort((a, b) => b.value - a.value));
  const area = chart.plot.append('div').attr('class', 'flame');
  const describe = each => `${each.data.name}: ${Sounder.time(each.value)}, ` +
    `${d3.format('.1%')(each.value / root.value)} of all; ${Sounder.time(each.data.seconds)} in itself`;

  function widen(chosen) {
    const x = d3.scaleLinear([chosen.x0, chosen.x1], [0, chart.width]).clamp(true);
    const shown = root.descendants().filter(each => x(each.x1) - x(each.x0) >= NARROWEST);
    area.style('height', `${ROW * (d3.max(shown, each => each.depth) + 1)}px`).selectAll('button').remove();
    for (const each of shown) {
      const width = x(each.x1) - x(each.x0);
      const button = area.append('button').attr('type', 'button').attr('aria-label', describe(each))
        .attr('tabindex', width > 20 ? 0 : -1).classed('call', each.data.call).text(width > 20 ? each.data.name : '')
        .style('left', `${x(each.x0)}px`).style('width', `${width}px`).style('top', `${ROW * each.depth}px`).node();
      button.addEventListener('click', () => {
        widen(each);
        each.button.focus();
      });
      for (const type of ['pointerenter', 'focus']) button.addEventListener(type, () => chart.say(describe(each)));
      each.button = button;
    }
  }

  chart.legend([['sky', 'functions'], ['orange', 'MPI calls, and waits of threads']]);
  widen(root);
});
