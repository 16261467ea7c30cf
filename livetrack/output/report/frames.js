// Unpacks what series.py packed, and thins a stretch of it to the width of the screen.

const data = JSON.parse(document.getElementById("data").textContent);
const letters = atob(data.frames), packed = new Uint8Array(letters.length);
for (let place = 0; place < letters.length; place++) packed[place] = letters.charCodeAt(place);
const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
const buffer = await new Response(inflated).arrayBuffer();

const times = new Float64Array(buffer, 0, data.count);
for (let frame = 0, ms = 0; frame < data.count; frame++) times[frame] = (ms += times[frame]) / 1000;
const series = Object.fromEntries(Object.keys(data.scales).map((name, place) =>
  [name, new Int16Array(buffer, (8 + 2 * place) * data.count, data.count)]));

// The last frame at or before this time, or else the first.
function frameAt(time) {
  let low = 0, high = data.count - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (times[middle] <= time) low = middle; else high = middle - 1;
  }
  return low;
}

function valueAt(name, frame) {
  const whole = series[name][frame];
  return whole === data.unknown ? null : whole / data.scales[name];
}

// Bins of frames, `first` to before `last`: one for each frame if there is room, else each pixel.
function binsOf(from, to, pixels) {
  const bins = [], end = Math.min(frameAt(to) + 2, data.count), step = (to - from) / pixels;
  for (let first = frameAt(from), last; first < end; first = last) {
    last = Math.min(Math.max(frameAt(times[first] + step), first + 1), end);
    bins.push({first, last, from: times[first], to: times[last] ?? times[last - 1]});
  }
  return bins;
}

// The least, mean and most of a series in a bin, and the share of its frames that are over zero.
function spread(name, {first, last}) {
  const values = series[name], scale = data.scales[name], unknown = data.unknown;
  let least = Infinity, most = -Infinity, sum = 0, count = 0, positive = 0;
  for (let frame = first; frame < last; frame++) {
    const value = values[frame];
    if (value === unknown) continue;
    if (value < least) least = value;
    if (value > most) most = value;
    if (value > 0) positive++;
    sum += value;
    count++;
  }
  if (!count) return null;
  return {least: least / scale, mean: sum / count / scale, most: most / scale, share: positive / count};
}
