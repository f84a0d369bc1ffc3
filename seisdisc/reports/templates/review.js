// The list of events, the keys, and the decisions. The address holds the choices, so a reload keeps them.
const KINDS = {"": "All", conflict: "Conflicts", disagrees: "Disagreements", uncertain: "Uncertain",
  "no-record": "No usable record", confident: "Confident", settled: "Settled"};
const choices = Object.assign({event: "", kind: "", order: "urgency", search: ""}, Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
const events = PAGE.events.map((event, urgency) => ({...event, urgency}));
const search = byId("search"), note = byId("note");
const kindOf = event => event.decision ? "settled" : event.kind;
let listed = [], current = null, drawing = null, queue = Promise.resolve();

function say(text, isWarning = false) {
  Object.assign(byId("message"), {textContent: text, className: isWarning ? "warning" : ""});
}

// Actions run one after another, so that keys typed over a slow link keep their order.
function act(action) {
  const done = queue = queue.then(action).catch(error => say(error.message, true));
  document.body.setAttribute("aria-busy", true);
  done.then(() => document.body.setAttribute("aria-busy", queue !== done));
}

async function ask(route, body) {
  const answer = await fetch(`/${route}${location.search}`, {method: "POST", body: JSON.stringify(body)}).catch(() => {
    throw new Error("Nothing was saved: seisdisc review does not answer. Start it again, and open its new address.");
  });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function fetchDrawing(event) {
  if (!PAGE.table) return JSON.parse(byId(`drawing-${event.urgency}`).textContent);
  return event.drawing ??= ask("drawing", {event: event.id}).catch(error => {
    event.drawing = null;
    throw error;
  });
}

function listRow(event) {
  const row = html("li", {"data-kind": kindOf(event), "data-urgency": event.urgency}, html("span", {class: "name"}, event.id),
    html("small", {class: event.disagrees ? "warning" : "", title: "Known as"}, event.known),
    html("small", {}, joined(event.time != null && utc(event.time).slice(0, 16), number(event.magnitude, 1, "M "), event.note && "✎")),
    event.decision ? pill(event.label, `✓ ${event.decision}`, "settled") : verdictPill(event));
  event.row?.replaceWith(row);
  event.words = joined(event.id, event.time != null && utc(event.time), event.predicted, event.known, event.decision, event.note,
    event.reason, event.flags, event.station_words).toLowerCase();
  return event.row = row;
}

function showCounts() {
  const count = kind => events.filter(event => !kind || kindOf(event) === kind).length;
  const times = events.map(event => event.time).filter(time => time != null).sort((a, b) => a - b);
  byId("summary").textContent = joined(`${count("")} event${count("") === 1 ? "" : "s"}, ${count("settled")} settled`,
    PAGE.unlisted && `${PAGE.unlisted} more, in less need of review, are not listed`,
    times.length && `${utc(times[0]).slice(0, 16)} to ${utc(times.at(-1)).slice(0, 16)} UTC`, PAGE.table ? `saved to ${PAGE.table}` : "read-only");
  byId("kinds").replaceChildren(...Object.entries(KINDS).filter(([kind]) => count(kind) || ["settled", choices.kind].includes(kind)).map(([kind, name]) =>
    html("button", {"data-show": kind, "aria-pressed": kind === choices.kind}, `${name} `, html("b", {}, String(count(kind))))));
}

// A search for an event's whole id goes to that event, and lists it first.
function list(isSearch = false) {
  const text = choices.search.trim().toLowerCase(), terms = text.split(/\s+/), {order} = choices;
  const isNamed = event => event.id.toLowerCase() === text || event.id.toLowerCase().split(/[/=:]/).includes(text || null);
  const value = event => (event[order] ?? (order === "time" ? 1e12 : -1e12)) * (order === "time" || order === "urgency" ? 1 : -1);
  listed = events.filter(event => [kindOf(event), ""].includes(choices.kind) && terms.every(term => event.words.includes(term)));
  listed.sort((a, b) => isNamed(b) - isNamed(a) || (order === "id" ? collator.compare(a.id, b.id) : value(a) - value(b)));
  byId("events").replaceChildren(...listed.map(event => event.row));
  showCounts();
  const chosen = listed.find(event => event.id === choices.event);
  return show((isSearch && listed.find(isNamed)) || chosen || listed[0]);
}

async function show(event) {
  const fetched = event && await fetchDrawing(event);
  if (event !== current) {
    // The station that opens is the one with the clearest record among those that voted.
    const merits = fetched?.stations.map(own => own.traces ? 1e9 * own.voted + (own.snr ?? 0) : -1) ?? [];
    view.station = merits.indexOf(Math.max(...merits));
    if (current) current.drawing = null;
    // Over a slow link, a note may have been begun before its event arrived.
    note.value = (event?.note ?? "") + (document.activeElement === note ? note.value.slice(current?.note.length) : "");
  }
  current?.row.removeAttribute("aria-current");
  [current, drawing, choices.event] = [event, fetched, event?.id ?? choices.event];
  history.replaceState(null, "", `#${new URLSearchParams(choices)}`);
  [byId("detail").hidden, byId("nothing").hidden] = [!event, Boolean(event)];
  if (!event) return;
  event.row.setAttribute("aria-current", "true");
  event.row.scrollIntoView({block: "nearest"});
  if (document.activeElement !== note) note.value = event.note;
  byId("accept").disabled = !event.accepted;
  for (const button of document.querySelectorAll("#decide [value]")) button.setAttribute("aria-pressed", button.value === event.decision);
  showHeading(event);
  draw();
  const next = listed[listed.indexOf(event) + 1];
  if (next && PAGE.table) fetchDrawing(next).catch(() => {});
}

function draw(changes = {}) {
  Object.assign(view, changes);
  showSection(drawing.stations);
  showStation(drawing);
  showEvidence(current, drawing, events);
}

const step = by => show(listed[Math.min(Math.max(listed.indexOf(current) + by, 0), listed.length - 1)]);
const stepStation = by => draw({station: (view.station + by + drawing.stations.length) % drawing.stations.length});

// The page shows a change only once the server has saved it.
async function change(route, body) {
  const saved = await ask(route, body), event = Object.assign(events.find(({id}) => id === saved.id), saved);
  listRow(event);
  showCounts();
  say(`${route === "undo" ? "Undone" : "Saved"}: ${event.id.length > 30 ? `…${event.id.slice(-29)}` : event.id} is ${event.decision || "undecided"}.`);
  return event;
}

async function decide(type) {
  const event = await change("decide", {event: current.id, type});
  const place = listed.indexOf(event), next = [...listed.slice(place), ...listed].find(other => !other.decision);
  if (!next) say("Saved. Every event in this list is settled.");
  await show(type && next || event);
}

const KEYS = {
  j: () => step(1), arrowdown: () => step(1), k: () => step(-1), arrowup: () => step(-1),
  pagedown: () => step(10), pageup: () => step(-10), home: () => step(-Infinity), end: () => step(Infinity),
  arrowright: () => stepStation(1), arrowleft: () => stepStation(-1),
  c: () => draw({components: !view.components}), f: () => draw({filter: (view.filter + 1) % FILTERS.length}),
  "+": () => draw({zoom: Math.min(view.zoom + 1, 6)}), "=": () => KEYS["+"](), "-": () => draw({zoom: Math.max(view.zoom - 1, 0)}),
};
const DECIDING_KEYS = {
  ...Object.fromEntries(Object.entries(PAGE.types).map(([key, type]) => [key, () => decide(type)])),
  enter: () => current.accepted ? decide(current.accepted) : say("There is no verdict to accept. Choose a type.", true),
  delete: () => decide(""),
  async u() {
    const event = await change("undo", {});
    choices.event = event.id;
    if (listed.includes(event)) return show(event);
    search.value = choices.search = choices.kind = "";
    return list();
  },
  async p() {
    await ask("open", {event: current.id});
    location.assign(`/pick/${location.search}${location.hash}`);
  },
};

// Return whether the key means anything here. A held key or a double click never decides a second event.
function press(key, isRepeat) {
  if (!isRepeat) say("");
  if (key === "/") search.select();
  else if (key === "?") byId("help").showModal();
  else if (key === "n" && PAGE.table) note.focus();
  else if (Object.hasOwn(KEYS, key)) act(() => current && KEYS[key]());
  else if (!Object.hasOwn(DECIDING_KEYS, key)) return false;
  else if (!PAGE.table) say("This page is read-only. Use seisdisc review to record decisions.", true);
  else if (!isRepeat) act(() => (current || key === "u") && DECIDING_KEYS[key]());
  return true;
}

function choose(changes) {
  act(() => {
    Object.assign(choices, changes);
    return list("search" in changes);
  });
}

document.addEventListener("keydown", event => {
  const key = event.key.toLowerCase(), {target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (byId("help").open) return byId("help").close();
  if (target === search || target === note) {
    if (key === "escape" && target === note) note.value = current.note;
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
  else if (station) draw({station: Number(station)});
});
addEventListener("hashchange", () => location.reload());
search.addEventListener("input", () => choose({search: search.value}));
byId("order").addEventListener("change", ({target}) => {
  target.blur();
  choose({order: target.value});
});
note.addEventListener("blur", () => {
  const text = note.value.trim();
  act(async () => text !== current.note && show(await change("decide", {event: current.id, note: text})));
});
byId("finish")?.addEventListener("click", () => act(async () => {
  await ask("finish", {});
  document.querySelector("nav").remove();
  document.querySelector("main").replaceWith(html("p", {class: "card"}, `The review has ended. Your decisions are in ${PAGE.table}.`));
  current = null;
}));

[search.value, byId("order").value] = [choices.search, choices.order];
events.forEach(listRow);
act(list);
