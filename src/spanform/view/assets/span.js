// The pane of one span. Its tab and its switches stay as they are when another span is chosen.

class SpanPane extends Pane {
  tab = "content";
  conversationOnly = false;
  expanded = false;

  replace(fragment) {
    this.pane.replaceChildren(fragment);
    this.pane.scrollTo(0, 0);
    this.set({});
    if (this.expanded) this.expand(true);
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

  toggleRaw(button) {
    button.ariaPressed = String(button.closest(".turn").classList.toggle("showing-raw"));
  }
}
