// Panning, zooming and picking with the pointer. A plot that allows them has a `frame`: its station, the span of
// time that it shows, and a function that shows another span.
const GRIP_PX = 5, SHORTEST_S = 0.3, LONGEST_S = 1200;
let pointer = null, drag = null, armed = "";

function frameAt(point) {
  const box = point && document.elementFromPoint(point.clientX, point.clientY)?.closest(".plot");
  if (!box?.frame) return null;
  const place = box.getBoundingClientRect(), [low, high] = box.frame.span, perPixel = (high - low) / place.width;
  return {...box.frame, place, perPixel, time: low + (point.clientX - place.left) * perPixel};
}

function scaled([low, high], about, factor) {
  factor = Math.min(Math.max(factor, SHORTEST_S / (high - low)), LONGEST_S / (high - low));
  return [about + (low - about) * factor, about + (high - about) * factor];
}

// The phase whose line is under the pointer, in the plots of the chosen station.
function gripped({station, time, perPixel, hasGrips}) {
  const lines = [["P", station.picked ? 0 : null], ["S", station.s_lag_s]];
  return PAGE.table && hasGrips && lines.find(([, at]) => at != null && Math.abs(at - time) < GRIP_PX * perPixel)?.[0];
}

function showGuide(frame, phase) {
  const guide = byId("guide");
  guide.hidden = !frame;
  byId("plots").style.cursor = !frame ? "" : phase || gripped(frame) ? "col-resize" : "crosshair";
  if (!frame) return;
  guide.textContent = phase ?? "";
  Object.assign(guide.style, {left: `${pointer.clientX}px`, top: `${frame.place.top}px`, height: `${frame.place.height}px`,
    color: COLOURS[phase] ?? COLOURS.noise});
}

function arm(phase) {
  armed = phase;
  for (const button of document.querySelectorAll("[data-phase]")) button.setAttribute("aria-pressed", button.dataset.phase === phase);
  if (phase) say(`Click on the waveform where ${phase} begins. Escape cancels.`);
}

function place(phase, {station, time}) {
  const event = current;
  arm("");
  showGuide(null);
  if (station !== chosenStation()) chooseStation(drawing.stations.indexOf(station));
  act(seen => pick(event, station, phase, station.zero + time, seen));
}

function pickAtPointer(phase) {
  const frame = frameAt(pointer);
  if (frame) place(phase, frame);
  else arm(armed === phase ? "" : phase);
}

document.addEventListener("pointerdown", event => {
  const frame = event.button === 0 && frameAt(pointer = event);
  drag = frame && {frame, from: event.clientX, phase: armed || gripped(frame), hasMoved: false};
});
document.addEventListener("pointermove", event => {
  pointer = event;
  if (!drag) return showGuide(frameAt(event), armed);
  const {frame, from, phase} = drag;
  drag.hasMoved ||= Math.abs(event.clientX - from) > 2;
  showGuide(phase && frame, phase);
  if (!phase && drag.hasMoved) frame.move(frame.span.map(time => time - (event.clientX - from) * frame.perPixel));
});
document.addEventListener("pointerup", event => {
  const {frame, from, phase, hasMoved} = drag || {};
  drag = null;
  if (phase && (armed || hasMoved)) place(phase, {...frame, time: frame.time + (event.clientX - from) * frame.perPixel});
});
document.addEventListener("pointercancel", () => drag = null);
document.documentElement.addEventListener("pointerleave", () => showGuide(pointer = null));
// Over a record section that has to scroll, the wheel scrolls unless Ctrl is held.
byId("plots").addEventListener("wheel", event => {
  const frame = frameAt(pointer = event), section = event.target.closest("#section");
  if (!frame || (section && section.scrollHeight > section.clientHeight + 1 && !event.ctrlKey)) return;
  event.preventDefault();
  const steps = Math.min(Math.max(event.deltaY / (event.deltaMode ? 3 : 100), -2), 2);
  frame.move(scaled(frame.span, frame.time, 1.3 ** steps).map(time => time + event.deltaX * frame.perPixel));
}, {passive: false});
