// Finds the free space on a page, and its colours.
import { root } from "./basics.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
/** @typedef {{node: Node, box: Box, isFixed: boolean}} Piece */

const MAIN_SELECTORS = ["main", "[role=main]", "#content", "#main", ".content"];
const MAX_PIECES = 2000;
const MIN_WIDTH = 260;
const MAX_WIDTH = 960;
const GUTTER = 8;

/** In page coordinates. @type {(thing: Element | Range) => Box} */
function boxOf(thing) {
  const { left, top, right, bottom } = thing.getBoundingClientRect();
  return { left: left + scrollX, top: top + scrollY, right: right + scrollX, bottom: bottom + scrollY };
}

/** @type {(a: Box, b: Box) => boolean} */
const overlap = (a, b) =>
  Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
  Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

export function findMain() {
  const found = MAIN_SELECTORS.map((selector) => document.querySelector(selector));
  return found.find((element) => element && element.clientWidth >= MIN_WIDTH) ?? document.body;
}

/** What the page shows, outermost first. @type {(panel: Element, main: Element) => Piece[]} */
function survey(panel, main) {
  const pieces = [];
  const range = document.createRange();
  /** @type {Element[]} */
  const parents = [document.body];
  for (const parent of parents) {
    // The wrappers of the main content are searched in full: they hold whatever follows it.
    const isWrapper = parent.contains(main);
    for (const node of parent.childNodes) {
      if (!isWrapper && pieces.length > MAX_PIECES) break;
      if (node instanceof Text && isWrapper && node.data.trim()) {
        range.selectNode(node);
        pieces.push({ node, box: boxOf(range), isFixed: false });
      }
      if (!(node instanceof Element) || node === panel) continue;
      const style = getComputedStyle(node);
      const isFixed = style.position === "fixed";
      if (style.display === "none" || (isFixed && style.opacity === "0")) continue;
      if (style.visibility === "visible") pieces.push({ node, box: boxOf(node), isFixed });
      if (!isFixed && style.overflowY === "visible" && !node.matches("details:not([open])"))
        parents.push(node);
    }
  }
  return pieces;
}

function pageScrolls() {
  const own = getComputedStyle(root).overflowY;
  return !/hidden|clip/.test(own === "visible" ? getComputedStyle(document.body).overflowY : own);
}

/** The element's text colour, then the backgrounds from its own outwards. @param {Element} element */
export function coloursAround(element) {
  const colours = [getComputedStyle(element).color];
  for (let layer = /** @type {Element | null} */ (element); layer; layer = layer.parentElement)
    colours.push(getComputedStyle(layer).backgroundColor);
  return colours;
}

/** Takes the colour of the nearest painted background. @type {(panel: HTMLElement, colours: string[]) => void} */
export function matchBackground(panel, [text, ...backgrounds]) {
  /** Any CSS colour, by way of the browser's own conversion. @param {string} colour */
  function measure(colour) {
    panel.style.setProperty("outline-color", `color-mix(in srgb, ${colour}, ${colour})`, "important");
    const [red, green, blue, alpha = 1] = (
      getComputedStyle(panel).outlineColor.match(/-?[\d.]+(e-\d+)?/g) ?? []
    ).map(Number);
    return { lightness: 0.2126 * red + 0.7152 * green + 0.0722 * blue, isOpaque: alpha > 0.9 };
  }

  let isDark = measure(text).lightness > 0.5;
  let paper = "";
  for (const backgroundColor of backgrounds) {
    const { lightness, isOpaque } = measure(backgroundColor);
    if (!isOpaque) continue;
    isDark = lightness < 0.5;
    // Our text would be hard to read on a middling tone.
    if (lightness < 0.25 || lightness > 0.88) paper = backgroundColor;
    break;
  }
  panel.dataset.tone = isDark ? "dark" : "light";
  panel.style.setProperty("--wornpath-scheme", panel.dataset.tone);
  panel.style.setProperty("--wornpath-paper", paper);
}

/**
 * Lays the panel over free space: below the main content, or else below everything. It stays out of the
 * flow and out of the site's own elements, so only a new scrollbar could move the content.
 * @type {(panel: HTMLElement, card: HTMLDetailsElement, main: Element, isOpen: boolean) => boolean}
 */
export function placeOnPage(panel, card, main, isOpen) {
  const scroller = document.scrollingElement ?? root;
  const frameSizes = () => [scroller.clientWidth, scroller.clientHeight, document.body.clientWidth].join();
  const sizesBefore = frameSizes();
  const pieces = survey(panel, main);
  const column = boxOf(main);
  const { paddingLeft, paddingRight } = getComputedStyle(main);
  const leftEdge = Math.max(column.left + parseFloat(paddingLeft), GUTTER);
  const rightEdge = Math.min(column.right - parseFloat(paddingRight), scroller.clientWidth - GUTTER);
  const width = Math.min(rightEdge - leftEdge, MAX_WIDTH);
  if (width < MIN_WIDTH) return false;
  const left = (leftEdge + rightEdge - width) / 2;

  /** @param {Piece[]} some */
  const bottomOf = (some) =>
    some.reduce((low, { box, isFixed }) => (isFixed ? low : Math.max(low, box.bottom)), 0);
  const pageEnd = Math.max(
    bottomOf(pieces),
    scroller.scrollHeight > scroller.clientHeight ? scroller.scrollHeight : 0,
  );
  const inMain = pieces.filter(({ node }) => main.contains(node));
  const isMainMeasured = inMain[0]?.node === main;
  const tops = isMainMeasured
    ? [Math.max(bottomOf(inMain), column.top + main.scrollHeight - 1), pageEnd]
    : [pageEnd];
  const obstacles = pieces.filter(({ node }) => node === main || !node.contains(main));

  /** @type {(name: string, pixels: number) => void} */
  const set = (name, pixels) => panel.style.setProperty(`--wornpath-${name}`, `${pixels}px`);
  set("width", width);
  set("left", 0);
  set("top", 0);
  panel.dataset.place = "page";
  card.open = isOpen;
  const origin = boxOf(panel);
  set("left", left - origin.left);

  /** @type {(top: number, isCompact: boolean) => boolean} */
  const fits = (top, isCompact) => {
    panel.toggleAttribute("data-compact", isCompact);
    set("top", top - origin.top);
    const box = boxOf(card);
    const reach = pageScrolls() ? scroller.scrollHeight : scroller.clientHeight;
    if (frameSizes() !== sizesBefore || box.bottom > reach) return false;
    // Fixed things count where they will be once the reader has scrolled down to the panel.
    const travel = Math.max(0, boxOf(panel).bottom - scroller.clientHeight) - scrollY;
    const inView = { ...box, top: box.top - travel, bottom: box.bottom - travel };
    if (pieces.some((piece) => piece.isFixed && overlap(piece.box, inView))) return false;
    return !obstacles.some((piece) => !piece.isFixed && overlap(piece.box, box));
  };
  return tops.some((top) => fits(top, false) || fits(top, true));
}
