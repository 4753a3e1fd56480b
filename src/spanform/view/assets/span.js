// The pane of one span. Its tab and its switches stay as they are when another span is chosen.

// As `printable` in text.py.
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const printable = (text) => text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** A part's text exactly as it was sent. It has a source only where it is not on show that way. */
function sentText(part) {
  const source = part.querySelector(":scope > .source");
  return source ? JSON.parse(source.dataset.text) : (part.querySelector(".plain")?.textContent ?? part.querySelector("[src]")?.src ?? part.querySelector("a")?.href ?? "");
}

class SpanPane extends Pane {
  tab = "content";
  conversationOnly = false;
  expanded = false;

  settle(isNew) {
    this.set({});
    if (isNew && this.expanded) this.expand(true);
    for (const button of this.pane.querySelectorAll('[data-action="raw"][aria-pressed="true"]')) {
      this.showRaw(button.closest(".message"), true);
    }
  }

  set(switches) {
    Object.assign(this, switches);
    this.pane.dataset.tab = this.tab;
    this.pane.classList.toggle("conversation-only", this.conversationOnly);
    for (const tab of this.pane.querySelectorAll('[role="tab"]')) {
      const selected = tab.dataset.action === this.tab;
      tab.ariaSelected = String(selected);
      tab.tabIndex = selected ? 0 : -1;
    }
    this.pane.querySelector('[data-action="conversationOnly"]')?.setAttribute("aria-pressed", this.conversationOnly);
    this.pane.querySelector('[data-action="expand"]')?.setAttribute("aria-pressed", this.expanded);
  }

  expand(expanded = !this.expanded) {
    this.set({ expanded });
    for (const details of this.pane.querySelectorAll("details")) details.open = expanded;
  }

  /** Scroll past a long question, but not away from a failure. */
  async revealAnswer() {
    await Promise.allSettled([...this.pane.querySelectorAll("img")].map((image) => image.decode())); // they take room
    const divider = this.pane.querySelector(".failure, .divider");
    const { top } = divider?.getBoundingClientRect() ?? {};
    if (top > innerHeight * 0.85) this.pane.scrollBy(0, top - innerHeight * 0.5);
  }

  get messages() {
    return [...this.pane.querySelectorAll(".message")].filter((message) => message.checkVisibility());
  }

  /** The one that the keys act on: where the focus is, or else the answer. */
  get message() {
    return document.activeElement.closest(".message") ?? this.messages.at(-1);
  }

  moveToMessage(distance) {
    const { messages } = this;
    const here = messages.indexOf(document.activeElement.closest(".message"));
    const next = here < 0 ? messages.at(distance > 0 ? 0 : -1) : messages[here + distance];
    next?.focus({ preventScroll: true, focusVisible: true });
    next?.scrollIntoView({ block: "nearest" });
  }

  showRaw(message, raw = !message.classList.contains("showing-raw")) {
    message.classList.toggle("showing-raw", raw);
    message.querySelector('[data-action="raw"]').ariaPressed = String(raw);
    if (!raw) return;
    if (message instanceof HTMLDetailsElement) message.open = true;
    for (const source of message.querySelectorAll(".source")) {
      const text = printable(JSON.parse(source.dataset.text));
      if (source.textContent !== text) source.textContent = text;
    }
  }

  /** What the message says, or all its parts if it says nothing. */
  textOf(message) {
    const said = message.querySelectorAll(".part.text");
    return [...(said.length ? said : message.querySelectorAll(".part"))].map(sentText).join("\n");
  }
}

let toastTimer;

async function copy(text) {
  let copied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The page may be served over plain HTTP, where only the older way is allowed.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
  }
  byId("toast").textContent = copied ? "Copied" : "The browser did not allow copying";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").textContent = ""), 1500);
}
