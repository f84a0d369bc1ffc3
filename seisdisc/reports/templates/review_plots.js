// Signal processing and drawing. Times are seconds after a station's P onset.
const COLOURS = {...PAGE.colours, ink: "#273343", muted: "#5b6675", noise: "#9aa4b2"};
const FILTERS = [["above 1 Hz"], ["2–8 Hz", 2, 8], ["above 4 Hz", 4], ["above 8 Hz", 8], ["1–2 Hz", 0, 2]];
const HEAT = [[12, 7, 40], [87, 16, 110], [188, 55, 84], [249, 142, 9], [252, 255, 164]];
const HIGHEST_HZ = 25, SPECTROGRAM_DECADES = 2, SPECTRUM_DECADES = 3, KM_PER_DEGREE = 111.19;

// Users' text reaches the page only as text nodes and attribute values, never as markup.
function html(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(2).filter(Boolean));
  return element;
}
const scale = (low, high, from, to) => value => from + (value - low) / (high - low) * (to - from);
const largest = values => values.reduce((most, value) => Math.abs(value) > most ? Math.abs(value) : most, 0) || 1;
// See packed() in reviewing/drawings.py.
const unpacked = text => Float32Array.from(atob(text), letter => {
  const root = letter.charCodeAt(0) << 24 >> 24;
  return root === -128 ? NaN : root * Math.abs(root);
});

// Return a box whose canvas is painted when it appears, and again whenever its size changes.
function plot(kind, paint) {
  const canvas = html("canvas", {}), box = html("div", {class: `plot ${kind}`}, canvas);
  new ResizeObserver((_, observer) => {
    if (!box.isConnected) return observer.disconnect();
    const {clientWidth: width, clientHeight: height} = box, pen = canvas.getContext("2d");
    Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    if (width && height) paint(pen, width, height);
  }).observe(box);
  return box;
}

function line(pen, colour, points, lineWidth = 1, dashes = []) {
  Object.assign(pen, {strokeStyle: colour, lineWidth, lineJoin: "round"}).setLineDash(dashes);
  pen.beginPath();
  points.forEach(([x, y], n) => pen[n && !Number.isNaN(points[n - 1][1]) ? "lineTo" : "moveTo"](x, y));
  pen.stroke();
}
const words = (pen, colour, text, x, y, textAlign = "left") => Object.assign(pen, {fillStyle: colour, textAlign}).fillText(text, x, y);
const shade = (pen, colour, ...box) => Object.assign(pen, {fillStyle: colour}).fillRect(...box);

function dot(pen, colour, x, y, radius, filled = true) {
  Object.assign(pen, {fillStyle: colour, strokeStyle: colour, lineWidth: 1.3}).setLineDash([]);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  filled ? pen.fill() : pen.stroke();
}

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find(factor => (high - low) / (power * factor) <= most);
  const first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, n) => Number(((first + n) * step).toPrecision(6)));
}

// A causal four-pole Butterworth filter at each corner that is given.
function filtered(samples, rate, [, low, high]) {
  for (const [corner, sign] of [[low, -1], [high, 1]]) {
    for (const damping of corner && corner < rate / 2 ? [0.76537, 1.84776] : []) {
      const k = Math.tan(Math.PI * corner / rate), norm = 1 + damping * k + k * k, gain = (sign > 0 ? k * k : 1) / norm;
      const a1 = 2 * (k * k - 1) / norm, a2 = (1 - damping * k + k * k) / norm;
      let z1 = 0, z2 = 0;
      samples = samples.map(sample => {
        const x = gain * (sample || 0), y = x + z1;
        [z1, z2] = [2 * sign * x - a1 * y + z2, x - a2 * y];
        return Number.isNaN(sample) ? NaN : y;
      });
    }
  }
  return samples;
}

