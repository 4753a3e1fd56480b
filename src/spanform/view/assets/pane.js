// Showing new content without disturbing the reader.

/** A part of the page that shows one fragment at a time. */
class Pane {
  subject = null;
  #shown = null; // as it came, without what the reader has done to it

  constructor(pane) {
    this.pane = pane;
  }

  /** More about the same subject changes only what differs, so the pane stays scrolled, unfolded and selected. */
  show(subject, fragment) {
    localizeTimes(fragment);
    const isNew = subject !== this.subject;
    if (isNew) {
      this.pane.replaceChildren(fragment.cloneNode(true));
      this.pane.scrollTo(0, 0);
    } else {
      patchChildren(this.pane, this.#shown, fragment);
    }
    this.subject = subject;
    this.#shown = fragment;
    this.settle(isNew);
  }

  /** Apply the reader's choices to what is new. */
  settle() {}
}

/** Make the change from `before` to `after` on a node that was once a copy of `before`. */
function patch(node, before, after) {
  if (before.isEqualNode(after)) return;
  if (node instanceof Text) return void (node.data = after.data);
  for (const { name } of before.attributes) if (!after.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of after.attributes) if (before.getAttribute(name) !== value) node.setAttribute(name, value);
  patchChildren(node, before, after);
}

function patchChildren(node, before, after) {
  const present = [...node.childNodes];
  const old = new Map(keyedChildren(before).map(([key, child], index) => [key, [present[index], child]]));
  const wanted = keyedChildren(after).map(([key, child]) => {
    const [kept, was] = old.get(key) ?? [];
    if (!old.delete(key)) return child.cloneNode(true);
    patch(kept, was, child);
    return kept;
  });
  for (const [gone] of old.values()) gone.remove();
  let next = node.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else node.insertBefore(child, next);
  }
}

/** A child is known by its id, or else as the so-manyth of its kind. */
function keyedChildren(node) {
  const seen = new Map();
  return [...node.childNodes].map((child) => {
    const kind = `${child.nodeName} ${child.dataset?.id ?? child.classList?.[0]}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, child];
  });
}

/** Children that are strings become text, and those that are false or empty are left out. */
function element(tag, attributes, ...children) {
  const made = ["svg", "rect", "title"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function fragmentOf(...children) {
  const fragment = new DocumentFragment();
  fragment.append(...children.filter(Boolean));
  return fragment;
}

const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const dayAndTime = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

function localizeTimes(fragment) {
  const today = new Date().toDateString();
  for (const time of fragment.querySelectorAll("time:not([title])")) {
    const moment = new Date(time.dateTime);
    time.title = time.textContent;
    time.textContent = (moment.toDateString() === today ? timeOfDay : dayAndTime).format(moment);
  }
}
