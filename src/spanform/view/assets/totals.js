// Totals of the traces that pass the search and the filters. Their entries are made by totals.py.

const COUNTS = ["calls", "input", "output", "cache_read", "cache_write", "reasoning", "cost", "unpriced", "without_usage"];
const SERIES = 6; // the last stands for all the others
const MOST_BARS = 48;
const MINUTE = 60;
const HOUR = 3600;
const DAY = 86_400;
const STEPS = [1, 5, 15, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY];

const number = (value) => value.toLocaleString("en-US");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const tokensOf = (spend) => spend.input + spend.output;

/** As `dollars` in text.py. */
function dollars(cost) {
  const decimals = cost >= 1 || cost === 0 ? 2 : cost >= 0.001 ? 4 : cost >= 0.00001 ? 6 : 8;
  return `$${cost.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals })}`;
}

function addUp(entries) {
  return Object.fromEntries(COUNTS.map((name) => [name, entries.reduce((sum, entry) => sum + (entry[name] ?? 0), 0)]));
}

function leftOut(spend) {
  const calls = [
    spend.unpriced && `${count(spend.unpriced, "call")} of unknown price`,
    spend.without_usage && `${count(spend.without_usage, "call")} without usage`,
  ];
  return calls.filter(Boolean).join(" and ");
}

/** As `cost_text` in text.py. */
function costOf(spend) {
  const unknown = spend.unpriced + spend.without_usage;
  if (!unknown) return element("span", {}, dollars(spend.cost));
  const text = spend.cost ? `≥ ${dollars(spend.cost)}` : spend.unpriced ? "no price" : "no usage";
  return element("span", { title: `Leaves out ${leftOut(spend)}` }, text);
}

const atLeast = (spend, text) => (spend.without_usage ? `≥ ${text}` : text);

function totalsView(traces, all, dimension) {
  const entries = traces.flatMap((trace) => trace.spend);
  const spend = addUp(entries);
  const dimensions = [...new Set(entries.flatMap((entry) => Object.keys(entry.labels)))];
  if (!dimensions.includes(dimension)) dimension = dimensions[0];
  const groups = [...Map.groupBy(entries, (entry) => entry.labels[dimension] ?? "")]
    .map(([name, own]) => ({ name: name || "(none)", entries: own, spend: addUp(own) }))
    .sort((a, b) => b.spend.cost - a.spend.cost || tokensOf(b.spend) - tokensOf(a.spend));

  const stat = (label, value, note) =>
    element("div", {}, element("dt", {}, label), element("dd", {}, value), note && element("dd", { class: "note" }, note));
  const failed = traces.filter((trace) => trace.errors).length;
  const stats = element(
    "dl",
    { class: "stats" },
    stat("Traces", number(traces.length), [traces.length < all && `of ${number(all)}`, failed && `${number(failed)} with errors`].filter(Boolean).join(" · ")),
    stat("Model calls", number(spend.calls)),
    stat("Input tokens", atLeast(spend, number(spend.input)), spend.cache_read && `${number(spend.cache_read)} cache read`),
    stat("Output tokens", atLeast(spend, number(spend.output)), spend.reasoning && `${number(spend.reasoning)} reasoning`),
    spend.calls && stat("Cost", costOf(spend), leftOut(spend) && `leaves out ${leftOut(spend)}`),
  );
  const choice = (name) =>
    element("button", { class: "quiet", "data-action": "splitBy", "data-id": name, "aria-pressed": name === dimension }, name);
  const note = "Input includes the cache, and output includes reasoning. Twins and roll-ups repeat other spans' tokens, and are left out.";
  const split = spend.calls && [
    element("div", { class: "split", role: "group", "aria-label": "Split by" }, element("span", { class: "muted" }, "By"), dimensions.map(choice)),
    chart(groups, spend.cost > 0),
    totalsTable(groups, dimension),
  ];
  const last = element("p", { class: "muted" }, spend.calls ? note : "No span reports tokens.");
  return fragmentOf(element("div", { class: "totals" }, element("h1", {}, "Totals"), stats, split, last));
}

