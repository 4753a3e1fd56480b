// The search, the filters and the order, and the list that they make. selection.py does the same for the terminal.

const ORDERS = {
  time: () => 0,
  session: () => 0,
  cost: (a, b) => b.total.cost - a.total.cost || tokensOf(b.total) - tokensOf(a.total),
  duration: (a, b) => b.duration - a.duration,
};

class Finder {
  overview = null; // of all traces, whatever the search
  session = "";
  #found = []; // by the search, newest first
  #listed = []; // as they are on show

  constructor(list) {
    this.list = list;
  }

  take(fragment) {
    const rows = fragment.firstElementChild;
    this.overview = JSON.parse(rows.dataset.overview);
    this.#found = [...rows.children].map((row) => {
      const facts = JSON.parse(row.dataset.facts);
      delete row.dataset.facts;
      return { ...facts, id: row.dataset.id, row, total: addUp(facts.spend) };
    });
    offer(byId("model"), this.overview.models);
    offer(byId("service"), this.overview.services);
  }

  /** The traces that pass the search and the filters, in the chosen order. */
  get traces() {
    const [model, service, order] = ["model", "service", "order"].map((id) => byId(id).value);
    const errorsOnly = byId("errors").ariaPressed === "true";
    const passing = this.#found.filter(
      (trace) =>
        (!errorsOnly || trace.errors) &&
        (!model || trace.models.includes(model)) &&
        (!service || trace.services.includes(service)) &&
        (!this.session || trace.session === this.session),
    );
    passing.sort(ORDERS[order]);
    return order === "session" ? [...Map.groupBy(passing, (trace) => trace.session || trace).values()].flat() : passing;
  }

  chooseSession(session) {
    this.session = session;
    byId("session").hidden = !session;
    byId("session").textContent = `Session ${session}`;
  }

  /** While `held`, rows are brought up to date where they stand, and new ones wait behind a button. */
  draw({ held = false } = {}) {
    const { traces, overview } = this;
    const current = new Map(traces.map((trace) => [trace.id, trace]));
    this.#listed = held && this.#listed.length ? this.#listed.map((trace) => current.get(trace.id) ?? trace) : traces;
    for (const trace of this.#listed) current.delete(trace.id);
    byId("fresh").hidden = !current.size;
    byId("fresh").textContent = count(current.size, "new trace");

    const rows = byId("order").value === "session" ? withSessions(this.#listed) : this.#listed.map(rowOf);
    const notes = [
      overview.count && !this.#listed.length && "No trace matches.",
      overview.let_go && "Older traces were let go.",
      overview.skipped && `${count(overview.skipped, "request")} came too fast for the page.`,
    ];
    const list = element("div", { class: "list", role: "listbox", "aria-label": "Traces" }, rows);
    list.append(...notes.filter(Boolean).map((note) => element("p", { class: "remark" }, note)));
    this.list.show("traces", fragmentOf(list, overview.findings && findingsLink(overview.findings), overview.count && summaryOf(traces, overview.count)));
  }
}

const rowOf = (trace) => trace.row.cloneNode(true);

function withSessions(traces) {
  return [...Map.groupBy(traces, (trace) => trace.session || trace)].flatMap(([session, own]) => {
    if (typeof session !== "string") return own.map(rowOf);
    const spend = addUp(own.map((trace) => trace.total));
    const facts = element("span", { class: "facts" }, element("span", {}, count(own.length, "trace")), spend.calls && costOf(spend));
    const rows = own.map(rowOf);
    for (const row of rows) row.classList.add("in-session");
    return [element("h2", { class: "line", "data-id": session }, element("span", { class: "name" }, session), facts), ...rows];
  });
}

function findingsLink(findings) {
  const line = element("span", { class: "line" }, element("span", { class: "name" }, "Findings"), element("span", { class: "tag" }, number(findings)));
  return element("a", { class: "to-findings", href: "#findings", title: "What is missing or wasted, and the fix" }, line);
}

function summaryOf(traces, all) {
  const spend = addUp(traces.map((trace) => trace.total));
  const listed = traces.length < all ? `${number(traces.length)} of ${count(all, "trace")}` : count(all, "trace");
  return element(
    "a",
    { class: "summary", href: "#totals", title: "Totals (t)" },
    element("span", { class: "line" }, element("span", { class: "name" }, "Totals"), spend.calls && costOf(spend)),
    element("span", { class: "facts" }, element("span", {}, listed), element("span", {}, atLeast(spend, count(tokensOf(spend), "token")))),
  );
}

/** Options come and go one by one, so that an open menu stays open. The chosen one stays in any case. */
function offer(select, names) {
  const wanted = new Set(names);
  for (const option of [...select.options].slice(1)) {
    if (!wanted.delete(option.value) && !option.selected) option.remove();
  }
  for (const name of wanted) {
    select.add(new Option(name, name), [...select.options].find((option) => option.value > name) ?? null);
  }
}
