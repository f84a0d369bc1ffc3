// Decisions, notes and picks on their way to the server, and changes from elsewhere on their way here.
// The page shows a change only once the server has saved it.
const POLL_MS = 1000, NO_ANSWER = "seisdisc review does not answer. If it has ended, start it again and open its new address";
// A tab keeps its name over a reload. The name is stored only meanwhile, since a duplicated tab would inherit it.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
sessionStorage.removeItem("tab");
const drafts = new Map(JSON.parse(sessionStorage.getItem(`drafts ${PAGE.table}`)) ?? []);
const draftKey = event => `${event.id} ${event.time == null ? "" : utc(event.time).slice(0, 10)}`;
let typing = null, hasEnded = false, shownWarning = "";

async function ask(route, fields, seen = revision) {
  const body = JSON.stringify({tab, seen, ...fields});
  const answer = await fetch(`/${route}${location.search}`, {method: "POST", body, keepalive: route === "decide"}).catch(() => null);
  if (!answer || answer.status === 403) throw new Error(NO_ANSWER);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function warn(text, ...buttons) {
  if (text !== shownWarning) byId("warning").replaceChildren(...text ? [html("span", {}, text), ...buttons] : []);
  shownWarning = text;
}

function showWarnings({fault, dropped}) {
  const names = dropped.slice(0, 3).map(shortened).join(", ") + (dropped.length > 3 ? ", …" : "");
  if (fault) warn(`Nothing can be saved until this is mended: ${fault}.`);
  else warn(dropped.length ? `Another program has saved a table without your work on ${counted(dropped.length, "event")} (${names}).` : "",
    html("button", {"data-key": "restore"}, "Put it back"), html("button", {"data-key": "dismiss"}, "That was meant"));
}

async function takeIn(news) {
  if (news.revision < revision) return;
  const changed = news.events.map(saved => Object.assign(eventWith(saved.id), saved));
  changed.forEach(listRow);
  showWarnings(news);
  if (changed.length) showCounts();
  if (changed.includes(current)) await show(current, false);
  revision = news.revision;
}

async function follow() {
  try {
    const asked = revision, news = await ask("news", {});
    if (hasEnded) return;
    if (news.revision > revision) await act(() => takeIn(news));
    else if (asked === revision) showWarnings(news);
  } catch (error) {
    if (!hasEnded) warn(`${error.message}.`);
  }
  if (!hasEnded) setTimeout(follow, POLL_MS);
}

// A change that is refused as out of date brings the page up to date.
async function save(route, fields, seen) {
  const news = await ask(route, fields, seen).catch(async error => {
    await ask("news", {}).then(takeIn, () => {});
    throw new Error(`Nothing was saved: ${error.message}.`);
  });
  if (news.drawing) eventWith(fields.event).drawing = news.drawing;
  await takeIn(news);
  return news;
}

async function goOn(event) {
  const next = [...listed.slice(listed.indexOf(event)), ...listed].find(other => !other.decision);
  if (next) await show(next);
  else say("Every event in this list is settled.");
}

async function decide(type, seen) {
  const event = current;
  await save("decide", {event: event.id, type}, seen);
  say(`Saved: ${shortened(event.id)} is ${event.decision || "undecided"}.`);
  if (type) await goOn(event);
}

// Enter never replaces a type that a person chose.
function accept(seen) {
  if (current.decision) {
    say(`${shortened(current.id)} stays ${current.decision}.`);
    return goOn(current);
  }
  return current.accepted ? decide(current.accepted, seen) : say("There is no verdict to accept. Choose a type.", true);
}

async function undo() {
  const event = eventWith((await save("undo", {})).event);
  say(`Undone: ${shortened(event.id)} is ${event.decision || "undecided"}.`);
  await goTo(event);
}

async function pick(event, station, change, at, seen) {
  if (event === current) view.span ??= currentSpan();  // The plot stays where it is.
  await save("pick", {event: event.id, station: station.id, change, at}, seen);
  const done = {reject: "is rejected", keep: "is no longer rejected", clear: "has no pick of yours"}[change] ?? `has your ${change}`;
  say(`Saved: ${station.name} ${done}.`);
}

function setDraft(event, draft) {
  if (draft && draft.text.trim() !== event.note) drafts.set(draftKey(event), draft);
  else drafts.delete(draftKey(event));
  sessionStorage.setItem(`drafts ${PAGE.table}`, JSON.stringify([...drafts]));
}

function showNote(event) {
  if (typing) return;
  setDraft(event, drafts.get(draftKey(event)));
  note.value = drafts.get(draftKey(event))?.text ?? event.note;
  note.classList.toggle("unsaved", drafts.has(draftKey(event)));
}

// Over a slow link a note may be begun before its event has arrived. It is then added to that event's note.
function beginNote() {
  const isEarly = document.body.getAttribute("aria-busy") === "true";
  const begun = typing = {text: isEarly ? "" : note.value, seen: revision, event: isEarly ? null : current};
  note.value = begun.text;
  if (isEarly) act(() => {
    if (!(begun.event = current)) return;
    const earlier = drafts.get(draftKey(current))?.text ?? current.note;
    begun.text = earlier + (earlier && /^[\p{L}\d]/u.test(begun.text) ? " " : "") + begun.text;
    if (typing === begun) note.value = begun.text;
    keepDraft(begun);
  });
}

const keepDraft = ({event, text}) => event && setDraft(event, {text});

// A note that cannot be saved stays in its box, marked, for another try.
function endNote() {
  const ended = typing;
  typing = null;
  if (ended) act(async () => {
    const {event, text, seen, isCancelled} = ended;
    if (!event) return;
    try {
      if (isCancelled) setDraft(event, null);
      if (!drafts.has(draftKey(event))) return;
      await save("decide", {event: event.id, note: text}, seen);
      setDraft(event, drafts.get(draftKey(event)));
      say(`Saved the note on ${shortened(event.id)}.`);
    } finally {
      if (!typing) note.blur();
      if (current) showNote(current);
    }
  });
}

function listTypes() {
  const terms = folded(byId("type-search").value).split(/\s+/), text = terms.join(" ").trim();
  const types = Object.entries(PAGE.all_types).filter(([type]) => terms.every(term => type.includes(term)));
  types.sort(([a], [b]) => (b === text) - (a === text) || b.startsWith(text) - a.startsWith(text));
  byId("type-list").replaceChildren(...types.map(([type, label]) => html("li", {"data-type": type, class: label}, type)));
  byId("type-list").firstChild?.setAttribute("aria-current", "true");
}

function chooseType() {
  const dialog = byId("types"), box = byId("type-search"), seen = revision;
  const choose = row => {
    dialog.close();
    box.blur();
    if (row) actOnEvent(() => decide(row.dataset.type, seen));
  };
  dialog.onclick = ({target}) => target !== box && choose(target.closest("[data-type]"));
  dialog.onkeydown = event => {
    const row = dialog.querySelector("[aria-current]"), next = {ArrowDown: row?.nextSibling, ArrowUp: row?.previousSibling}[event.key];
    event.stopPropagation();
    if (["Enter", "ArrowDown", "ArrowUp", "Escape"].includes(event.key)) event.preventDefault();
    if (event.key === "Escape" || (event.key === "Enter" && row)) choose(event.key === "Enter" && row);
    if (!next) return;
    row.removeAttribute("aria-current");
    next.setAttribute("aria-current", "true");
    next.scrollIntoView({block: "nearest"});
  };
  box.value = "";
  listTypes();
  dialog.showModal();
}

async function finish() {
  const unsaved = events.find(event => drafts.has(draftKey(event)));
  if (unsaved) {
    say("This note is not saved. Press n, and then Enter to save it or Escape to drop it.", true);
    return goTo(unsaved);
  }
  if ((await save("news", {})).dropped.length) return say("First put the dropped work back, or say that it was meant.", true);
  await save("finish", {});
  [hasEnded, current] = [true, null];
  document.querySelector("nav").remove();
  document.querySelector("main").replaceWith(html("p", {class: "card"}, `The review has ended. Your decisions are in ${PAGE.table}.`));
}

// Each is called with the revision that the analyst saw when pressing the key.
const SAVING_KEYS = {
  ...Object.fromEntries(Object.entries(PAGE.types).map(([key, type]) => [key, seen => decide(type, seen)])),
  enter: accept, delete: seen => decide("", seen),
  r: seen => pick(current, chosenStation(), chosenStation().rejected ? "keep" : "reject", 0, seen),
  a: seen => pick(current, chosenStation(), "clear", 0, seen),
};

// As in `press`, return whether the key means anything here.
function pressToSave(key, isRepeat) {
  const actions = {
    n: () => note.focus(), t: chooseType, p: () => pickAtPointer("P"), s: () => pickAtPointer("S"), u: () => act(undo),
    restore: () => act(seen => save("restore", {}, seen)), dismiss: () => act(() => save("dismiss", {})), finish: () => act(finish),
  };
  const action = Object.hasOwn(SAVING_KEYS, key) ? () => actOnEvent(SAVING_KEYS[key]) : Object.hasOwn(actions, key) && actions[key];
  if (action && !isRepeat) action();
  return Boolean(action);
}

note.addEventListener("focus", beginNote);
note.addEventListener("blur", endNote);
note.addEventListener("keydown", ({key}) => key === "Escape" && typing && (typing.isCancelled = true));
note.addEventListener("input", () => keepDraft(Object.assign(typing, {text: note.value})));
byId("type-search").addEventListener("input", listTypes);
addEventListener("pagehide", () => {
  sessionStorage.setItem("tab", tab);
  const {event, text, seen} = typing ?? {};
  if (event && drafts.has(draftKey(event))) ask("decide", {event: event.id, note: text}, seen).catch(() => {});
  if (event) sessionStorage.setItem("typing", "true");
});

function startSaving() {
  if (sessionStorage.getItem("typing")) note.focus();
  sessionStorage.removeItem("typing");
  showWarnings(PAGE.news);
  setTimeout(follow, POLL_MS);
}
