// What is on show follows the address: #TRACE/SPAN, #totals, #findings, or none for the list.

const POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 4000;
const REFUSALS = { 401: "Signed out: reload", 403: "Not allowed", 404: "Switched off" };

const traces = new List(byId("traces"));
const tree = new Tree(byId("trace"));
const span = new SpanPane(byId("span"));
const finder = new Finder(traces);
const search = byId("search");
const phone = matchMedia("(width < 720px)");

// What the two right-hand panes were loaded for, so that they are fetched again only when that changes.
const loaded = { trace: null, span: null, findings: null };
const selected = { trace: null, span: null };
let latestRoute = 0;
let opening = null; // the span that a trace was opened on, until it has been scrolled to its answer
let dimension = "model";
let pointerOnList = false;

/** A link that was pasted may have got capitals, or the punctuation of its sentence. */
function readAddress() {
  const [traceId = "", address] = location.hash.toLowerCase().replace(/%[0-9a-f]{2}/g, " ").match(/[\w-]*\w/g) ?? [];
  return { traceId, address };
}

function setAddress(hash) {
  if (location.hash !== hash) history.replaceState(null, "", location.href.split("#")[0] + hash);
}

async function route() {
  if (!finder.overview) return;
  const turn = ++latestRoute;
  const { traceId, address } = readAddress();
  const { count } = finder.overview;
  document.body.classList.toggle("listing", !traceId && count > 0);
  if (traceId !== selected.trace) traces.select((selected.trace = traceId));
  traces.pane.querySelector(".summary")?.setAttribute("aria-current", traceId === "totals");
  traces.pane.querySelector(".to-findings")?.setAttribute("aria-current", traceId === "findings");

  async function load(name) {
    const outcome = await source.fragment(name).catch((error) => error);
    if (turn !== latestRoute) throw new Error("the reader has moved on");
    if (outcome instanceof Error && ![404, 410].includes(outcome.status)) throw outcome;
    return outcome;
  }

  try {
    if (traceId === "totals") showAlone("totals", totalsView(finder.traces, count, dimension));
    else if (traceId === "findings" && live) await showFindings(load);
    else if (/^([0-9a-f]+|none)$/.test(traceId)) await showTrace(traceId, address, load);
    else if (traceId) showAlone("unknown");
    else if (!count) showAlone("empty");
    else if (!traces.rows.length) showAlone("no-match");
    else if (!phone.matches) return go(traces.rows[0]);
  } catch (error) {
    if (turn !== latestRoute) return;
    console.warn(error);
    if (span.subject !== `${traceId}/${address}`) showAlone("failed"); // what is on show stays
  }
  span.pane.ariaBusy = "false";
}

async function showTrace(traceId, address, load) {
  span.pane.ariaBusy = String(span.subject !== `${traceId}/${address}`);
  const version = `${traceId} ${finder.overview.versions?.[traceId]}`; // a live trace grows as its spans arrive
  if (version !== loaded.trace) {
    const fragment = await load(`traces/${traceId}`);
    const isGone = fragment instanceof Refusal;
    if (isGone && tree.subject !== traceId) return showAlone(fragment.status === 410 ? "let-go" : "missing");
    if (!isGone) tree.show(traceId, fragment);
    tree.pane.querySelector(".outline").classList.toggle("is-gone", isGone);
    loaded.trace = version;
  }
  if (!address) {
    address = tree.pane.querySelector(".outline").dataset.first;
    opening = `${traceId}/${address}`;
  }
  const subject = `${traceId}/${address}`;
  setAddress(`#${subject}`);
  if (subject !== selected.span) tree.select(address);
  selected.span = subject;
  if (`${version} ${address}` !== loaded.span) {
    const fragment = await load(`traces/${subject}`);
    if (!(fragment instanceof Refusal)) span.show(subject, fragment);
    else if (span.subject !== subject) span.show("no-span", fromTemplate("no-span"));
    if (opening === subject) span.revealAnswer();
    opening = null;
    loaded.span = `${version} ${address}`;
  }
}

