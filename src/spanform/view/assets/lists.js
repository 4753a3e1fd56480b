// The list of traces and the span tree. Each is one tab stop, and the selection follows the arrow keys.

class List extends Pane {
  #selectedId = null;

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
    return this.pane.querySelector(`a[data-id="${CSS.escape(id)}"]`);
  }

  show(subject, fragment) {
    const { hasFocus } = this;
    super.show(subject, fragment);
    if (hasFocus && !this.hasFocus) this.focus({ preventScroll: true });
  }

  settle() {
    this.#mark();
  }

  #mark() {
    this.selected?.removeAttribute("aria-selected");
    this.pane.querySelector('.list > [tabindex="0"]')?.setAttribute("tabindex", "-1");
    const row = this.#selectedId && this.row(this.#selectedId);
    if (row) row.ariaSelected = "true";
    (row || this.rows[0])?.setAttribute("tabindex", "0");
  }

  select(id) {
    this.#selectedId = id;
    this.#mark();
    this.selected?.scrollIntoView({ block: "nearest" });
    if (this.hasFocus && this.selected) this.focus();
  }

  focus(options) {
    this.pane.querySelector('.list > [tabindex="0"]')?.focus(options);
  }

  /** The row so many below the selected one, or the one at that end. */
  neighbour(distance) {
    const { rows } = this;
    return rows[Math.max(0, Math.min(rows.indexOf(this.selected) + distance, rows.length - 1))];
  }

  /** The next row that has failed, folded away or not. After the last comes the first. */
  nextFailed() {
    const rows = [...this.pane.querySelectorAll(".list > a")];
    const after = rows.indexOf(this.selected) + 1;
    return [...rows.slice(after), ...rows.slice(0, after)].find((row) => row.querySelector(".preview.bad"));
  }
}

class Tree extends List {
  folded = new Set();

  settle() {
    for (const row of this.pane.querySelectorAll("[aria-level]")) row.style.setProperty("--depth", row.ariaLevel - 1);
    this.hideFolded();
    super.settle();
  }

  select(id) {
    const row = this.row(id);
    if (row?.hidden) {
      for (let above = row; above; above = this.parent(above)) this.folded.delete(above.hash);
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
    let above = row;
    while (above && Number(above.ariaLevel) >= Number(row.ariaLevel)) above = above.previousElementSibling;
    return above;
  }
}