function totalsTable(groups, dimension) {
  const columns = [
    ["Calls", "", (spend) => number(spend.calls)],
    ["Input", "wide", (spend) => atLeast(spend, number(spend.input))],
    ["Cache read", "wide muted", (spend) => number(spend.cache_read)],
    ["Cache write", "wide muted", (spend) => number(spend.cache_write)],
    ["Output", "wide", (spend) => atLeast(spend, number(spend.output))],
    ["Reasoning", "wide muted", (spend) => number(spend.reasoning)],
    ["Tokens", "narrow", (spend) => atLeast(spend, number(tokensOf(spend)))],
    ["Cost", "", costOf],
  ];
  const row = ({ name, spend }, rank) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, element("i", { class: `swatch ${seriesOf(rank)}` }), name),
      columns.map(([, style, cell]) => element("td", { class: style }, cell(spend))),
    );
  const titles = element("tr", {}, element("th", {}, dimension), columns.map(([title, style]) => element("th", { class: style }, title)));
  const table = element("table", { class: "figures" }, element("thead", {}, titles), element("tbody", {}, groups.map(row)));
  return element("div", { class: "scrolls" }, table);
}

const seriesOf = (rank) => `series-${Math.min(rank, SERIES - 1)}`;

/** Stacked bars of the cost over time, or of the tokens if nothing has a price. */
function chart(groups, byCost) {
  const [measure, format] = byCost ? [(spend) => spend.cost, dollars] : [tokensOf, (value) => count(value, "token")];
  const entries = groups.flatMap((group, rank) => group.entries.map((entry) => ({ ...entry, rank: Math.min(rank, SERIES - 1) })));
  const seconds = entries.map((entry) => entry.second).sort((a, b) => a - b);
  const length = seconds.at(-1) - seconds[0];
  const step = STEPS.find((each) => length / each < MOST_BARS) ?? Math.ceil(length / MOST_BARS / DAY) * DAY;
  const monday = 4 * DAY + new Date(seconds[0] * 1000).getTimezoneOffset() * MINUTE; // at the reader's midnight
  const slotOf = (second) => Math.floor((second - monday) / step);
  const first = slotOf(seconds[0]);
  const slots = Math.max(slotOf(seconds.at(-1)) - first + 1, 12);
  const style = step >= DAY ? { dateStyle: "medium" } : { dateStyle: "medium", timeStyle: step < MINUTE ? "medium" : "short" };
  const when = (slot) => new Date(((first + slot) * step + monday) * 1000).toLocaleString(undefined, style);

  const bySlot = Map.groupBy(entries, (entry) => slotOf(entry.second) - first);
  const peak = Math.max(...[...bySlot.values()].map((own) => measure(addUp(own))));
  const bars = [...bySlot].flatMap(([slot, own]) => {
    let top = 100;
    return [...Map.groupBy(own, (entry) => entry.rank)].map(([rank, part]) => {
      const value = measure(addUp(part));
      const height = (100 * value) / (peak || 1);
      const name = rank === SERIES - 1 && groups.length > SERIES ? "others" : groups[rank].name;
      const place = { x: `${(100 * (slot + 0.1)) / slots}%`, width: `${80 / slots}%`, y: `${(top -= height)}%`, height: `${height}%` };
      return element("rect", { class: seriesOf(rank), ...place }, element("title", {}, `${when(slot)}\n${name}: ${format(value)}`));
    });
  });
  const [unit, size] = [["day", DAY], ["hour", HOUR], ["minute", MINUTE], ["second", 1]].find(([, size]) => step >= size);
  const title = `${byCost ? "Cost" : "Tokens"} per ${step === size ? unit : count(step / size, unit)}`;
  return element(
    "figure",
    { class: "chart" },
    element("figcaption", {}, element("b", {}, title), element("span", {}, `highest ${format(peak)}`)),
    element("svg", { role: "img", "aria-label": title }, bars),
    element("p", {}, element("span", {}, when(0)), element("span", {}, when(slots))),
  );
}
