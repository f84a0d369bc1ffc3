// The list of events, and the keys. The address holds the choices, so a reload keeps them.
const KINDS = {"": "All", conflict: "Conflicts", disagrees: "Disagreements", uncertain: "Uncertain",
  "no-record": "No usable record", confident: "Confident", settled: "Settled"};
const choices = Object.assign({event: "", kind: "", order: "urgency", search: ""}, Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
const events = PAGE.events.map((event, urgency) => ({...event, urgency}));
const search = byId("search"), note = byId("note");
const kindOf = event => event.decision ? "settled" : event.kind;
const eventWith = id => events.find(event => event.id === id);
const shortened = id => id.length > 30 ? `…${id.slice(-29)}` : id;
const PLAIN_LETTERS = {ø: "o", ł: "l", đ: "d", ð: "d", ı: "i", æ: "ae", œ: "oe", ß: "ss"};
const folded = text => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replace(/[^ -~]/g, letter => PLAIN_LETTERS[letter] ?? letter);
let listed = [], current = null, drawing = null, queue = Promise.resolve(), revision = PAGE.news?.revision, failures = 0;

function say(text, isWarning = false) {
  Object.assign(byId("message"), {textContent: text, className: isWarning ? "warning" : ""});
}

// Actions run one after another, so that keys typed over a slow link keep their order.
function act(action) {
  const seen = revision, done = queue = queue.then(() => action(seen)).catch(error => {
    failures++;
    say(error.message, true);
  });
  document.body.setAttribute("aria-busy", true);
  return done.then(() => document.body.setAttribute("aria-busy", queue !== done));
}

// After a failure the page has not moved on, so a key that was typed ahead would meet another event than was meant.
function actOnEvent(action) {
  const before = failures;
  act(seen => current && failures === before && action(seen));
}

async function fetchDrawing(event) {
  if (!PAGE.table) return JSON.parse(byId(`drawing-${event.urgency}`).textContent);
  const kept = await Promise.resolve(event.drawing).catch(() => null);
  return kept?.measured >= event.measured ? kept : event.drawing = ask("open", {event: event.id});
}

function listRow(event) {
  const row = html("li", {"data-kind": kindOf(event), "data-urgency": event.urgency}, idOf(event),
    html("small", {class: event.disagrees ? "warning" : "", title: "Known as"}, event.known),
    html("small", {}, joined(event.time != null && utc(event.time).slice(0, 16), number(event.magnitude, 1, "M "), event.note && "✎")),
    event.decision ? pill(event.label, `✓ ${event.decision}`, "settled") : verdictPill(event));
  event.row?.replaceWith(row);
  event.words = folded(joined(event.id, event.time != null && utc(event.time), event.predicted, event.known, event.decision, event.note,
    event.reason, event.flags, event.analyst, event.site, event.looks_like, event.station_words));
  return event.row = row;
}

// A search looks through all the events, whatever kind is chosen.
const shownKind = () => choices.search.trim() ? "" : choices.kind;

function showTimeline() {
  const dated = events.filter(event => event.time != null);
  if (dated.some(event => event.found_by === "scan")) {
    byId("timeline").replaceChildren(timelinePlot(dated.map(event => ({event, time: event.time, label: classOf(event)})), current, event => act(() => goTo(event))));
  }
}

function showCounts() {
  const count = kind => events.filter(event => !kind || kindOf(event) === kind).length;
  const times = events.map(event => event.time).filter(time => time != null).sort((a, b) => a - b);
  byId("summary").textContent = joined(`${counted(count(""), "event")}, ${count("settled")} settled`,
    PAGE.unlisted && `${PAGE.unlisted} more, in less need of review, are not listed`,
    times.length && `${utc(times[0]).slice(0, 16)} to ${utc(times.at(-1)).slice(0, 16)} UTC`, PAGE.table ? `saved to ${PAGE.table}${PAGE.analyst && ` as ${PAGE.analyst}`}` : "read-only");
  byId("kinds").replaceChildren(...Object.entries(KINDS).filter(([kind]) => count(kind) || ["settled", choices.kind].includes(kind)).map(([kind, name]) =>
    html("button", {"data-show": kind, "aria-pressed": kind === shownKind()}, `${name} `, html("b", {}, String(count(kind))))));
  showTimeline();
}

// A search for an event's whole id goes to that event, and lists it first.
function list(isSearch = false) {
  const text = folded(choices.search.trim()), terms = text.split(/\s+/), {order} = choices;
  const isNamed = event => folded(event.id) === text || folded(event.id).split(/[/=:]/).includes(text || null);
  const value = event => (event[order] ?? (order === "time" ? 1e12 : -1e12)) * (order === "time" || order === "urgency" ? 1 : -1);
  listed = events.filter(event => [kindOf(event), ""].includes(shownKind()) && terms.every(term => event.words.includes(term)));
  listed.sort((a, b) => isNamed(b) - isNamed(a) || (order === "id" ? collator.compare(a.id, b.id) : value(a) - value(b)));
  byId("events").replaceChildren(...listed.map(event => event.row));
  showCounts();
  const chosen = listed.find(event => event.id === choices.event);
  return show((isSearch && listed.find(isNamed)) || chosen || listed[0]);
}

function goTo(event) {
  if (listed.includes(event)) return show(event);
  search.value = choices.search = choices.kind = "";
  choices.event = event.id;
  return list();
}

async function show(event, scrolls = true) {
  const fetched = event && await fetchDrawing(event);
  if (event !== current) {
    // The station that opens is the one with the clearest record among those that voted.
    const merits = fetched?.stations.map(station => station.traces ? 1e9 * station.voted + (station.snr ?? 0) : -1) ?? [];
    Object.assign(view, {station: merits.indexOf(Math.max(...merits)), span: null, section: null});
    if (current) current.drawing = null;
    arm("");
  } else if (event) {  // New picks leave the stations in their order.
    const ids = drawing.stations.map(station => station.id);
    fetched.stations.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    view.station = Math.min(view.station, fetched.stations.length - 1);
  }
  current?.row.removeAttribute("aria-current");
  [current, drawing, choices.event] = [event, fetched, event?.id ?? choices.event];
  history.replaceState(null, "", `#${new URLSearchParams(choices)}`);
  [byId("detail").hidden, byId("nothing").hidden] = [!event, Boolean(event)];
  if (!event) return;
  event.row.setAttribute("aria-current", "true");
  if (scrolls) event.row.scrollIntoView({block: "nearest"});
  byId("accept").disabled = !event.accepted || Boolean(event.decision);
  for (const button of document.querySelectorAll("#decide [value]")) button.setAttribute("aria-pressed", button.value === event.decision);
  document.querySelector("[data-key=d]").hidden = event.found_by !== "scan";
  showHeading(event, drawing.why);
  showTimeline();
  draw();
  if (!PAGE.table) return;
  showNote(event);
  const next = listed[listed.indexOf(event) + 1];
  if (next) fetchDrawing(next).catch(() => {});
}

function draw(changes = {}) {
  Object.assign(view, changes);
  showSection(drawing.stations);
  showStation(drawing);
  showEvidence(current, drawing, events);
}

const step = by => show(listed[Math.min(Math.max(listed.indexOf(current) + by, 0), listed.length - 1)]);
const chooseStation = station => station !== view.station && draw({station, span: null});
const stepStation = by => chooseStation((view.station + by + drawing.stations.length) % drawing.stations.length);

// Until a plot is moved, the keys zoom on P, and that zoom stays from event to event.
function zoom(steps) {
  const zoomed = (span, p) => span && scaled(span, span[0] < p && p < span[1] ? p : (span[0] + span[1]) / 2, 1.6 ** -steps);
  draw({zoom: Math.min(Math.max(view.zoom + steps, -3), 9), span: zoomed(view.span, chosenStation().zero), section: zoomed(view.section, 0)});
}

function pan(share) {
  const span = currentSpan();
  if (span) draw({span: span.map(time => time + share * (span[1] - span[0]))});
}

const KEYS = {
  j: () => step(1), arrowdown: () => step(1), k: () => step(-1), arrowup: () => step(-1),
  pagedown: () => step(10), pageup: () => step(-10), home: () => step(-Infinity), end: () => step(Infinity),
  arrowright: () => stepStation(1), arrowleft: () => stepStation(-1),
  c: () => draw({components: !view.components}), f: () => draw({filter: (view.filter + 1) % FILTERS.length}),
  "+": () => zoom(1), "=": () => zoom(1), "-": () => zoom(-1), "[": () => pan(-0.25), "]": () => pan(0.25),
  0: () => draw({zoom: 0, span: null, section: null}),
};

// Return whether the key means anything here. A held key or a double click never decides a second event.
function press(key, isRepeat) {
  if (!isRepeat) say("");
  if (key === "/") search.select();
  else if (key === "?") byId("help").showModal();
  else if (key === "escape") arm("");
  else if (Object.hasOwn(KEYS, key)) act(() => current && KEYS[key]());
  else if (PAGE.table) return pressToSave(key, isRepeat);
  else if (/^([a-z]|enter|delete)$/.test(key)) say("This page is read-only. Use seisdisc review to record decisions.", true);
  else return false;
  return true;
}

function choose(changes) {
  act(() => {
    if ("kind" in changes) search.value = choices.search = "";
    Object.assign(choices, changes);
    return list("search" in changes);
  });
}

document.addEventListener("keydown", event => {
  const key = event.key.toLowerCase(), {target} = event;
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isShortcut || event.isComposing) return;
  if (byId("help").open) return byId("help").close();
  if (target === search || target === note) {
    if (!["enter", "escape", "arrowdown", "arrowup", "pagedown", "pageup"].includes(key)) return;
    target.blur();
    if (key === "enter") return;
  }
  // Enter on a button that was reached with Tab presses that button.
  if (!(key === "enter" && target.matches("button, select")) && press(key, event.repeat)) event.preventDefault();
});
document.addEventListener("click", ({target, detail}) => {
  const {key, show: kind, urgency, station} = target.closest("[data-key], [data-show], [data-urgency], [data-station]")?.dataset ?? {};
  if (detail) target.closest("button")?.blur();
  if (byId("help").open) byId("help").close();
  else if (key) press(key, detail > 1);
  else if (kind !== undefined) choose({kind});
  else if (urgency) act(() => show(events[urgency]));
  else if (station) chooseStation(Number(station));
});
addEventListener("hashchange", () => location.reload());
search.addEventListener("input", () => choose({search: search.value}));
byId("order").addEventListener("change", ({target}) => {
  target.blur();
  choose({order: target.value});
});

[search.value, byId("order").value] = [choices.search, choices.order];
events.forEach(listRow);
addEventListener("DOMContentLoaded", () => act(list).then(() => PAGE.table && startSaving()));