// Return the power at each frequency, in tapered frames of about three seconds that follow each other closely.
function powerFrames(samples, {rate, start}, [low, high]) {
  const length = Math.round(3.2 * rate), top = Math.min(HIGHEST_HZ, 0.45 * rate), bins = 128, frames = [];
  const taper = Float32Array.from({length}, (_, n) => Math.sin(Math.PI * n / length) ** 2);
  const step = Math.ceil(Math.max((high - low) * rate / 160, samples.length / 500));
  for (let first = 0; first + length <= samples.length; first += step) {
    const frame = taper.map((weight, n) => weight * (samples[first + n] || 0));
    const power = Float32Array.from({length: bins}, (_, bin) => {  // Goertzel's algorithm
      const factor = 2 * Math.cos(2 * Math.PI * (bin + 0.5) / bins * top / rate);
      let last = 0, before = 0;
      for (let n = 0; n < length; n++) {
        const next = frame[n] + factor * last - before;
        before = last;
        last = next;
      }
      return last * last + before * before - factor * last * before;
    });
    frames.push({time: start + (first + length / 2) / rate, power});
  }
  return {frames, top, bins, step: step / rate};
}

function drawTrace(pen, colour, samples, {rate, start}, x, middle, gain) {
  line(pen, colour, Array.from(samples, (value, n) => [x(start + n / rate), middle - gain * value]), 0.8);
}

// A plot is painted many times while it is moved, so a trace keeps its filtered samples.
function passedSamples(trace, rate, filter) {
  if (trace.filter !== filter) Object.assign(trace, {filter, passed: filtered(unpacked(trace.samples), rate, filter)});
  return trace.passed;
}

function drawPicks(pen, station, x, height) {
  const picks = [["P", station.picked ? 0 : null, station.onset_source === "auto"], ["S", station.s_lag_s, station.s_is_auto]];
  for (const [phase, time, isAuto] of picks) {
    if (time != null) line(pen, COLOURS[phase], [[x(time), 0], [x(time), height]], 1.5, isAuto ? [4, 2] : []);
  }
}

// Components share one scale. `named` adds their names and every window; without it, that of S stands in for a missing pick.
function tracesPlot(frame, traces, filter, named) {
  const {station, span: [low, high]} = frame, {rate} = station;
  return Object.assign(plot("traces", (pen, width, height) => {
    const x = scale(low, high, 0, width), each = height / traces.length;
    for (const [phase, [start, end]] of Object.entries(station.windows ?? {})) {
      if (!named && (phase !== "S" || station.s_lag_s != null)) continue;
      shade(pen, `${COLOURS[phase]}22`, x(start), 0, x(end) - x(start), height);
      if (named) words(pen, COLOURS[phase], phase, (x(start) + x(end)) / 2, height - 2, "center");
    }
    const [first, last] = [low, high].map(time => Math.max(Math.floor((time - station.start) * rate), 0));
    const passed = traces.map(trace => passedSamples(trace, rate, filter).subarray(first, last + 2));
    const gain = 0.48 * each / largest(passed.map(largest)), colour = station.rejected ? COLOURS.noise : COLOURS.ink;
    passed.forEach((samples, n) => {
      drawTrace(pen, colour, samples, {rate, start: station.start + first / rate}, x, (n + 0.5) * each, gain);
      if (named) words(pen, COLOURS.muted, traces[n].code, 1, n * each + 10);
    });
    drawPicks(pen, station, x, height);
  }), {frame});
}

function timeAxis([low, high]) {
  return plot("axis", (pen, width) => {
    const x = scale(low, high, 0, width), marks = ticks(low, high, width / 45).filter(time => x(time) > 8 && x(time) < width - 14);
    for (const time of marks) {
      line(pen, COLOURS.muted, [[x(time), 0], [x(time), 3]]);
      words(pen, COLOURS.muted, time === marks.at(-1) ? `${time} s` : time, x(time), 14, "center");
    }
  });
}

