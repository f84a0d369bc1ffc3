// What the page shows of one event.
const DISCRIMINANTS = {ps_ratio: "P/S ratio (log10)", scallop_strength: "Scallops (dB)", rg_ratio: "Rg/S ratio (log10)"};
const byId = id => document.getElementById(id);
const view = {station: 0, filter: 0, zoom: 0, components: false};

const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
const number = (value, digits, before = "", after = "") => value == null ? "" : `${before}${value.toFixed(digits)}${after}`;
const utc = time => new Date(1000 * time).toISOString().slice(0, 19).replace("T", " ");
const classOf = event => event.decision ? event.label : event.predicted;
const pill = (label, text, more = "") => html("span", {class: `label ${label} ${more}`}, text);
// A probability beside "uncertain" makes sense only where the evidence is weak. Otherwise the reason is named.
const verdictPill = ({predicted, shown_p, code}) => pill(predicted, predicted === "uncertain" && code !== "weak_evidence"
  ? code : `${predicted} ${shown_p}`);

function localTime({time, longitude}) {
  const parts = {weekday: "long", hour: "2-digit", minute: "2-digit"};
  if (longitude == null) return `${new Date(1000 * time).toLocaleString("en-GB", parts)} in this computer's time zone`;
  const solar = new Date(1000 * (time + 240 * ((longitude + 540) % 360 - 180)));
  return `${solar.toLocaleString("en-GB", {...parts, timeZone: "UTC"})} local solar time`;
}

function showHeading(event) {
  const known = event.known && `Known as ${event.known}${event.review && ` (${event.review})`}.`;
  byId("heading").replaceChildren(
    html("h2", {}, event.id, " ", pill(event.predicted, event.predicted), html("small", {}, event.shown_p && `p(explosion) ${event.shown_p}`),
      event.decision && pill(event.label, `✓ ${event.decision}`, "settled")),
    html("p", {}, joined(event.time == null ? "No date" : [`${utc(event.time)} UTC`, localTime(event)],
      number(event.magnitude, 1, "M "), number(event.depth_km, 1, "depth ", " km"),
      event.longitude != null && number(event.latitude, 3, "", number(event.longitude, 3, ", ")))),
    html("p", {class: "muted"}, [
      known && html("span", {class: event.disagrees ? "warning" : ""}, known),
      event.too_deep && html("span", {class: "warning"}, `A depth of ${event.depth_km.toFixed(1)} km is too great for an explosion.`),
      event.reason && html("span", {class: event.kind === "conflict" ? "warning" : ""}, `${event.reason}.`),
      event.flags.length && `Flags: ${event.flags.join(", ")}.`,
      !PAGE.table && event.note && `Note: ${event.note}`,
    ].filter(Boolean).map(part => [part, " "])));
}

function zoomed(low, high) {
  const factor = 1.6 ** view.zoom;
  return [low / factor, Math.max(high, low + 1) / factor];
}

// Stations keep their true times, unless some have no date or lie too far apart to be seen together.
function showSection(stations) {
  const picked = stations.filter(station => station.picked), drawn = picked.length ? picked : stations.filter(station => station.traces);
  const times = drawn.map(station => station.time);
  const first = Math.min(...times), inTime = !times.includes(null) && Math.max(...times) - first < 2 * Math.max(...drawn.map(own => own.end));
  const delay = station => inTime && station.time !== null ? station.time - first : 0;
  const span = drawn.length && zoomed(Math.min(...drawn.map(own => own.start + delay(own))), Math.max(...drawn.map(own => own.end + delay(own))));
  byId("axis-name").textContent = joined(stations.length > 1 && `${stations.length} stations`,
    picked.length && (inTime ? "seconds after the first P" : "seconds after each station's P"));
  byId("filter").textContent = FILTERS[view.filter][0];
  byId("section").replaceChildren(...stations.map((station, index) => html("div", {"data-station": index, title: joined(station.name, station.reason)},
    html("span", {class: "name"}, html("span", {}, station.name), html("span", {class: "muted"}, number(station.distance_km, 0, "", " km")),
      html("b", {class: `${station.predicted} ${station.voted ? "" : "aside"}`}, station.shown_p)),
    station.traces ? tracesPlot(station, station.traces.slice(0, 1), FILTERS[view.filter], span.map(time => time - delay(station)), false)
      : html("small", {}, station.reason || "This page has no room for its waveform."))));
  byId("axis").replaceChildren(html("span", {}), span ? timeAxis(span) : "");
}

