// Where the fragments of HTML come from: templates in a saved page, or the service behind the live one.

const live = "live" in document.body.dataset;
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => byId(id)?.content.cloneNode(true) ?? null;

const GIVE_UP_MILLISECONDS = 60_000;

/** The service answered, but not with the fragment. */
class Refusal extends Error {
  constructor(status) {
    super(`status ${status}`);
    this.status = status;
  }
}

const savedSource = {
  async fragment(name) {
    if (!byId(`${name}.html`)) throw new Refusal(404);
    return fromTemplate(`${name}.html`);
  },

  async list(query) {
    const words = query.toLowerCase().split(/\s+/);
    const list = fromTemplate("traces.html");
    for (const row of list.querySelectorAll("[data-words]")) {
      const text = row.dataset.words;
      delete row.dataset.words;
      if (!words.every((word) => text.includes(word))) row.remove();
    }
    return list;
  },
};

const liveSource = {
  async fragment(name) {
    // Built from the parts of the address, because fetch refuses a URL that has a password in it.
    const url = new URL(`ui/${name}`, location.origin + location.pathname);
    const response = await fetch(url, { signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) });
    if (!response.ok) throw new Refusal(response.status);
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    return template.content;
  },

  list(query) {
    return this.fragment(`traces?${new URLSearchParams({ q: query })}`);
  },
};

const source = live ? liveSource : savedSource;
