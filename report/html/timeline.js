// Ranks and threads against time. A span is [kind, name, start, length, wait], and an arrow
// [from, to, start, length, bytes], in nanoseconds.
/* global Sounder */
'use strict';

Sounder.chart('timeline', (chart, {windows, names, lanes, arrows}) => {
  const [SAMPLE, REGION, CALL, WAIT] = [0, 1, 2, 3];
  const MOST_ARROWS = 400; // in view; more would hide the rest
  const time = nanoseconds => Sounder.time(nanoseconds / 1e9);
  const threaded = lanes.some(lane => lane.thread);
  const label = lane => threaded ? `${lane.rank} / ${lane.thread}` : `rank ${lane.rank}`;
  const pitch = Math.max(4, Math.min(44, Math.floor(520 / lanes.length)));
  const inner = chart.frame('Timeline of the ranks and threads', pitch * lanes.length, {top: threaded ? 22 : 6});
  const [canvas, context] = chart.canvas(inner);
  const whole = d3.scaleLinear([windows[0][0], windows[windows.length - 1][1]], [0, inner.width]);
  const [pale, sky, orange, wine, ink, paper, panel, quiet] =
    ['pale', 'sky', 'orange', 'wine', 'ink', 'paper', 'panel', 'quiet'].map(Sounder.colour);
  const middle = lane => (lane + 0.5) * pitch;
  let x = whole;

  inner.titles('seconds since the start', threaded ? 'rank / thread' : '');
  inner.beside.selectAll('text').data(lanes).enter().append('text').attr('x', -6).attr('text-anchor', 'end')
    .attr('y', (lane, index) => middle(index) + 4)
    .text((lane, index) => index % Math.ceil(13 / pitch) ? '' : label(lane));
  const kinds = new Set(d3.merge(lanes.map(lane => lane.spans.map(span => span[0]))));
  chart.legend([
    ['pale', 'own code'],
    ...kinds.has(REGION) ? [['sky', 'in a parallel region']] : [],
    ...kinds.has(CALL) ? [['orange', 'MPI']] : [],
    ...kinds.has(CALL) || kinds.has(WAIT) ? [['wine', 'waiting for another rank or thread']] : [],
    ...arrows.length ? [['ink', 'a message, with a dot where it arrives']] : [],
  ]);

  // Spans thinner than a pixel blend by their width, so that colours keep their true shares.
  function box(fill, top, start, length) {
    const left = Math.max(x(start), -1), right = Math.min(x(start + length), inner.width + 1);
    if (right <= left) return null;
    context.fillStyle = fill;
    context.fillRect(left, top, Math.max(right - left, 0.05), pitch - (pitch > 8 ? 4 : 1));
    return [left, right];
  }

  function caption(text, extent, fill, lane) {
    if (!extent || pitch < 16 || extent[1] - extent[0] < context.measureText(text).width + 8) return;
    context.fillStyle = fill;
    context.fillText(text, extent[0] + 4, middle(lane) - 1);
  }

  function paintLane({spans, thread}, lane) {
    const top = lane * pitch;
    if (!thread || !kinds.has(REGION)) windows.forEach(([start, end]) => box(pale, top, start, end - start));
    for (const [kind, , start, length] of spans) if (kind === SAMPLE && !kinds.has(REGION)) box(pale, top, start, length);
    for (const [kind, , start, length] of spans) if (kind === REGION) box(sky, top, start, length);
    const covers = spans.filter(span => span[0] >= CALL);
    for (const [kind, name, start, length] of spans) {
      const end = start + length;
      if (kind !== SAMPLE || x(end) - x(start) < 30 || x(end) < 0 || x(start) > inner.width) continue;
      // Its name goes into the widest stretch that no call covers.
      let from = Math.max(start, x.invert(0)), best = [0, 0];
      const cuts = covers.filter(span => span[2] < end && span[2] + span[3] > from).sort((a, b) => a[2] - b[2]);
      for (const [, , next, covered] of [...cuts, [0, 0, end, 0]]) {
        if (next - from > best[1] - best[0]) best = [from, next];
        from = Math.max(from, next + covered);
      }
      const inRegion = spans.some(span => span[0] === REGION && span[2] <= best[0] + 1 && span[2] + span[3] > best[0]);
      caption(names[name][0], best.map(x), inRegion ? '#000' : ink, lane);
    }
    for (const [kind, name, start, length, wait] of covers) {
      const waited = kind === WAIT ? length : wait;
      const rest = box(orange, top, start + waited, length - waited), first = box(wine, top, start, waited);
      if (first && (!rest || first[1] - first[0] > rest[1] - rest[0])) caption(names[name][0], first, paper, lane);
      else caption(names[name][0], rest, '#000', lane);
    }
  }

  function paintArrows(shown) {
    context.strokeStyle = context.fillStyle = ink;
    context.globalAlpha = shown.length > MOST_ARROWS / 8 ? 0.35 : 0.9;
    for (const [from, to, start, length] of shown) {
      context.beginPath();
      context.moveTo(x(start), middle(from) + Math.sign(to - from) * pitch / 4);
      context.lineTo(x(start + length), middle(to) - Math.sign(to - from) * pitch / 4);
      context.stroke();
      context.fillRect(x(start + length) - 2, middle(to) - Math.sign(to - from) * pitch / 4 - 2, 4, 4);
    }
    context.globalAlpha = 1;
  }

  function paintGaps() {
    const edges = [whole.domain()[0] - 1e12, ...d3.merge(windows), whole.domain()[1] + 1e12];
    for (let i = 0; i < edges.length; i += 2) {
      const left = Math.max(x(edges[i]), 0), right = Math.min(x(edges[i + 1]), inner.width);
      if (right <= left) continue;
      context.fillStyle = panel;
      context.fillRect(left, 0, right - left, inner.height);
      context.fillStyle = quiet;
      if (right - left > 90) context.fillText('not recorded', (left + right) / 2 - 36, inner.height / 2);
    }
  }

  function paint(transform) {
    x = transform.rescaleX(whole);
    const [from, to] = x.domain();
    const shown = arrows.filter(arrow => arrow[2] < to && arrow[2] + arrow[3] > from);
    context.clearRect(0, 0, inner.width, inner.height);
    lanes.forEach(paintLane);
    if (shown.length <= MOST_ARROWS) paintArrows(shown);
    paintGaps();
    inner.below.call(d3.axisBottom(d3.scaleLinear([from / 1e9, to / 1e9], x.range())).ticks(inner.ticks));
    chart.say(`${time(to - from)} in view${shown.length > MOST_ARROWS ? '; zoom in to see the messages' : ''}. ` +
      'Scroll or pinch to zoom, drag to move, and point at a span.');
  }

  chart.point(canvas, (left, top) => {
    const index = Math.min(Math.floor(top / pitch), lanes.length - 1), lane = lanes[index], moment = x.invert(left);
    const slack = x.invert(1) - x.invert(0);
    if (!lane || !windows.some(([start, end]) => start <= moment && moment <= end)) return 'Not recorded.';
    const under = lane.spans.filter(span => span[2] - slack <= moment && moment <= span[2] + span[3] + slack);
    const span = under.filter(each => each[0] !== REGION).pop() || under.pop();
    const who = `Rank ${lane.rank}${threaded ? `, thread ${lane.thread}` : ''}`;
    if (!span) return `${who}: no call and no sample.`;
    const [kind, name, start, length, wait] = span;
    const received = kind === CALL ? arrows.filter(arrow => arrow[1] === index && Math.abs(arrow[2] + arrow[3] - start - length) < 3) : [];
    return `${who}: ${kind === WAIT ? 'waits at ' : ''}${names[name][1]}, ${kind === SAMPLE ? 'about ' : ''}${time(length)}` +
      (wait ? `, of which ${time(wait)} before its last partner came` : '') +
      received.slice(0, 4).map(arrow => `; ${Sounder.bytes(arrow[4])} from rank ${lanes[arrow[0]].rank}`).join('');
  });

  const show = chart.zoomable(canvas, inner, (whole.domain()[1] - whole.domain()[0]) / 500 + 1, paint);
  const fit = (start, end) => show(d3.zoomIdentity.scale(inner.width / (whole(end) - whole(start))).translate(-whole(start), 0));
  if (windows.length > 1) windows.forEach(([start, end]) => chart.button(`At ${time(start)}`, () => fit(start, end)));

  // It opens on a late part that is short enough to show single calls and waits.
  const busiest = lanes.map(lane => lane.spans.filter(span => span[0] >= CALL && span[3] > 0))
    .reduce((a, b) => b.length > a.length ? b : a);
  const within = ([start, end]) => busiest.map(span => span[2]).filter(moment => moment >= start && moment < end).sort(d3.ascending);
  const most = d3.max(windows, part => within(part).length);
  const [start, end] = windows.filter(part => within(part).length >= most / 2).pop();
  const moments = within([start, end]), wanted = Math.floor(inner.width / 6);
  const first = Math.floor((moments.length - wanted) / 2);
  if (first > 0) fit(moments[first], moments[first + wanted]);
  else fit(start, end);
});
