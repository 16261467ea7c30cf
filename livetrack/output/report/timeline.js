// The panels, drawn by uPlot, and the one view of time that they share.

const BLUE = "#2266aa", ORANGE = "#c96f0a", RED = "#c62f35", GREY = "#6b7280";
const LEVEL_COLOURS = {unknown: "#e4e7eb", alert: "#58a873", tiring: "#e6a23c", drowsy: RED};
const EVENT_COLOURS = {blink: BLUE, glance: BLUE, long_closure: ORANGE, yawn: ORANGE, nod: ORANGE, not_visible: GREY};
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];
const FONT = "11px system-ui, sans-serif", AXIS_PX = 112, LANE_PX = 15, NARROWEST_S = 0.5;
// A camera with pulsed light loses the face this briefly. The monitor passes over that; so do lines.
const FLICKER_S = 0.14;

const limits = data.limits, byId = (id) => document.getElementById(id);
const words = (name) => name.replaceAll("_", " ");
const percent = (share) => `${+(100 * share).toFixed(1)}%`;
const degrees = (over, under) => (angle) => `${Math.abs(angle)}°${angle > 0 ? over : angle < 0 ? under : ""}`;

function clock(time, decimals) {
  const all = +Math.abs(time).toFixed(decimals), hours = Math.floor(all / 3600), minutes = Math.floor(all / 60) % 60;
  const seconds = (all % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${time < 0 ? "-" : ""}${hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes}:${seconds}`;
}

// A line is [series, label, colour]. A panel's `range` widens to hold what is in view.
const PANELS = [
  {title: "Eyes", lines: [["openness", "openness", BLUE]], range: [0, 1], format: percent,
   limits: [["closed_below", RED]], showsBlind: true},
  {title: "Mouth", lines: [["mouth", "openness", BLUE], ["smile", "smile", ORANGE]], range: [0, 1], format: percent,
   limits: [["yawn_above", BLUE], ["laugh_above", ORANGE]]},
  {title: "Sideways from ahead", lines: [["gaze_yaw", "gaze", BLUE], ["head_yaw", "head", ORANGE]], range: [-40, 40],
   format: degrees(" left", " right"), limits: [["away_yaw_deg", RED], ["away_yaw_deg", RED, -1]]},
  {title: "Up and down from ahead", lines: [["gaze_pitch", "gaze", BLUE], ["head_pitch", "head", ORANGE]], range: [-30, 30],
   format: degrees(" up", " down"), limits: [["away_up_deg", RED], ["away_down_deg", RED, -1]]},
  {title: "Time off the road", range: [0, 1], format: (seconds) => `${seconds} s`,
   lines: [["look_s", "this look", BLUE], ["off_road_s", `in the last ${limits.glances_window_s} s`, ORANGE]],
   limits: [["distraction_s", BLUE], ["glances_s", ORANGE]]},
  {title: "Drowsiness", lines: [["perclos", "PERCLOS", BLUE]], range: [0, 0.2], format: percent,
   limits: [["tiring_perclos", ORANGE], ["drowsy_perclos", RED]]},
];
const LANES = ["level", ...Object.keys(data.events)];
const whole = {from: times[0], to: Math.max(times.at(-1), times[0] + NARROWEST_S)};
const alarms = [...byId("alarms").querySelectorAll(".alarm")];
let view = whole, bins = [], chosen = null;

// Fills from one time to another, at least a pixel wide. `top` and `bottom` are in canvas pixels.
function fill(plot, colour, from, to, top = plot.bbox.top, bottom = plot.bbox.top + plot.bbox.height) {
  const [left, right] = [from, to].map((time) => Math.round(plot.valToPos(time, "x", true)));
  plot.ctx.fillStyle = colour;
  plot.ctx.fillRect(left, top, Math.max(right - left, 1), Math.max(bottom - top, 1));
}

const clipped = (draw) => (plot) => {
  const {ctx, bbox} = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  draw(plot, (value) => plot.valToPos(value, "y", true));
  ctx.restore();
};

function drawBlindSpells(plot) {
  for (const bin of bins) if (bin.blind) fill(plot, `rgb(150 156 165 / ${0.35 * bin.blind})`, bin.from, bin.to);
}

function drawChosen(plot) {
  if (!chosen) return;
  fill(plot, `${RED}14`, +chosen.start, +chosen.end);
  if (chosen.raised) fill(plot, RED, +chosen.raised, +chosen.raised);
}

// Each bin's range, a dash for a lone reading, which no line shows, and the limits.
function drawBehindLines(panel, plot, y) {
  if (panel.showsBlind) drawBlindSpells(plot);
  panel.lines.forEach(([, , colour], line) => panel.spreads[line].forEach((one, bin, all) => {
    if (!one) return;
    const {from, to} = bins[bin], half = devicePixelRatio;
    if (one.most > one.least) fill(plot, `${colour}38`, from, to, y(one.most), y(one.least));
    if (!all[bin - 1] && !all[bin + 1]) fill(plot, colour, from, to, y(one.mean) - half, y(one.mean) + half);
  }));
  const {ctx, bbox} = plot;
  ctx.setLineDash([4 * devicePixelRatio, 4 * devicePixelRatio]);
  ctx.lineWidth = devicePixelRatio;
  for (const [name, colour, sign = 1] of panel.limits) {
    ctx.strokeStyle = colour;
    ctx.beginPath();
    ctx.moveTo(bbox.left, y(sign * limits[name]));
    ctx.lineTo(bbox.left + bbox.width, y(sign * limits[name]));
    ctx.stroke();
  }
}

function drawLanes(plot, y) {
  for (const bin of bins) {
    const level = data.names.level[spread("level", bin).most];
    fill(plot, LEVEL_COLOURS[level], bin.from, bin.to, y(-0.38), y(0.38));
  }
  LANES.forEach((kind, lane) => {
    for (const [from, to] of data.events[kind] ?? []) {
      if (to < view.from || from > view.to) continue;
      fill(plot, EVENT_COLOURS[kind] ?? RED, from, to, y(lane - 0.38), y(lane + 0.38));
    }
  });
}

function addPlot(title, heightPx, {lines = [], y, yAxis, draw, hasTimes, describe}) {
  const heading = Object.assign(document.createElement("div"), {className: "heading"});
  heading.append(Object.assign(document.createElement("b"), {textContent: title}));
  const labels = [...lines, []].map(([, , colour]) => {
    const label = heading.appendChild(document.createElement("span"));
    label.style.color = colour ?? "";
    return label;
  });
  const label = (frame) => describe(frame).forEach((text, line) => labels[line].textContent = text);
  label(null);
  byId("panels").append(heading);
  const grid = {stroke: "#0000000d", width: 1}, axis = {font: FONT, stroke: "#52606d", grid, ticks: {show: false}};
  const plot = new uPlot({
    width: byId("panels").clientWidth,
    height: heightPx + (hasTimes ? 22 : 0),
    padding: [6, 24, hasTimes ? 0 : 6, 0],
    legend: {show: false},
    cursor: {y: false, points: {show: false}, sync: {key: "time"}, drag: {setScale: false, dist: 4}},
    scales: {x: {time: false, range: () => [view.from, view.to]}, y},
    axes: [
      {...axis, size: hasTimes ? 22 : 0, space: 80, incrs: TICKS_S,
       values: (_, ticks, __, ___, step) => ticks.map((time) => hasTimes ? clock(time, step < 1 ? 1 : 0) : "")},
      {...axis, size: AXIS_PX, space: 16, ...yAxis},
    ],
    series: [{}, ...(lines.length ? lines : [[]]).map(([, , stroke]) =>
      ({stroke, width: 1.3, points: {size: 3, space: 7, fill: stroke}}))],
    hooks: {
      drawAxes: [clipped(draw)],
      setCursor: [({cursor}) => {
        const frame = cursor.left < 0 ? null : frameAt(plot.posToVal(cursor.left, "x"));
        label(frame);
        byId("cursor").textContent = frame === null ? "" : clock(times[frame], 2);
      }],
      setSelect: [({select}) => {
        if (!select.width) return;
        const [from, to] = [select.left, select.left + select.width].map((x) => plot.posToVal(x, "x"));
        // Each synchronised plot gets this call, and all must see the same view in it.
        requestAnimationFrame(() => show(from, to));
      }],
    },
  }, [[], ...(lines.length ? lines : [[]]).map(() => [])], byId("panels"));
  plot.over.addEventListener("dblclick", showWhole);
  plot.over.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;  // A pinch comes with it too. The plain wheel scrolls the page.
    event.preventDefault();
    const at = plot.posToVal(event.clientX - plot.over.getBoundingClientRect().left, "x");
    zoom(Math.exp(Math.max(-50, Math.min(50, event.deltaY)) / 120), at);
  }, {passive: false});
  return plot;
}

function describeLevel(frame) {
  if (frame === null) return ["level: green is alert, orange tiring, red drowsy, pale unknown"];
  const signs = data.names.signs.filter((_, bit) => series.signs[frame] >> bit & 1);
  const blind = data.names.blind[series.blind[frame]];
  return [`level: ${data.names.level[series.level[frame]]}${signs.length ? ` (${signs.join(", ")})` : ""}` +
    (blind ? `; blind: ${words(blind)}` : "")];
}

const lanes = addPlot("Events", LANE_PX * LANES.length + 6, {
  y: {dir: -1, range: () => [-0.5, LANES.length - 0.5]},
  yAxis: {space: 1, splits: () => [...LANES.keys()], values: () => LANES.map(words), grid: {show: false}},
  draw: (plot, y) => { drawChosen(plot); drawLanes(plot, y); },
  describe: describeLevel,
  hasTimes: true,
});
for (const panel of PANELS) {
  panel.spreads = panel.lines.map(() => []);
  panel.plot = addPlot(panel.title, 76, {
    lines: panel.lines,
    y: {range: () => rangeOf(panel)},
    yAxis: {values: (_, ticks) => ticks.map(panel.format)},
    draw: (plot, y) => { drawChosen(plot); drawBehindLines(panel, plot, y); },
    describe: (frame) => panel.lines.map(([name, label]) => {
      const value = frame === null ? null : valueAt(name, frame);
      return frame === null ? label : `${label} ${value === null ? "unknown" : panel.format(value)}`;
    }),
    hasTimes: panel === PANELS.at(-1),
  });
}
const plots = [lanes, ...PANELS.map((panel) => panel.plot)];

function rangeOf(panel) {
  const values = [
    ...panel.range,
    ...panel.limits.map(([name, , sign = 1]) => 1.15 * sign * limits[name]),
    ...panel.spreads.flat().flatMap((one) => one ? [one.least, one.most] : []),
  ];
  const least = Math.min(...values), most = Math.max(...values), margin = (most - least) / 40;
  return [least - margin, most + margin];
}

// uPlot breaks a line at null, and carries it over undefined.
function meansOf(spreads) {
  let knownAt = -Infinity;
  return spreads.map((one, bin) => {
    if (one) knownAt = bins[bin].from;
    return one ? one.mean : bins[bin].to - knownAt > FLICKER_S ? null : undefined;
  });
}

function show(from, to) {
  const length = Math.min(Math.max(to - from, NARROWEST_S), whole.to - whole.from);
  from = Math.max(whole.from, Math.min((from + to - length) / 2, whole.to - length));
  view = {from, to: from + length};
  const width = byId("panels").clientWidth;
  bins = binsOf(view.from, view.to, Math.max(width - AXIS_PX, 100));
  for (const bin of bins) bin.blind = spread("blind", bin).share;
  const starts = bins.map((bin) => bin.from);
  for (const plot of plots) {
    if (plot.width !== width) plot.setSize({width, height: plot.height});
    plot.setSelect({width: 0, height: 0}, false);
  }
  lanes.setData([starts, starts.map(() => null)]);
  for (const panel of PANELS) {
    panel.spreads = panel.lines.map(([name]) => bins.map((bin) => spread(name, bin)));
    panel.plot.setData([starts, ...panel.spreads.map(meansOf)]);
  }
  byId("view").textContent = `${clock(view.from, 1)} to ${clock(view.to, 1)}`;
  [byId("previous").disabled, byId("next").disabled] = neighbours().map((alarm) => !alarm);
}

// The alarms before and after the chosen one or, when that is out of sight, the view's start.
function neighbours() {
  const place = alarms.findIndex((alarm) => alarm.dataset === chosen);
  if (place >= 0 && chosen.start <= view.to && chosen.end >= view.from) return [alarms[place - 1], alarms[place + 1]];
  const isEarlier = (alarm) => alarm.dataset.raised < view.from;
  return [alarms.findLast(isEarlier), alarms.find((alarm) => !isEarlier(alarm))];
}

function zoom(factor, at = (view.from + view.to) / 2) {
  show(at - (at - view.from) * factor, at + (view.to - at) * factor);
}

function pan(share) {
  const shift = share * (view.to - view.from);
  show(view.from + shift, view.to + shift);
}

// Zooms to a listed event. An alarm's own entry, with its strip, is repeated above the panels.
function choose(entry) {
  chosen = entry.dataset;
  const isAlarm = alarms.includes(entry), margin = Math.max(3, (chosen.end - chosen.start) / 4);
  byId("chosen").replaceChildren(...(isAlarm ? [entry.cloneNode(true)] : []));
  show(+chosen.start - margin, +chosen.end + margin);
  byId("timeline").scrollIntoView();
}

function showWhole() {
  chosen = null;
  byId("chosen").replaceChildren();
  show(whole.from, whole.to);
}

const ACTIONS = {
  previous: () => choose(neighbours()[0]), next: () => choose(neighbours()[1]), whole: showWhole,
  in: () => zoom(0.5), out: () => zoom(2), earlier: () => pan(-0.5), later: () => pan(0.5),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = action;
for (const entry of document.querySelectorAll("[data-start]")) entry.querySelector("button").onclick = () => choose(entry);
byId("chosen").onclick = () => choose(alarms.find((alarm) => alarm.dataset === chosen));
addEventListener("resize", () => show(view.from, view.to));
showWhole();
