// Where the fragments of HTML come from: templates in a saved page, or the service behind the live one.

const live = "live" in document.body.dataset;
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id)?.content.cloneNode(true) ?? null;

const savedSource = {
  async fragment(name) {
    return fromTemplate(`${name}.html`);
  },

  async list(query) {
    const words = query.toLowerCase().split(/\s+/);
    const list = fromTemplate("traces.html");
    for (const row of list.querySelectorAll("[data-text]")) {
      const text = row.dataset.text;
      if (!words.every((word) => text.includes(word))) row.remove();
    }
    return list;
  },
};

const liveSource = {
  /** Null if there is no such fragment. Throws if the service does not answer. */
  async fragment(name) {
    // Built from the parts of the address, because fetch refuses a URL that has a password in it.
    const response = await fetch(new URL(`ui/${name}`, location.origin + location.pathname));
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`status ${response.status}`);
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return template.content;
  },

  async list(query) {
    const list = await this.fragment(`traces?q=${encodeURIComponent(query)}`);
    if (!list) throw new Error("the service has no page any more");
    return list;
  },
};

const source = live ? liveSource : savedSource;

/** A part of the page that shows one fragment at a time. */
class Pane {
  #shown = null;

  constructor(pane) {
    this.pane = pane;
  }

  /** Whether it is new. If not, the pane stays as the reader has it: scrolled, unfolded, its text selected. */
  show(fragment) {
    if (fragment.isEqualNode(this.#shown)) return false;
    this.#shown = fragment.cloneNode(true);
    this.replace(fragment);
    return true;
  }
}