function stationPanels(station) {
  const span = zoomed(station.start, station.end), traces = station.traces.slice(0, view.components ? 3 : 1);
  station.power ??= powerFrames(unpacked(traces[0].samples), station, [station.start, station.end]);
  const facts = [number(station.snr, 1, "SNR "), station.picked ? `P: ${station.onset_source}` : "no P onset", number(station.s_lag_s, 1, "S − P ", " s")];
  return html("div", {class: `panels ${traces.length > 1 ? "three" : ""}`},
    tracesPlot(station, traces, FILTERS[view.filter], span, true), html("div", {class: "muted"}, facts.map(fact => html("p", {}, fact))),
    spectrogramPlot(station.power, span), spectrumPlot(station.power, COLOURS[station.predicted] ?? COLOURS.ink),
    timeAxis(span), html("small", {}, "spectrum and noise"));
}

function showStation({stations, like}) {
  const station = stations[view.station];
  for (const row of byId("section").children) row.toggleAttribute("aria-current", row.dataset.station == view.station);
  byId("section").children[view.station].scrollIntoView({block: "nearest"});
  byId("station").replaceChildren(...[
    html("h3", {title: station.path}, station.name, station.predicted ? verdictPill(station) : pill("", "skipped"),
      html("small", {}, joined(!station.voted && station.reason, station.flags)),
      station.traces?.length > 1 && html("button", {"data-key": "c", "aria-pressed": view.components}, "3 components ", html("kbd", {}, "c"))),
    station.traces && stationPanels(station),
    like && html("p", {}, html("b", {}, "Look-alike "), `${like.event} `, pill(like.label, like.label), html("small", {},
      ` correlation ${like.correlation.toFixed(2)} on ${like.channel}, 2–8 Hz${like.is_good ? "" : ", too low to count"}`)),
    like && lookAlikePlot(like),
  ].filter(Boolean));
}

function showEvidence(event, {stations}, events) {
  const station = stations[view.station], each = name => stations.map(own => own[name]);
  const row = (name, value, title = "") => html("p", {title}, html("span", {}, name), html("b", {}, value));
  const shown = value => value === event.p_explosion ? event.shown_p : value.toFixed(2);
  const probability = (name, value, votes = [], chosen = null) => value != null && [row(name, shown(value)), stripPlot(PAGE.zones, votes, chosen, value)];
  const others = events.filter(other => other !== event && other.latitude != null && other.longitude != null);
  const ranges = PAGE.ranges[station.regional ? "regional" : "local"];
  byId("evidence").replaceChildren(...[
    event.p_explosion != null && html("h3", {}, "Probability of an explosion"),
    probability(`Waveforms, ${event.stations} station${event.stations === 1 ? "" : "s"}`, event.p_waveform,
      stations.filter(own => own.voted).map(own => own.p_explosion), station.voted ? station.p_explosion : null),
    event.p_history != null && [probability("History", event.p_history), probability("Together", event.p_explosion)],
    html("h3", {}, "Discriminants", html("small", {}, "● station ○ others")),
    Object.entries(DISCRIMINANTS).map(([name, title]) => [
      row(title, joined(name === "scallop_strength" && number(station.scallop_hz, 1, "every ", " Hz"), number(station[name], 2)) || "not measured", PAGE.descriptions[name]),
      stripPlot(ranges[name], each(name), station[name], null),
      html("p", {class: "usual"}, Object.entries(ranges[name]).map(([label, [low, high]]) =>
        html("span", {class: label, title: "The usual range"}, `${label} ${low.toFixed(1)} to ${high.toFixed(1)}`)))]),
    event.latitude != null && event.longitude != null && [
      html("h3", {}, "Map", html("small", {}, `${PAGE.history.length ? "● history " : ""}○ on this page`)),
      mapPlot(event, PAGE.history, others.map(other => [other.latitude, other.longitude, classOf(other)]))],
  ].flat(3).filter(Boolean));
}