function spectrogramPlot(frame) {
  const {station: {power: {frames, top, bins, step}}, span: [low, high]} = frame;
  return Object.assign(plot("spectrogram", (pen, width, height) => {
    if (!frames.length) return;
    const image = new ImageData(frames.length, bins), peak = largest(frames.map(({power}) => largest(power)));
    frames.forEach(({power}, column) => power.forEach((value, bin) => {
      const level = Math.max(1 + Math.log10(value / peak) / 2 / SPECTROGRAM_DECADES || 0, 0) * (HEAT.length - 1.001);
      const [below, above] = HEAT.slice(Math.floor(level));
      image.data.set([...below.map((part, n) => part + (above[n] - part) * (level % 1)), 255], 4 * ((bins - 1 - bin) * frames.length + column));
    }));
    const picture = html("canvas", {width: frames.length, height: bins}), x = scale(low, high, 0, width);
    picture.getContext("2d").putImageData(image, 0, 0);
    shade(pen, `rgb(${HEAT[0]})`, 0, 0, width, height);
    pen.drawImage(picture, x(frames[0].time - step / 2), 0, x(frames.length * step) - x(0), height);
    // The labels have a dark ground, so that they can be read over strong shaking too.
    const marks = ticks(0, top, Math.max(height / 18, 2)).filter(hz => Math.min(hz, top - hz) / top * height > 6);
    for (const hz of marks) {
      const text = hz === marks.at(-1) ? `${hz} Hz` : `${hz}`, y = height * (1 - hz / top);
      shade(pen, `rgb(${HEAT[0]})`, 0, y - 6, pen.measureText(text).width + 5, 13);
      words(pen, "#fff", text, 2, y + 4);
    }
  }), {frame});
}

// Frequency runs upwards, as in the spectrogram beside it.
function spectrumPlot({power: {frames, bins}, span: [low, high]}, colour) {
  return plot("spectrum", (pen, width, height) => {
    const mean = part => Array.from({length: bins}, (_, bin) => part.reduce((sum, {power}) => sum + power[bin], 0) / part.length);
    const [noise, signal] = [[low, -1.6], [0, high]].map(([from, to]) => mean(frames.filter(({time}) => from < time && time < to)));
    const peak = largest([...noise, ...signal]), x = scale(-2 * SPECTRUM_DECADES, 0, 1, width - 2);
    const curve = power => power.map((value, bin) => [Math.max(x(Math.log10(value / peak)), 1), height * (1 - (bin + 0.5) / bins)]);
    shade(pen, "#f5f6f8", 0, 0, width, height);
    line(pen, COLOURS.noise, curve(noise));
    line(pen, colour, curve(signal), 1.4);
  });
}

function lookAlikePlot(like) {
  return plot("like", (pen, width, height) => {
    const [recent, earlier] = [like.new, like.earlier].map(unpacked), x = scale(like.start, like.start + recent.length / like.rate, 0, width);
    drawTrace(pen, COLOURS.ink, recent, like, x, height / 2, 0.48 * height / largest(recent));
    drawTrace(pen, COLOURS[like.label], earlier, like, x, height / 2, 0.48 * height / largest(earlier));
  });
}

// One measure on a scale: each class's range as a bar, the stations as dots, and the event as a line.
function stripPlot(ranges, values, chosen, event) {
  return plot("strip", (pen, width, height) => {
    const all = [...Object.values(ranges).flat(), ...values, event].filter(value => value != null);
    const x = scale(Math.min(...all), Math.max(...all) + 1e-9, 5, width - 5);
    shade(pen, "#f0f2f5", 0, 2, width, height - 4);
    for (const [label, [low, high]] of Object.entries(ranges)) {
      shade(pen, `${COLOURS[label]}66`, x(low), label === "earthquake" ? 2 : height / 2, x(high) - x(low), height / 2 - 2);
    }
    for (const value of values) if (value != null) dot(pen, COLOURS.ink, x(value), height / 2, 3, false);
    if (chosen != null) dot(pen, COLOURS.ink, x(chosen), height / 2, 3.5);
    if (event != null) line(pen, COLOURS.ink, [[x(event), 0], [x(event), height]], 2.5);
  });
}

