// Keeps the panel in its place as the page changes.
import { STYLES, guarded, on, pageLoad, throttled } from "./basics.js";
import { coloursAround, findMain, matchBackground, placeOnPage } from "./measuring.js";

const HYDRATION_MS = 5000;

/** A stranger among the children of an element would fail a framework's hydration. @param {Element} slot */
function awaitsHydration(slot) {
  if (document.readyState !== "complete") return document.scripts.length > 1;
  // React never claims an element inside raw HTML.
  if (performance.now() > (pageLoad()?.loadEventStart ?? 0) + HYDRATION_MS) return false;
  /** @type {(node: Node, prefix: string) => boolean} */
  const has = (node, prefix) => Object.keys(node).some((key) => key.startsWith(prefix));
  for (let node = /** @type {Node | null} */ (slot); node; node = node.parentNode)
    if (has(node, "__reactContainer")) return !has(slot, "__reactFiber");
  return false;
}

/** @param {Element} [kept] */
function removeCopies(kept) {
  for (const copy of document.querySelectorAll("#wornpath[role=navigation]"))
    if (copy !== kept) copy.remove();
}

/**
 * Keeps the panel on the page and in the best place, whatever the page does; and off it while it is hidden.
 * Returns the function that places it at once.
 * @param {HTMLElement} panel
 */
export function managePlace(panel) {
  const card = /** @type {HTMLDetailsElement} */ (panel.querySelector("details"));
  const summary = /** @type {HTMLElement} */ (card.firstElementChild);
  // Unlike a style element, a constructed sheet needs no leave from the page's policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  let isFolded = false;
  let placedFor = "";
  let paintedFor = "";

  /** @param {Element} main */
  const layout = (main) =>
    JSON.stringify([innerWidth, innerHeight, ...[main, ...document.body.children].map(sizeOf)]);
  /** @param {Element} element */
  const sizeOf = (element) => [
    element.clientWidth,
    element.scrollHeight,
    Reflect.get(element, "offsetTop"),
  ];

  /** @param {Element} main */
  function placeByLayout(main) {
    const isInCorner = !panel.dataset.place;
    if ((isInCorner && card.open) || layout(main) === placedFor) return;
    const isInUse = card.open && panel.contains(document.activeElement);
    const scrolled = { left: scrollX, top: scrollY };
    delete panel.dataset.place;
    if (!placeOnPage(panel, card, main, !isFolded)) {
      delete panel.dataset.place;
      card.open = isInUse;
    }
    // The page was shorter while it was measured without the panel.
    if (scrollY !== scrolled.top) scrollTo({ ...scrolled, behavior: "instant" });
    placedFor = layout(main);
  }

  function place() {
    if (panel.hidden) return removeCopies();
    if (!document.adoptedStyleSheets.includes(sheet))
      document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    removeCopies(panel);

    const marked = document.querySelector("[data-wornpath]");
    const isWaiting = marked && !marked.contains(panel) && awaitsHydration(marked);
    if (isWaiting) placeSoon();
    const slot = !isWaiting && marked?.getClientRects().length ? marked : null;
    const main = findMain();
    if (panel.parentNode !== (slot ?? document.body)) {
      (slot ?? document.body).append(panel);
      placedFor = "";
    }
    if (slot && panel.dataset.place !== "slot") {
      panel.dataset.place = "slot";
      card.open = !isFolded;
    }
    if (!slot && !isWaiting) placeByLayout(main);
    const colours = coloursAround(slot ?? main);
    if (colours.join() !== paintedFor) matchBackground(panel, colours);
    paintedFor = colours.join();
    for (const element of [main, ...document.body.children]) watchSize(element);
  }

  const placeSoon = throttled(place);
  // A frame later, since moving things inside the observer's callback raises an error on the window.
  const sizes = new ResizeObserver(() => requestAnimationFrame(guarded(place)));
  const watched = new WeakSet();
  /** @param {Element} element */
  function watchSize(element) {
    if (!watched.has(element)) sizes.observe(element);
    watched.add(element);
  }
  const changes = new MutationObserver((records) => {
    const own = records.filter(({ target }) => panel.contains(target));
    if (own.length < records.length) placeSoon();
    // At once, so that a panel that has grown is never painted with a new scrollbar.
    if (own.some(({ type, attributeName }) => type === "childList" || attributeName === "open"))
      guarded(place)();
  });
  changes.observe(document, { childList: true, subtree: true, attributes: true });
  on(window, "resize load transitionend", placeSoon);
  on(matchMedia("(prefers-color-scheme: dark)"), "change", placeSoon);

  on(summary, "click", () => {
    if (panel.dataset.place) isFolded = card.open;
  });
  on(window, "keydown", (event) => {
    const hasFocus = panel.contains(document.activeElement);
    if (event.key !== "Escape" || !card.open || (panel.dataset.place && !hasFocus)) return;
    summary.click();
    if (hasFocus) summary.focus();
  });
  on(window, "pointerdown", (event) => {
    if (!panel.dataset.place && !panel.contains(event.target)) card.open = false;
  });
  place();
  return place;
}
