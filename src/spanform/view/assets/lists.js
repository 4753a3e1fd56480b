// The list of traces and the span tree. Each is one tab stop, and the selection follows the arrow keys.

class List extends Pane {
  get rows() {
    return [...this.pane.querySelectorAll(".list > a:not([hidden])")];
  }

  get selected() {
    return this.pane.querySelector('[aria-selected="true"]');
  }

  get hasFocus() {
    return this.pane.contains(document.activeElement);
  }

  row(id) {
    return this.pane.querySelector(`[data-id="${CSS.escape(id)}"]`);
  }

  /** Show new content, and keep the selection, the focus and the place in the list. */
  replace(fragment) {
    const { hasFocus, selected } = this;
    const scrolled = this.pane.querySelector(".list")?.scrollTop ?? 0;
    localizeTimes(fragment);
    this.pane.replaceChildren(fragment);
    this.mark(selected?.dataset.id);
    this.pane.querySelector(".list")?.scrollTo(0, scrolled);
    if (hasFocus) this.focus({ preventScroll: true });
  }

  mark(id) {
    this.selected?.removeAttribute("aria-selected");
    this.pane.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    const row = id && this.row(id);
    if (row) row.ariaSelected = "true";
    (row || this.rows[0])?.setAttribute("tabindex", "0");
  }

  select(id) {
    if (this.selected?.dataset.id === id) return;
    this.mark(id);
    this.selected?.scrollIntoView({ block: "nearest" });
    if (this.hasFocus && this.selected) this.focus();
  }

  focus(options) {
    this.pane.querySelector('[tabindex="0"]')?.focus(options);
  }

  /** The row so many below the selected one, or the one at that end. */
  neighbour(distance) {
    const { rows } = this;
    return rows[Math.max(0, Math.min(rows.indexOf(this.selected) + distance, rows.length - 1))];
  }
}

class Tree extends List {
  folded = new Set();

  replace(fragment) {
    for (const row of fragment.querySelectorAll("[aria-level]")) row.style.setProperty("--depth", row.ariaLevel - 1);
    super.replace(fragment);
    this.hideFolded();
  }

  select(id) {
    if (this.row(id)?.hidden) {
      this.folded.clear();
      this.hideFolded();
    }
    super.select(id);
  }

  fold(row, folded = row.ariaExpanded === "true") {
    this.folded[folded ? "add" : "delete"](row.hash);
    this.hideFolded();
  }

  hideFolded() {
    let hiddenBelow = Infinity;
    for (const row of this.pane.querySelectorAll("[aria-level]")) {
      const level = Number(row.ariaLevel);
      const folded = this.folded.has(row.hash);
      row.hidden = level > hiddenBelow;
      if (!row.hidden) hiddenBelow = folded ? level : Infinity;
      if (row.ariaExpanded) row.ariaExpanded = String(!folded);
    }
  }

  parent(row) {
    const { rows } = this;
    return rows.slice(0, rows.indexOf(row)).findLast((above) => Number(above.ariaLevel) < Number(row.ariaLevel));
  }
}

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const dayAndTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function localizeTimes(fragment) {
  const today = new Date().toDateString();
  for (const time of fragment.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.title = time.textContent;
    time.textContent = (moment.toDateString() === today ? timeOfDay : dayAndTime).format(moment);
  }
}
