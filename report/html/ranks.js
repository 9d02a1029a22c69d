// The load of each rank, and the messages between ranks.
/* global Sounder */
'use strict';

// A rank is [number, seconds outside MPI, in MPI, in MPI_Init]. Number -1 is the mean of a pool.
Sounder.chart('load', (chart, ranks) => {
  const parts = [['sky', 'outside MPI'], ['orange', 'MPI'], ['grey', 'MPI_Init']];
  const inner = chart.frame('Time of each rank', 220);
  const single = ranks.filter(rank => rank[0] >= 0), size = Math.ceil(single.length / (inner.width / 3));
  const name = rank => rank[0] < 0 ? 'others' : String(rank[0]);
  // Of several ranks in one bar the busiest is shown, since it sets the pace.
  const bars = d3.range(0, single.length, size)
    .map(first => single.slice(first, first + size).reduce((a, b) => b[1] > a[1] ? b : a))
    .concat(ranks.filter(rank => rank[0] < 0));
  const x = d3.scaleBand(bars.map(name), [0, inner.width]).padding(bars.length > 64 ? 0 : 0.2);
  const y = d3.scaleLinear([0, d3.max(bars, bar => bar[1] + bar[2] + bar[3])], [inner.height, 0]).nice();
  d3.stack().keys([1, 2, 3])(bars).forEach((layer, index) => {
    inner.area.append('g').style('fill', `var(--${parts[index][0]})`).attr('shape-rendering', 'crispEdges')
      .selectAll('rect').data(layer).enter().append('rect')
      .attr('x', part => x(name(part.data))).attr('width', x.bandwidth())
      .attr('y', part => y(part[1])).attr('height', part => Math.max(y(part[0]) - y(part[1]), 0));
  });
  const every = Math.ceil(bars.length / (inner.width / 44));
  inner.below.call(d3.axisBottom(x).tickValues(x.domain().filter((_, index) => (bars.length - 1 - index) % every === 0)));
  inner.beside.call(d3.axisLeft(y).ticks(5));
  inner.titles(size > 1 ? `the busiest of each ${size} ranks` : 'rank', 'seconds');
  chart.legend(parts);
  chart.overlay(inner, left => {
    const bar = bars[Math.floor(left / inner.width * bars.length)];
    return bar && `${bar[0] < 0 ? 'The mean of the other ranks' : `Rank ${bar[0]}`}: ` +
      parts.map((part, index) => `${part[1]} ${Sounder.time(bar[index + 1])}`).join(', ');
  });
});

// A cell is [from, to, messages, bytes], for bins of so many ranks.
Sounder.chart('matrix', (chart, {size, bin, cells}) => {
  const count = Math.ceil(size / bin), side = Math.min(chart.width - 68, count > 8 ? 384 : 220), step = side / count;
  const ranks = index => bin > 1 ? `ranks ${index * bin}–${Math.min((index + 1) * bin, size) - 1}` : `rank ${index}`;

  function draw(column) {
    const inner = chart.frame('Messages from rank to rank', side, {}, side + 68);
    const [canvas, context] = chart.canvas(inner);
    const most = d3.max(cells, cell => cell[column]) || 1, format = column === 3 ? Sounder.bytes : Sounder.count;
    const shade = d3.scaleSqrt([0, most], [0, 1]);
    context.fillStyle = Sounder.colour('panel');
    context.fillRect(0, 0, side, side);
    context.textAlign = 'center';
    for (const cell of cells) {
      context.fillStyle = d3.interpolateViridis(shade(cell[column]));
      context.fillRect(cell[1] * step, cell[0] * step, step - (step > 8), step - (step > 8));
      context.fillStyle = shade(cell[column]) > 0.6 ? '#000' : '#fff';
      if (step > 52) context.fillText(format(cell[column]), (cell[1] + 0.5) * step, (cell[0] + 0.5) * step);
    }
    const scale = d3.scaleLinear([-0.5, count * bin - 0.5], [0, side]);
    const ticks = scale.ticks(Math.min(size, 5)).filter(Number.isInteger);
    inner.below.call(d3.axisBottom(scale).tickValues(ticks).tickFormat(d3.format('d')));
    inner.beside.call(d3.axisLeft(scale).tickValues(ticks).tickFormat(d3.format('d')));
    inner.titles('receiver', 'sender');
    const shares = [0.25, 0.5, 0.75, 1];
    chart.legend([...shares.map(share => ['ink', format(shade.invert(share))]), ['panel', 'none']]);
    chart.keys.selectAll('i').data(shares).style('background', d3.interpolateViridis);
    chart.point(canvas, (left, top) => {
      const from = Math.floor(top / step), to = Math.floor(left / step);
      const cell = cells.find(each => each[0] === from && each[1] === to);
      return `From ${ranks(from)} to ${ranks(to)}: ${cell ? `${Sounder.bytes(cell[3])} in ${cell[2]} messages` : 'nothing'}`;
    });
  }

  chart.choose(['Bytes', 'Messages'], index => draw(3 - index));
});
