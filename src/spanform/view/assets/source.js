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
  shown: null,

  /** Null if there is no such fragment. Throws if the service does not answer. */
  async fragment(name) {
    const html = await this.get(name);
    return html === null ? null : this.parse(html);
  },

  /** Null if the list is as it was the last time. */
  async list(query) {
    const html = await this.get(`traces?q=${encodeURIComponent(query)}`);
    if (html === this.shown) return null;
    this.shown = html;
    return this.parse(html);
  },

  async get(name) {
    // Built from the parts of the address, because fetch refuses a URL that has a password in it.
    const response = await fetch(new URL(`ui/${name}`, location.origin + location.pathname));
    if (response.status === 404) return null;
    if (!response.ok) throw new Error(`status ${response.status}`);
    return response.text();
  },

  parse(html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    return template.content;
  },
};

const source = live ? liveSource : savedSource;
