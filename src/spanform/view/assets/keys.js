// The keyboard. Each table maps a key to what it does where the focus is; the first table that has the key wins.

const everywhere = {
  "/"() {
    actions.list();
    search.select();
    search.focus();
  },
  n: () => go(traces.neighbour(1)),
  p: () => go(traces.neighbour(-1)),
  j: () => go(tree.neighbour(1)),
  k: () => go(tree.neighbour(-1)),
  x: () => actions.nextError(),
  f: () => actions.errorsOnly(),
  "]": () => span.moveToMessage(1),
  "[": () => span.moveToMessage(-1),
  r: () => actions.raw(),
  y: () => actions.copy(),
  Y: () => actions.copyCall(),
  t: () => traces.pane.querySelector(".summary")?.click(),
  c: actions.content,
  b: actions.before,
  a: actions.after,
  o: actions.conversationOnly,
  e: actions.expand,
  "?": actions.help,
  Escape: () => (span.pane.contains(document.activeElement) ? tree.focus() : actions.list()),
};

const movingIn = (list) => ({
  ArrowDown: () => go(list.neighbour(1)),
  ArrowUp: () => go(list.neighbour(-1)),
  Home: () => go(list.neighbour(-Infinity)),
  End: () => go(list.neighbour(Infinity)),
});

function enterResults() {
  if (!traces.selected) go(traces.rows[0]);
  traces.focus();
}

const inSearch = {
  Enter: enterResults,
  ArrowDown: enterResults,
  Escape() {
    search.value = "";
    search.blur();
    refreshList().then(() => traces.focus(), console.warn);
  },
};

const inTraces = {
  ...movingIn(traces),
  Enter(row) {
    if (row !== traces.selected) row.click();
    tree.focus();
  },
};

const inTree = {
  ...movingIn(tree),
  ArrowLeft: (row) => (row.ariaExpanded === "true" ? tree.fold(row, true) : go(tree.parent(row))),
  ArrowRight: (row) => (row.ariaExpanded === "false" ? tree.fold(row, false) : row.ariaExpanded && go(tree.neighbour(1))),
  Enter: () => span.pane.focus(),
};

function chooseTab(tab) {
  tab?.focus();
  tab?.click();
}

const inTabs = {
  ArrowLeft: (tab) => chooseTab(tab.previousElementSibling),
  ArrowRight: (tab) => chooseTab(tab.nextElementSibling),
};

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  // Many keyboards need Alt or AltGr for the brackets.
  const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !(event.altKey && "[]".includes(key)));
  if (isShortcut || event.isComposing || target.closest("dialog[open]")) return;
  if (target.closest("select") && key !== "/") return;
  const here = { option: inTraces, treeitem: inTree, tab: inTabs }[target.role];
  const handle = target === search ? inSearch[key] : (here?.[key] ?? everywhere[key]);
  if (!handle) return;
  event.preventDefault();
  handle(target);
});