// A lane for each class, with a mark at each event's time. A click chooses the nearest mark.
function timelinePlot(marks, chosen, choose) {
  const lanes = ["earthquake", "explosion", "uncertain", "other"].filter(label => marks.some(mark => mark.label === label));
  const times = marks.map(mark => mark.time), low = Math.min(...times) - 30, high = Math.max(...times) + 30, LANE_PX = 12, NAMES_PX = 72;
  const places = width => ({x: scale(low, high, NAMES_PX, width - 4), y: label => LANE_PX * lanes.indexOf(label)});
  const box = plot("timeline", (pen, width, height) => {
    const {x, y} = places(width), count = (width - NAMES_PX) / 90;
    const step = [60, 300, 600, 1800, 3600, 10800, 21600, 86400].find(seconds => (high - low) / seconds <= count) ?? 86400 * Math.ceil((high - low) / 86400 / count);
    for (let time = Math.ceil(low / step) * step; time < high; time += step) {
      shade(pen, "#dde2e9", x(time), 0, 1, height);
      words(pen, COLOURS.muted, time % 86400 ? utc(time).slice(11, 16) : utc(time).slice(0, 10), x(time) + 3, height - 2);
    }
    for (const label of lanes) words(pen, COLOURS[label] ?? COLOURS.muted, label, 0, y(label) + 9);
    words(pen, COLOURS.muted, "UTC", 0, height - 2);
    for (const {time, label} of marks) shade(pen, COLOURS[label] ?? COLOURS.muted, x(time) - 1, y(label) + 1, 2, LANE_PX - 2);
    for (const {time, label} of marks.filter(mark => mark.event === chosen)) dot(pen, COLOURS.ink, x(time), y(label) + LANE_PX / 2, 5, false);
  });
  box.style.height = `${LANE_PX * lanes.length + 13}px`;
  box.addEventListener("click", ({offsetX, offsetY}) => {
    const {x, y} = places(box.clientWidth), apart = ({time, label}) => Math.hypot(x(time) - offsetX, y(label) + LANE_PX / 2 - offsetY);
    choose(marks.reduce((best, mark) => apart(mark) < apart(best) ? mark : best).event);
  });
  return box;
}

// The map is wide enough to hold the nearest site and some thirty other events, within 10 to 100 km.
function mapPlot(event, past, others, sites) {
  const placed = ([latitude, longitude, label]) => ({label, north: KM_PER_DEGREE * (latitude - event.latitude),
    east: KM_PER_DEGREE * ((longitude - event.longitude + 900) % 360 - 180) * Math.cos(event.latitude * Math.PI / 180)});
  return plot("map", (pen, width, height) => {
    const [earlier, present] = [past, others].map(points => points.map(placed));
    const distances = Float32Array.from([...earlier, ...present], ({east, north}) => Math.hypot(east, north)).sort();
    const radius = Math.min(Math.max(1.2 * (distances.slice(0, 30).at(-1) ?? 0), event.site_km < 80 ? 1.3 * event.site_km : 0, 10), 100), zoom = height / 2 / radius;
    shade(pen, "#f5f6f8", 0, 0, width, height);
    for (const [points, isPast] of [[earlier, true], [present, false]]) {
      for (const {east, north, label} of points.filter(({east, north}) => Math.abs(east) * zoom < width && Math.abs(north) < radius)) {
        dot(pen, `${COLOURS[label] ?? COLOURS.muted}99`, width / 2 + zoom * east, height / 2 - zoom * north, isPast ? 1.8 : 3.5, isPast);
      }
    }
    for (const {east, north, label} of sites.map(placed)) {
      const x = width / 2 + zoom * east, y = height / 2 - zoom * north;
      line(pen, COLOURS.ink, [[x - 5, y + 4], [x, y - 5], [x + 5, y + 4], [x - 5, y + 4]], 1.3);
      const half = pen.measureText(label).width / 2, isShown = label === event.site && Math.abs(north) < radius && x > 0 && x < width;
      if (isShown) words(pen, COLOURS.ink, label, Math.max(Math.min(x, width - half), half), y + (north > 0 && y > 20 || y > height - 18 ? -10 : 19), "center");
    }
    for (const [dx, dy] of [[9, 0], [0, 9]]) line(pen, "#000", [[width / 2 - dx, height / 2 - dy], [width / 2 + dx, height / 2 + dy]], 1.5);
    const bar = ticks(0, radius, 3)[1];
    line(pen, COLOURS.ink, [[6, height - 5], [6 + bar * zoom, height - 5]], 2);
    words(pen, COLOURS.ink, `${bar} km`, 6, height - 9);
    words(pen, COLOURS.muted, "N ↑", width - 4, 12, "right");
  });
}
