// What the page shows of one event.
const DISCRIMINANTS = {ps_ratio: "P/S ratio (log10)", scallop_strength: "Scallops (dB)", rg_ratio: "Rg/S ratio (log10)"};
const byId = id => document.getElementById(id);
// `span` and `section` are the times shown of the chosen station and of the record section, once they have been moved.
const view = {station: 0, filter: 0, zoom: 0, components: false, span: null, section: null};
const chosenStation = () => drawing.stations[view.station];

const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
const number = (value, digits, before = "", after = "") => value == null ? "" : `${before}${value.toFixed(digits)}${after}`;
const utc = time => new Date(1000 * time).toISOString().slice(0, 19).replace("T", " ");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const classOf = event => event.decision ? event.label : event.predicted;
const idOf = ({id}) => html("span", {class: "id name", title: id}, html("bdi", {dir: "ltr"}, id));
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

function showHeading(event, why) {
  const known = event.known && `Known as ${event.known}${event.review && ` (${event.review})`}.`;
  byId("heading").replaceChildren(
    html("h2", {}, idOf(event), pill(event.predicted, event.predicted), html("small", {}, event.shown_p && `p(explosion) ${event.shown_p}`),
      event.decision && pill(event.label, `✓ ${event.decision}`, "settled"),
      event.decision && html("small", {}, joined(event.analyst, event.decided_at && `${utc(event.decided_at).slice(0, 16)} UTC`))),
    html("p", {}, joined(event.time == null ? "No date" : [`${utc(event.time)} UTC`, localTime(event)],
      number(event.magnitude, 1, "M "), number(event.depth_km, 1, "depth ", " km"),
      event.longitude != null && number(event.latitude, 3, "", number(event.longitude, 3, ", ")),
      event.site && number(event.site_km, 1, "", ` km from ${event.site}`))),
    html("p", {class: "muted"}, [
      event.found_by === "scan" && "Found by scanning.",
      known && html("span", {class: event.disagrees ? "warning" : ""}, known),
      event.too_deep && html("span", {class: "warning"}, `A depth of ${event.depth_km.toFixed(1)} km is too great for an explosion.`),
      event.reason && html("span", {class: event.kind === "conflict" ? "warning" : ""}, `${event.reason}.`),
      event.looks_like && `Looks like: ${event.looks_like}.`,
      event.flags.length && `Flags: ${event.flags.join(", ")}.`,
      !PAGE.table && event.note && `Note: ${event.note}`,
    ].filter(Boolean).map(part => [part, " "])),
    html("p", {id: "why"}, why.join(" ")));
}

const zoomed = span => span.map(time => time / 1.6 ** view.zoom);

// The times shown of the chosen station, on its record's clock, so that they stay when P is moved.
function currentSpan() {
  const station = chosenStation();
  return view.span ?? (station.traces ? zoomed(station.span).map(time => time + station.zero) : null);
}

// Stations keep their true times, unless some have no date or lie too far apart to be seen together.
function showSection(stations) {
  const picked = stations.filter(station => station.picked), drawn = picked.length ? picked : stations.filter(station => station.traces);
  const times = drawn.map(station => station.zero), first = Math.min(...times);
  const inTime = drawn.every(station => station.dated) && Math.max(...times) - first < 2 * Math.max(...drawn.map(station => station.span[1]));
  const delay = station => inTime && station.dated ? station.zero - first : 0;
  const ends = drawn.flatMap(station => station.span.map(time => time + delay(station)));
  const span = drawn.length && (view.section ?? zoomed([Math.min(...ends), Math.max(...ends)]));
  const frame = station => ({station, span: span.map(time => time - delay(station)), move(moved) {
    view.section = moved.map(time => time + delay(station));
    showSection(drawing.stations);
  }});
  byId("axis-name").textContent = joined(stations.length > 1 && `${stations.length} stations`,
    picked.length && (inTime ? "seconds after the first P" : "seconds after each station's P"));
  byId("filter").textContent = FILTERS[view.filter][0];
  byId("section").replaceChildren(...stations.map((station, index) => html("div",
    {"data-station": index, title: joined(station.name, station.reason), ...index === view.station && {"aria-current": "true"}},
    html("span", {class: "name"}, html("span", {}, station.name),
      html("span", {class: "muted"}, station.rejected ? "rejected" : number(station.distance_km, 0, "", " km")),
      html("b", {class: `${station.predicted} ${station.voted ? "" : "aside"}`}, station.shown_p)),
    station.traces ? tracesPlot(frame(station), station.traces.slice(0, 1), FILTERS[view.filter], false)
      : html("small", {}, station.reason || "This page has no room for its waveform."))));
  byId("axis").replaceChildren(html("span", {}), span ? timeAxis(span) : "");
}

// A served page fetches more of the record once the plot is moved past what it has.
function widen(station, [low, high]) {
  if (!PAGE.table || station.isWide || (low > station.start - 0.01 && high < station.end + 0.01)) return;
  station.isWide = true;
  ask("open", {event: current.id, station: station.id}).then(({stations, measured}) => {
    const wide = stations.find(other => other.zero === station.zero && other.name === station.name);
    if (measured !== drawing?.measured || !wide || !drawing.stations.includes(station)) return;
    Object.assign(station, wide, {power: null});
    draw();
  }, () => station.isWide = false);
}

