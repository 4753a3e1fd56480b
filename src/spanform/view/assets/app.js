// What is on show follows the address: #TRACE, #TRACE/SPAN or #totals.

const POLL_MILLISECONDS = 1000;

const traces = new List(byId("traces"));
const tree = new Tree(byId("trace"));
const span = new SpanPane(byId("span"));
const search = byId("search");

// What the two right-hand panes hold, so that they are loaded again only when that changes.
const shown = { trace: null, span: null };
let latestRoute = 0;
let latestList = 0;

async function route() {
  const turn = ++latestRoute;
  const [, traceId, spanId] = location.hash.match(/^#(\w+)(?:\/([\w-]+))?$/) ?? [];
  const list = traces.pane.querySelector(".list");
  traces.select(traceId);
  traces.pane.querySelector(".summary")?.setAttribute("aria-current", traceId === "totals");
  if (list?.dataset.all === "0") return showNotice("empty");
  if (!traceId) return traces.rows.length && go(traces.rows[0]);

  try {
    const isTotals = traceId === "totals";
    // A live trace grows as its spans arrive.
    const version = isTotals ? `totals ${latestList}` : `${traceId} ${traces.row(traceId)?.dataset.spans}`;
    const leftTheList = !isTotals && !traces.row(traceId) && shown.trace?.startsWith(`${traceId} `);
    if (version !== shown.trace && !leftTheList) {
      const fragment = await source.fragment(isTotals ? "totals" : `traces/${traceId}`);
      if (turn !== latestRoute) return;
      if (!fragment) return showNotice("missing");
      tree.replace(fragment);
      shown.trace = version;
    }
    if (isTotals) return clearSpan();

    const address = spanId ?? tree.pane.querySelector(".outline").dataset.first;
    tree.select(address);
    if (`${shown.trace} ${address}` === shown.span) return;
    const fragment = await source.fragment(`traces/${traceId}/${address}`);
    if (turn !== latestRoute) return;
    span.replace(fragment ?? fromTemplate("missing"));
    shown.span = `${shown.trace} ${address}`;
  } catch (error) {
    if (turn === latestRoute) showNotice("failed");
    console.warn(error);
  }
}

function showNotice(name) {
  // Drawing the same notice again would undo a selection of its text.
  if (shown.trace !== name) tree.replace(fromTemplate(name));
  shown.trace = name;
  clearSpan();
}

function clearSpan() {
  span.replace();
  shown.span = null;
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
  if (list && query === search.value) {
    latestList++;
    traces.replace(list);
  } else if (list) {
    source.shown = null;
  }
  if (list || shown.trace === "failed") await route();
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
