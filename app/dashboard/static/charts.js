// Draws each element that has `data-chart`, with uPlot. Times are epoch milliseconds, shown in UTC.
"use strict";

const drawCharts = (() => {
  const DAY = 86400000;
  const WHOLE = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map((step) => step * 10 ** power)).flat();
  const drawn = new Map();
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const percent = (share) => `${+(share * 100).toFixed(1)}%`;
  const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 7 });
  const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
  const moment = (at, length) => new Date(at).toISOString().slice(0, length < DAY ? 16 : 10).replace("T", " ");
  const dots = (name, size) => ({ show: true, size, fill: colour(name), stroke: colour(name) });
  const noLine = () => null;

  function axis(options) {
    const line = { stroke: colour("line"), width: 1 };
    return { stroke: colour("muted"), font: "12px Inter, system-ui, sans-serif", grid: line, ticks: { show: false }, ...options };
  }

  function timeAxis(options) {
    const values = [
      [365 * DAY, "{YYYY}", null, null, null, null, null, null, 1],
      [28 * DAY, "{MMM} {YYYY}", null, null, null, null, null, null, 1],
      [DAY, "{MMM} {D}", null, null, null, null, null, null, 1],
      [1, "{HH}:{mm}", "\n{MMM} {D}", null, "\n{MMM} {D}", null, null, null, 1],
    ];
    return axis({ values, space: 80, size: 40, grid: { show: false }, ...options });
  }

  function valueAxis(format, options) {
    const size = (_, labels) => 16 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length));
    return axis({ values: (_, ticks) => ticks.map(format), size, ...options });
  }

  function guide(plot, from, to, name, label) {
    const { ctx } = plot, scale = uPlot.pxRatio;
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = colour(name);
    ctx.lineWidth = 1.5 * scale;
    ctx.setLineDash(from[1] === to[1] ? [4 * scale, 3 * scale] : []);
    ctx.beginPath();
    ctx.moveTo(...from);
    ctx.lineTo(...to);
    ctx.stroke();
    ctx.font = `${12 * scale}px Inter, system-ui, sans-serif`;
    ctx.textAlign = "right";
    ctx.textBaseline = "bottom";
    ctx.fillText(label, Math.max(to[0], plot.bbox.left + ctx.measureText(label).width), to[1] - 3 * scale);
    ctx.restore();
  }

  function rate({ points, length, bound, rules }) {
    const first = Math.min(points[0].at, ...rules), last = Math.max(points.at(-1).at + length, ...rules);
    const margin = (last - first) / 50;
    const top = Math.min(1, 1.1 * Math.max(0.05, bound, ...points.map((point) => point.high)));
    const x = (plot, at) => plot.valToPos(at, "x", true), y = (plot, share) => plot.valToPos(share, "y", true);
    const intervals = (plot) => {
      plot.ctx.save();
      plot.ctx.fillStyle = colour("accent");
      plot.ctx.globalAlpha = 0.18;
      for (const { at, low, high } of points) {
        const width = Math.max(3, x(plot, at + length) - x(plot, at) - 2);
        plot.ctx.fillRect(x(plot, at + length / 2) - width / 2, y(plot, high), width, y(plot, low) - y(plot, high));
      }
      plot.ctx.restore();
    };
    const guides = (plot) => {
      const { left, top, width, height } = plot.bbox;
      guide(plot, [left, y(plot, bound)], [left + width, y(plot, bound)], "ink", `bound ${percent(bound)}`);
      for (const at of rules) guide(plot, [x(plot, at), top + height], [x(plot, at), top], "violet", "rule written");
    };
    // A null breaks the line, so that none is drawn across periods with no session.
    const line = points.flatMap(({ at, mean }, index) => {
      const point = [at + length / 2, mean];
      return index && at - points[index - 1].at > length ? [[at - length / 2, null], point] : [point];
    });
    return {
      data: [line.map(([at]) => at), line.map(([, mean]) => mean)],
      place: ({ at }) => at + length / 2,
      period: ({ at }) => [at, at + length].map((end) => new Date(end).toISOString()),
      scales: { x: { range: [first - margin, last + margin] }, y: { range: [0, top] } },
      axes: [timeAxis(), valueAxis(percent)],
      series: [{}, { stroke: colour("accent"), width: 2, points: dots("accent", 7) }],
      hooks: { drawAxes: [intervals], draw: [guides] },
      describe: ({ at, mean, low, high, sessions }) =>
        `From ${moment(at, length)}: ${percent(mean)} (${percent(low)} to ${percent(high)}) in ${counted(sessions, "session")}`,
    };
  }

  // A chart of one cause has failures and no calls.
  function days({ points, from, to }) {
    const width = (plot) => Math.min(80, Math.max(1, (0.7 * plot.bbox.width) / ((to - from) / DAY + 1) / uPlot.pxRatio));
    const bars = (name) => ({
      fill: colour(name),
      width: 0,
      points: { show: false },
      paths: (plot, ...rest) => uPlot.paths.bars({ size: [0.7, width(plot)] })(plot, ...rest),
    });
    return {
      data: ["day", "calls", "failures"].map((name) => points.map((point) => point[name] ?? null)),
      place: ({ day }) => day,
      period: ({ day }) => [moment(day, DAY), moment(day, DAY)],
      scales: { x: { range: [from - DAY / 2, to + DAY / 2] }, y: { range: (_, __, most) => [0, 1.05 * most] } },
      axes: [timeAxis({ incrs: [1, 2, 7, 14, 30, 90, 365, 1825].map((count) => count * DAY) }), valueAxis(number, { incrs: WHOLE })],
      series: [{}, bars("grey"), bars("red")],
      describe: ({ day, calls, failures, unknown }) => {
        const known = calls - unknown, start = `${moment(day, DAY)}: `;
        if (calls === undefined) return start + counted(failures, "failure");
        if (!known) return `${start}${counted(calls, "call")}, none with a known outcome`;
        const share = `${number(failures)} of ${counted(known, "call")}${unknown ? " with a known outcome" : ""} failed`;
        return `${start}${share} (${percent(failures / known)})${unknown ? `; ${number(unknown)} unknown` : ""}`;
      },
    };
  }

  function study({ points, unit }) {
    const values = (status) => points.map((point) => (point.status === status && !point.far ? point.value : null));
    const exact = (value) => value.toLocaleString("en", { maximumSignificantDigits: 15 });
    const tones = { checks_failed: "amber", crashed: "red", timed_out: "violet" };
    // A run that failed lies along the foot, as its value, if it has one, cannot be compared.
    const failures = (plot) => {
      const { ctx, bbox } = plot;
      ctx.save();
      ctx.font = `bold ${13 * uPlot.pxRatio}px Inter, system-ui, sans-serif`;
      ctx.textAlign = "center";
      ctx.textBaseline = "bottom";
      for (const { run, status, mark } of points.filter((point) => point.status in tones)) {
        ctx.fillStyle = colour(tones[status]);
        ctx.fillText(mark, plot.valToPos(run, "x", true), bbox.top + bbox.height);
      }
      ctx.restore();
    };
    const range = (_, low, high) => {
      const margin = (high - low) / 8 || Math.abs(high) / 10 || 1;
      return [low - margin, high + margin];
    };
    return {
      data: [points.map((point) => point.run), values("discarded"), points.map((point) => point.best), values("kept")],
      scales: { x: { time: false, range: (_, first, last) => [first - 0.5, last + 0.5] }, y: { range } },
      axes: [axis({ grid: { show: false }, size: 30, incrs: WHOLE }), valueAxis(exact)],
      series: [
        {},
        { paths: noLine, points: { ...dots("grey", 7), fill: colour("card"), width: 1.5 } },
        { stroke: colour("green"), width: 2, paths: uPlot.paths.stepped({ align: 1 }), points: { show: false } },
        { paths: noLine, points: dots("green", 8) },
      ],
      hooks: { draw: [failures] },
      describe: ({ run, shown, outcome }) => `Run ${run}: ${shown === null ? "no value" : `${shown} ${unit}`.trim()}, ${outcome}`,
    };
  }

  function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const { data, describe, hooks, place = ({ run }) => run, period, ...options } = { rate, days, study }[chart.kind](chart);
    const readout = Object.assign(document.createElement("p"), { className: "readout" });
    const nearest = (plot, left) => {
      const distance = (point) => Math.abs(place(point) - plot.posToVal(left, "x"));
      return left >= 0 ? chart.points.reduce((best, point) => (distance(point) < distance(best) ? point : best)) : chart.points.at(-1);
    };
    const point = (plot) => (readout.textContent = describe(nearest(plot, plot.cursor.left)));
    const shared = {
      width: element.clientWidth,
      height: 240,
      padding: [20, 24, 0, 0],
      ms: 1,
      tzDate: (at) => uPlot.tzDate(new Date(at), "Etc/UTC"),
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      hooks: { ...hooks, setCursor: [point] },
    };
    element.replaceChildren();
    const plot = new uPlot({ ...shared, ...options }, data, element);
    drawn.set(element, plot);
    point(plot);
    // `opens` is the address of a page that takes a period.
    if (chart.opens) {
      plot.over.classList.add("opens");
      plot.over.addEventListener("click", ({ clientX }) => {
        const address = new URL(chart.opens, location.href);
        const [since, until] = period(nearest(plot, Math.max(0, clientX - plot.over.getBoundingClientRect().left)));
        address.searchParams.set("since", since);
        address.searchParams.set("until", until);
        location.assign(address);
      });
    }
    element.append(readout);
    sizes.observe(element);
  }

  const sizes = new ResizeObserver((changes) => {
    for (const { target } of changes) drawn.get(target)?.setSize({ width: target.clientWidth, height: 240 });
  });

  function drawAll(again = false) {
    for (const [element, plot] of drawn) {
      if (!again && element.isConnected) continue;
      plot.destroy();
      sizes.unobserve(element);
      drawn.delete(element);
    }
    for (const element of document.querySelectorAll("[data-chart]")) if (!drawn.has(element)) draw(element);
  }

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => drawAll(true));
  drawAll();
  return drawAll;
})();
