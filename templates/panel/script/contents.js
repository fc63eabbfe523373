// Builds the panel, and keeps its links fresh.
import { HEADING, LABELS, LANGUAGE, SEARCH, create, endpoints, guarded, on, options } from "./basics.js";

/** @typedef {{url: string, title: string, reason?: string, group: string}} Suggestion */

/** The same structure as panel.html. */
export function buildPanel() {
  const card = create("details", {}, create("summary", {}, HEADING), create("section"));
  if ("form" in options) {
    const form = {
      action: endpoints + "search",
      target: "_self",
      "accept-charset": "utf-8",
      role: "search",
    };
    const query = create("input", { type: "search", name: "q", placeholder: SEARCH, "aria-label": SEARCH });
    const from = create("input", { type: "hidden", name: "from" });
    card.append(create("form", form, query, from, create("button", { "aria-label": SEARCH })));
  }
  if (options.frame) {
    const summary = create("summary", {}, "More from your own browsing");
    const frame = create("iframe", { loading: "lazy", title: "Your own browsing" });
    card.append(create("details", { lang: "en" }, summary, frame));
  }
  return create("div", { id: "wornpath", lang: LANGUAGE, role: "navigation", "aria-label": HEADING }, card);
}

/** The same rule as template.c. @param {string[]} titles */
export function withoutSharedEnding(titles) {
  for (let part = 0; part < 3; part++) {
    const ends = titles.map((title) => /^.+( (?:[-\u2013\u2014|\u00b7\u2022\u00bb] |:: |\[).+)$/s.exec(title)?.[1]);
    const shared = ends.find((end) => end && ends.filter((e) => e === end).length > ends.length / 2);
    if (!shared || titles.length < 2) break;
    titles = titles.map((title, i) => (ends[i] === shared ? title.slice(0, -shared.length) : title));
  }
  return titles;
}

/** A label and a list for each group; one bare list if they are mixed. @param {Suggestion[]} suggestions */
function buildGroups(suggestions) {
  const titles = withoutSharedEnding(suggestions.map(({ title }) => title));
  const ranks = suggestions.map(({ group }) => Object.keys(LABELS).indexOf(group));
  const isOrdered = ranks.every((rank, i) => i === 0 || rank >= ranks[i - 1]);
  /** @type {HTMLElement[]} */
  const parts = [];
  suggestions.forEach(({ url, reason, group }, i) => {
    if (i === 0 || (isOrdered && ranks[i] !== ranks[i - 1])) {
      const label = isOrdered && LABELS[group];
      if (label) parts.push(create("p", { "aria-hidden": "true" }, label));
      parts.push(create("ol", label ? { "aria-label": label } : {}));
    }
    const note = reason ? [" ", create("small", {}, reason)] : [];
    parts[parts.length - 1].append(create("li", {}, create("a", { href: url }, titles[i]), ...note));
  });
  return parts;
}

/**
 * Returns the function that brings the panel up to date for a page.
 * @param {HTMLElement} panel
 * @param {(isWanted: boolean) => void} onAnswer hears whether this reader gets a panel there
 */
export function manageContents(panel, onAnswer) {
  const list = /** @type {HTMLElement} */ (panel.querySelector("section"));
  /** @type {HTMLElement[] | null} Groups held back while the reader is choosing among the old ones. */
  let waiting = null;
  let isChoosing = false;
  let latest = 0;

  function showWaiting() {
    if (!waiting || isChoosing) return;
    const fresh = create("section", {}, ...waiting);
    waiting = null;
    if (fresh.isEqualNode(list)) return;
    const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    list.replaceChildren(...fresh.children);
    for (const link of list.querySelectorAll("a"))
      if (link.href === focused) link.focus({ preventScroll: true });
  }

  on(list, "pointermove pointerdown keyup", () => (isChoosing = true));
  on(list, "pointerleave focusout", (event) => {
    // A finger leaves before its click arrives.
    if (event.pointerType === "touch" || list.contains(event.relatedTarget)) return;
    isChoosing = false;
    setTimeout(guarded(showWaiting));
  });

  /** @type {(page: string | null, reported?: Promise<unknown>) => Promise<void>} */
  return async (page, reported) => {
    const turn = ++latest;
    isChoosing = false;
    waiting = null;
    if (!page) return onAnswer(false);
    panel.querySelector("[name=from]")?.setAttribute("value", page);
    await reported;
    const frame = panel.querySelector("iframe");
    const parameter = encodeURIComponent(page);
    if (frame && (turn > 1 || !frame.src)) {
      // A new element, because navigating a frame would add to the reader's history.
      const fresh = /** @type {HTMLIFrameElement} */ (frame.cloneNode());
      fresh.src = `${options.frame}frame?url=${parameter}`;
      frame.replaceWith(fresh);
    }
    const response = await fetch(`${endpoints}suggest?url=${parameter}`);
    /** @type {{suggestions: Suggestion[], panel?: boolean}} */
    const { suggestions, panel: isWanted = true } = await response.json();
    if (turn !== latest) return;
    waiting = buildGroups(suggestions.filter(({ url }) => /^https?:\/\//i.test(url)));
    showWaiting();
    onAnswer(isWanted);
  };
}