function stationPanels(station) {
  const span = currentSpan().map(time => time - station.zero), traces = station.traces.slice(0, view.components ? 3 : 1);
  const frame = {station, span, hasGrips: true, move(moved) {
    view.span = moved.map(time => time + station.zero);
    showStation(drawing);
  }};
  widen(station, span);
  station.power ??= powerFrames(unpacked(traces[0].samples), station, station.span);
  const facts = [number(station.snr, 1, "SNR "), station.picked ? `P: ${station.onset_source}` : !station.rejected && "no P onset",
    station.picked && station.dated && `at ${new Date(Math.round(1000 * station.zero)).toISOString().slice(11, 22)}`, number(station.s_lag_s, 2, "S − P ", " s")];
  return html("div", {class: `panels ${traces.length > 1 ? "three" : ""}`},
    tracesPlot(frame, traces, FILTERS[view.filter], true), html("div", {class: "muted"}, facts.map(fact => html("p", {}, fact))),
    spectrogramPlot(frame), spectrumPlot(station, COLOURS[station.predicted] ?? COLOURS.ink),
    timeAxis(span), html("small", {}, "spectrum and noise"));
}

function showStation({stations, like}) {
  const station = stations[view.station], canPick = PAGE.table && station.traces;
  const button = (key, text, more = {}) => html("button", {"data-key": key, ...more}, `${text} `, html("kbd", {}, key));
  const phase = name => button(name.toLowerCase(), `Pick ${name}`, {"data-phase": name, "aria-pressed": armed === name});
  byId("section").children[view.station].scrollIntoView({block: "nearest"});
  byId("station").replaceChildren(...[
    html("h3", {title: station.path}, html("span", {}, station.name), station.predicted ? verdictPill(station) : pill("", station.rejected ? "rejected" : "skipped"),
      html("small", {title: joined(station.flags)}, joined(station.flags)), canPick && !station.rejected && [phase("P"), phase("S"), station.reviewed && button("a", "Clear")],
      canPick && button("r", "Reject", {"aria-pressed": station.rejected}),
      station.traces?.length > 1 && button("c", "ZNE", {"aria-pressed": view.components, title: "Three components"})),
    !station.voted && !station.rejected && html("small", {}, station.reason),
    station.traces && stationPanels(station),
    like && html("p", {}, html("b", {}, "Look-alike "), `${like.event} `, pill(like.label, like.label), html("small", {},
      ` correlation ${like.correlation.toFixed(2)} on ${like.channel}, 2–8 Hz${like.is_good ? "" : ", too low to count"}`)),
    like && lookAlikePlot(like),
  ].filter(Boolean));
}

function showEvidence(event, {stations}, events) {
  const station = stations[view.station], each = name => stations.map(other => other[name]);
  const row = (name, value, title = "") => html("p", {title}, html("span", {}, name), html("b", {}, value));
  const shown = value => value === event.p_explosion ? event.shown_p : value.toFixed(2);
  const votes = stations.filter(other => other.voted).map(other => other.p_explosion);
  const others = events.filter(other => other !== event && other.latitude != null && other.longitude != null);
  const ranges = PAGE.ranges[station.regional ? "regional" : "local"];
  byId("evidence").replaceChildren(...[
    event.p_explosion != null && html("h3", {}, "Probability of an explosion"),
    event.p_waveform != null && [row(`Waveforms, ${counted(event.stations, "station")}`, shown(event.p_waveform)),
      stripPlot(PAGE.zones, votes, station.voted ? station.p_explosion : null, event.p_waveform)],
    event.p_history != null && [["History", event.p_history], ["Together", event.p_explosion]].map(([name, value]) =>
      value != null && html("div", {class: "brief"}, html("span", {}, name), stripPlot(PAGE.zones, [], null, value), html("b", {}, shown(value)))),
    html("h3", {}, "Discriminants", html("small", {}, "● station ○ others")),
    Object.entries(DISCRIMINANTS).map(([name, title]) => [
      row(title, joined(name === "scallop_strength" && number(station.scallop_hz, 1, "every ", " Hz"), number(station[name], 2)) || "not measured", PAGE.descriptions[name]),
      stripPlot(ranges[name], each(name), station[name], null),
      html("p", {class: "usual"}, Object.entries(ranges[name]).map(([label, [low, high]]) =>
        html("span", {class: label, title: `The usual range of ${label}s`}, `${label === "earthquake" ? "quakes" : "blasts"} ${low.toFixed(1)} to ${high.toFixed(1)}`)))]),
    event.latitude != null && event.longitude != null && [
      html("h3", {}, "Map", html("small", {}, `${PAGE.history.length ? "● history " : ""}○ listed${PAGE.sites.length ? " △ site" : ""}`)),
      mapPlot(event, PAGE.history, others.map(other => [other.latitude, other.longitude, classOf(other)]), PAGE.sites)],
  ].flat(3).filter(Boolean));
}