async function showFindings(load) {
  const version = finder.overview.findings_version;
  if (tree.subject === "findings" && version === loaded.findings) return;
  showAlone("findings", await load("findings"));
  loaded.findings = version;
}

/** The totals, the findings or a notice, in place of both right-hand panes. */
function showAlone(name, fragment = fromTemplate(name)) {
  tree.show(name, fragment);
  span.show("nothing", fragmentOf());
  loaded.trace = loaded.span = selected.span = null;
}

/** Follow a row's link without adding to the history, which holding a key down would flood. */
function go(row) {
  if (!row) return;
  setAddress(row.hash);
  route();
}

async function refreshList({ held = false } = {}) {
  const query = search.value;
  const list = await source.list(query);
  if (query !== search.value) return;
  finder.take(list);
  finder.draw({ held: held && pointerOnList });
  await route();
}

function refilter() {
  if (!finder.overview) return;
  finder.draw();
  traces.pane.querySelector(".list").scrollTo(0, 0);
  route();
}

function setStatus(status) {
  if (byId("status").textContent !== status) byId("status").textContent = status;
  byId("status").className = status === "Live" ? "live" : "lost";
}

async function poll() {
  if (!document.hidden) {
    const patience = setTimeout(setStatus, PATIENCE_MILLISECONDS, "Not answering");
    const error = await refreshList({ held: true }).catch((error) => error);
    clearTimeout(patience);
    if (error instanceof Refusal) setStatus(REFUSALS[error.status] ?? `${error.status < 500 ? "Refused" : "Service error"} (${error.status})`);
    else setStatus(!error ? "Live" : error.name === "TimeoutError" ? "Not answering" : "Disconnected");
    if (error?.status === 401) return; // each further try would ask for the password again
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

const messageOf = (button) => button?.closest(".message") ?? span.message;

// By `data-action`. Each gets the element that was clicked, or nothing if a key was pressed.
const actions = {
  content: () => span.set({ tab: "content" }),
  before: () => span.set({ tab: "before" }),
  after: () => span.set({ tab: "after" }),
  conversationOnly: () => span.set({ conversationOnly: !span.conversationOnly }),
  expand: () => span.expand(),
  raw: (button) => messageOf(button) && span.showRaw(messageOf(button)),
  copy: (button) => messageOf(button) && copy(span.textOf(messageOf(button))),
  copyPart: (button) => copy(sentText(button.closest(".part"))),
  copyCall: (button = span.pane.querySelector('[data-action="copyCall"]')) => button && copy(JSON.parse(button.dataset.text)),
  enlarge(picture) {
    byId("picture").replaceChildren(element("img", { src: picture.src ?? picture.firstChild.src, alt: "" }));
    byId("picture").showModal();
  },
  shrink: () => byId("picture").close(),
  nextError: () => go(tree.nextFailed() ?? traces.nextFailed()),
  errorsOnly() {
    byId("errors").ariaPressed = String(byId("errors").ariaPressed !== "true");
    refilter();
  },
  session(button) {
    finder.chooseSession(JSON.parse(button.dataset.session ?? '""'));
    refilter();
    if (phone.matches) actions.list();
  },
  catchUp: refilter,
  splitBy(button) {
    dimension = button.dataset.id;
    route();
  },
  help: () => (byId("help").open ? byId("help").close() : byId("help").showModal()),
  list() {
    if (phone.matches) {
      location.hash = "";
      document.body.classList.add("listing");
    }
    traces.focus();
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  const branch = event.target.closest("[aria-expanded] > .fold")?.parentElement;
  if (button || branch) event.preventDefault();
  if (button) actions[button.dataset.action](button);
  if (branch) tree.fold(branch);
});

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => refreshList().catch(console.warn), 100);
});
document.querySelector(".filters").addEventListener("change", refilter);
document.addEventListener("pointerover", (event) => {
  pointerOnList = event.pointerType === "mouse" && event.target.closest("#traces .list, #fresh") !== null;
});
document.documentElement.addEventListener("pointerleave", () => (pointerOnList = false));
addEventListener("hashchange", route);
phone.addEventListener("change", route);

if (live) poll();
else refreshList();
