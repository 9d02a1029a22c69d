// What the charts share. Each is a <figure data-chart="NAME"> with its data in it, and is drawn anew
// when its width or the colour scheme changes. Names from the run only ever become text nodes.
/* exported Sounder */
'use strict';

const Sounder = (() => {
  const colour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

  function scaled(value, units, step) {
    let index = 0;
    for (; index < units.length - 1 && Math.abs(value) >= step; index++) value /= step;
    return `${Number(value.toPrecision(value >= 1000 ? 4 : 3))} ${units[index]}`;
  }

  class Chart {
    constructor(figure) {
      this.figure = d3.select(figure);
      this.tools = this.figure.append('div').attr('class', 'tools');
      this.plot = this.figure.append('div').attr('class', 'plot');
      this.keys = this.figure.append('ul').attr('class', 'legend');
      this.output = this.figure.append('output');
      this.width = Math.max(figure.clientWidth, 200);
    }

    say(text) {
      this.output.text(text);
    }

    button(label, action) {
      const button = this.tools.append('button').attr('type', 'button').text(label);
      button.node().addEventListener('click', action);
      return button;
    }

    // One of several, the first to begin with.
    choose(labels, action) {
      const pick = index => {
        buttons.forEach((button, other) => button.attr('aria-pressed', other === index));
        action(index);
      };
      const buttons = labels.map((label, index) => this.button(label, () => pick(index)));
      pick(0);
    }

    // Each entry is a colour's name and a label.
    legend(entries) {
      this.keys.selectAll('li').remove();
      for (const [name, label] of entries) {
        const item = this.keys.append('li');
        item.append('i').style('background', `var(--${name})`);
        item.append('span').text(label);
      }
    }

    // Starts an empty picture. The area inside its margins has its origin at the top left.
    frame(label, height, {left = 56, top = 22, right = 12, bottom = 40} = {}, width = this.width) {
      this.plot.selectAll('*').remove();
      const inner = {width: width - left - right, height, left, top};
      const svg = this.plot.append('svg').attr('width', width).attr('height', top + height + bottom)
        .attr('role', 'img').attr('aria-label', label);
      inner.area = svg.append('g').attr('transform', `translate(${left},${top})`);
      inner.below = inner.area.append('g').attr('transform', `translate(0,${height})`);
      inner.beside = inner.area.append('g');
      inner.ticks = Math.max(2, inner.width / 110);
      inner.titles = (x, y) => {
        inner.area.append('text').attr('x', inner.width).attr('y', height + 34).attr('text-anchor', 'end').text(x);
        inner.area.append('text').attr('x', -left).attr('y', -9).text(y);
      };
      return inner;
    }

    canvas(inner) {
      const ratio = window.devicePixelRatio || 1;
      const canvas = this.plot.append('canvas').attr('width', inner.width * ratio).attr('height', inner.height * ratio)
        .style('width', `${inner.width}px`).style('height', `${inner.height}px`)
        .style('left', `${inner.left}px`).style('top', `${inner.top}px`);
      const context = canvas.node().getContext('2d');
      context.scale(ratio, ratio);
      context.font = '12px system-ui, sans-serif';
      context.textBaseline = 'middle';
      return [canvas, context];
    }

    // `describe` gets a position within the target, and returns a text or nothing.
    point(target, describe) {
      for (const type of ['pointermove', 'pointerdown']) {
        target.node().addEventListener(type, event => {
          const box = target.node().getBoundingClientRect();
          const text = describe(event.clientX - box.left, event.clientY - box.top);
          if (text) this.say(text);
        });
      }
    }

    // For a picture in SVG, which has no canvas to point at.
    overlay(inner, describe) {
      this.point(inner.area.append('rect').attr('width', inner.width).attr('height', inner.height)
        .attr('fill', 'transparent'), describe);
    }

    // By wheel, drag, pinch, buttons and keys.
    zoomable(canvas, inner, most, paint) {
      const extent = [[0, 0], [inner.width, inner.height]];
      const zoom = d3.zoom().scaleExtent([1, most]).extent(extent).translateExtent(extent).on('zoom', () => {
        const transform = d3.zoomTransform(canvas.node());
        this.figure.attr('data-zoom', transform.k);
        paint(transform);
      });
      canvas.attr('class', 'zoomable').attr('tabindex', 0)
        .attr('aria-label', 'Zoom with + and -, and move with the arrow keys').call(zoom);
      const scale = factor => () => canvas.call(zoom.scaleBy, factor);
      const move = pixels => () => canvas.call(zoom.translateBy, pixels / d3.zoomTransform(canvas.node()).k, 0);
      const keys = {'+': scale(2), '=': scale(2), '-': scale(0.5), ArrowLeft: move(60), ArrowRight: move(-60)};
      canvas.node().addEventListener('keydown', event => {
        if (!keys[event.key] || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        keys[event.key]();
      });
      const show = transform => canvas.call(zoom.transform, transform);
      this.button('Zoom in', scale(3));
      this.button('Zoom out', scale(1 / 3));
      this.button('All', () => show(d3.zoomIdentity));
      return show;
    }
  }

  function chart(name, draw) {
    for (const figure of document.querySelectorAll(`figure[data-chart="${name}"]`)) {
      const data = JSON.parse(figure.querySelector('script').textContent);
      let width = 0;
      const renew = () => {
        width = figure.clientWidth;
        d3.select(figure).classed('drawn', true).selectAll('div, ul, output').remove();
        draw(new Chart(figure), data);
      };
      renew();
      window.addEventListener('resize', () => figure.clientWidth !== width && renew());
      matchMedia('(prefers-color-scheme: dark)').addEventListener('change', renew);
    }
  }

  return {
    chart,
    colour,
    time: seconds => scaled(seconds * 1e9, ['ns', 'µs', 'ms', 's'], 1000),
    bytes: count => scaled(count, ['B', 'KiB', 'MiB', 'GiB', 'TiB'], 1024),
    count: value => d3.format(Math.abs(value) < 1000 ? '.3~r' : '.3~s')(value),
  };
})();
