// What is on show follows the address: #TRACE, #TRACE/SPAN or #totals.

const POLL_MILLISECONDS = 1000;

const traces = new List(byId("traces"));
const tree = new Tree(byId("trace"));
const span = new SpanPane(byId("span"));
const search = byId("search");

// What the two right-hand panes were loaded for, so that they are fetched again only when that changes.
const loaded = { trace: null, span: null };
let latestRoute = 0;

async function route() {
  const turn = ++latestRoute;
  const [, traceId, address] = location.hash.match(/^#(\w+)(?:\/([\w-]+))?$/) ?? [];
  traces.select(traceId);
  traces.pane.querySelector(".summary")?.setAttribute("aria-current", traceId === "totals");

  async function load(name) {
    span.pane.ariaBusy = "true";
    const fragment = await source.fragment(name);
    if (turn !== latestRoute) throw new Error("the reader has moved on");
    return fragment;
  }

  try {
    if (traces.pane.querySelector('[data-all="0"]')) showAlone("empty");
    else if (traceId === "totals") showAlone("totals", await load("totals"));
    else if (traceId) await showTrace(traceId, address, load);
    else return go(traces.rows[0]);
  } catch (error) {
    if (turn !== latestRoute) return;
    console.warn(error);
    showAlone("failed");
  }
  span.pane.ariaBusy = "false";
}

async function showTrace(traceId, address, load) {
  // A live trace grows as its spans arrive. One that has left the list stays on show as it was.
  const row = traces.row(traceId);
  const version = !row && loaded.trace?.startsWith(traceId) ? loaded.trace : `${traceId} ${row?.dataset.spans}`;
  if (version !== loaded.trace) {
    const fragment = await load(`traces/${traceId}`);
    if (!fragment) return showAlone("missing");
    tree.show(fragment);
    loaded.trace = version;
  }
  address ??= tree.pane.querySelector(".outline").dataset.first;
  tree.select(address);
  if (`${version} ${address}` !== loaded.span) {
    span.show((await load(`traces/${traceId}/${address}`)) ?? fromTemplate("missing"));
    loaded.span = `${version} ${address}`;
  }
}

/** The totals or a notice, in place of both right-hand panes. */
function showAlone(name, fragment = fromTemplate(name)) {
  tree.show(fragment);
  span.show(new DocumentFragment());
  Object.assign(loaded, { trace: name, span: null });
}

/** Follow a row's link without adding to the history, which holding a key down would flood. */
function go(row) {
  if (!row) return;
  history.replaceState(null, "", location.href.split("#")[0] + row.hash);
  route();
}

async function refreshList() {
  const query = search.value;
  const list = await source.list(query);
  if (query === search.value && (traces.show(list) || loaded.trace === "failed")) await route();
}

async function poll() {
  if (!document.hidden) {
    const reached = await refreshList().then(() => true, () => false);
    const status = reached ? "Live" : "Disconnected";
    if (byId("status").textContent !== status) byId("status").textContent = status;
    byId("status").classList.toggle("lost", !reached);
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

const showList = (listing) => document.body.classList.toggle("listing", listing);

const actions = {
  content: () => span.set({ tab: "content" }),
  before: () => span.set({ tab: "before" }),
  after: () => span.set({ tab: "after" }),
  conversationOnly: () => span.set({ conversationOnly: !span.conversationOnly }),
  expand: () => span.expand(),
  raw: (button) => span.toggleRaw(button),
  help: () => (byId("help").open ? byId("help").close() : byId("help").showModal()),
  list() {
    showList(true);
    traces.focus();
  },
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  const branch = event.target.closest("[aria-expanded] > .fold")?.parentElement;
  if (button) actions[button.dataset.action](button);
  if (event.target.closest("#traces a")) showList(false);
  if (branch) {
    event.preventDefault();
    tree.fold(branch);
  }
});

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => refreshList().catch(console.warn), 100);
});
addEventListener("hashchange", route);

if (live) poll();
else refreshList();
