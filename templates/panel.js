// Improves the panel: places it, keeps it fresh, and reports what the proxy cannot see.
// It runs on other people's pages, so it sets no global, stores nothing and lets no error out.
(() => {
  "use strict";

  /** @typedef {{url: string, title: string, reason?: string, group: string}} Suggestion */
  /** @typedef {{left: number, top: number, right: number, bottom: number}} Box */
  /** @typedef {{node: Node, box: Box, isFixed: boolean}} Piece */

  // The server fills these in.
  const STYLES = "{{panel.css}}";
  const HEADING = "{{heading}}";
  const SEARCH = "{{search}}";
  const LANGUAGE = "{{language}}";
  /** @type {Record<string, string>} */
  const LABELS = { next: "{{next}}", shortcut: "{{shortcuts}}", related: "{{related}}" };

  const MAIN_SELECTORS = ["main", "[role=main]", "#content", "#main", ".content"];
  const MAX_PIECES = 2000;
  const MIN_WIDTH = 260;
  const MAX_WIDTH = 960;
  const GUTTER = 8;
  const SETTLE_MS = 100;
  const HYDRATION_MS = 5000;

  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement)) return;
  // The site may be reached under another name than the one in the markup.
  const endpoints = location.origin + new URL(".", script.src).pathname;
  const options = script.dataset;
  const root = document.documentElement;
  /** @type {any} The Navigation API, where the browser has it. */
  const navigationApi = Reflect.get(window, "navigation");

  /** @type {(work: (argument?: any) => unknown) => (argument?: any) => Promise<void>} */
  const guarded = (work) => async (argument) => {
    try {
      await work(argument);
    } catch (error) {
      console.debug("wornpath:", error);
    }
  };

  /** @type {(target: EventTarget, types: string, work: (event: any) => unknown, capture?: boolean) => void} */
  const on = (target, types, work, capture = false) => {
    for (const type of types.split(" ")) target.addEventListener(type, guarded(work), capture);
  };

  /** Runs the work once, shortly after a burst of calls begins. @param {() => unknown} work */
  function throttled(work) {
    let isDue = false;
    const run = guarded(() => {
      isDue = false;
      return work();
    });
    return () => {
      if (!isDue) setTimeout(run, SETTLE_MS);
      isDue = true;
    };
  }

  /** @param {string} url */
  const withoutFragment = (url) => url.split("#")[0];

  /** @param {Record<string, string>} fields */
  const report = (fields) =>
    fetch(endpoints + "beacon", { method: "POST", body: new URLSearchParams(fields), keepalive: true }).catch(
      () => {},
    );

  /** @type {(event: Event) => HTMLAnchorElement | HTMLAreaElement | undefined} */
  const linkOf = (event) =>
    /** @type {any} */ (
      event
        .composedPath()
        .find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement)
    );

  const pageLoad = () =>
    /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);

  // ---- Staying on the proxy

  /** GLib's g_str_hash. @param {string} text */
  const hash = (text) => [...text].reduce((sum, letter) => (sum * 33 + letter.charCodeAt(0)) >>> 0, 5381);

  /** @type {(element: Element | null | undefined, attribute: string) => void} */
  function pointAtProxy(element, attribute) {
    const value = element?.getAttribute(attribute);
    if (!element || !value) return;
    const url = new URL(value, document.baseURI);
    if (String(hash(url.origin)) === options.origin)
      element.setAttribute(attribute, location.origin + url.pathname + url.search + url.hash);
  }

  function keepReaderOnProxy() {
    on(window, "pointerover focusin click auxclick", (event) => pointAtProxy(linkOf(event), "href"), true);
    /** @param {SubmitEvent} event */
    const redirectForm = (event) => {
      pointAtProxy(/** @type {Element} */ (event.target), "action");
      pointAtProxy(event.submitter, "formaction");
    };
    on(window, "submit", redirectForm, true);
  }

  // ---- The panel's contents

  /** @type {(tag: string, attributes?: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
  function create(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  /** The same structure as panel.html. */
  function buildPanel() {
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

  /** The same rule as titles.c. @param {string[]} titles */
  function withoutSharedEnding(titles) {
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

  /** Returns the function that brings the panel up to date for a page. @param {HTMLElement} panel */
  function manageContents(panel) {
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

    /** @type {(page: string, reported: Promise<unknown>) => Promise<void>} */
    return async (page, reported) => {
      const turn = ++latest;
      isChoosing = false;
      waiting = null;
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
      /** @type {{suggestions: Suggestion[]}} */
      const { suggestions } = await response.json();
      if (turn !== latest) return;
      waiting = buildGroups(suggestions.filter(({ url }) => /^https?:\/\//i.test(url)));
      showWaiting();
    };
  }

  // ---- Measuring the page

  /** In page coordinates. @type {(thing: Element | Range) => Box} */
  function boxOf(thing) {
    const { left, top, right, bottom } = thing.getBoundingClientRect();
    return { left: left + scrollX, top: top + scrollY, right: right + scrollX, bottom: bottom + scrollY };
  }

  /** @type {(a: Box, b: Box) => boolean} */
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;

  function findMain() {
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

  // ---- Placing the panel

  /** The element's text colour, then the backgrounds from its own outwards. @param {Element} element */
  function coloursAround(element) {
    const colours = [getComputedStyle(element).color];
    for (let layer = /** @type {Element | null} */ (element); layer; layer = layer.parentElement)
      colours.push(getComputedStyle(layer).backgroundColor);
    return colours;
  }

  /** Takes the colour of the nearest painted background. @type {(panel: HTMLElement, colours: string[]) => void} */
  function matchBackground(panel, [text, ...backgrounds]) {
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
  function placeOnPage(panel, card, main, isOpen) {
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

  /** Keeps the panel on the page and in the best place, whatever the page does. @param {HTMLElement} panel */
  function managePlace(panel) {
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
      if (!document.adoptedStyleSheets.includes(sheet))
        document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
      for (const copy of document.querySelectorAll("#wornpath[role=navigation]"))
        if (copy !== panel) copy.remove();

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
  }

  // ---- Views and reading time

  /** The page's referrer, unless it is another page's address cut down to look like the home page. */
  function trueReferrer() {
    const previous = navigationApi?.activation?.from;
    const isCut = document.referrer === location.origin + "/" && previous;
    return isCut && withoutFragment(previous.url ?? "") !== document.referrer ? "" : document.referrer;
  }

  /** @param {(page: string, reported: Promise<unknown>) => unknown} onShow */
  function followReader(onShow) {
    let page = withoutFragment(location.href);
    let isShown = false;
    let readMs = 0;
    /** @type {number | null} */
    let visibleSince = null;

    /** @type {(referrer: string, isReturn: boolean) => unknown} */
    function show(referrer, isReturn) {
      isShown = true;
      if (!document.hidden) visibleSince ??= performance.now();
      return onShow(page, report({ kind: "view", url: page, referrer, ...(isReturn && { return: "1" }) }));
    }

    function reportReading() {
      if (visibleSince === null) return;
      readMs += performance.now() - visibleSince;
      visibleSince = null;
      report({ kind: "read", url: page, ms: String(Math.round(readMs)) });
    }

    function noteVisibility() {
      if (document.hidden || Reflect.get(document, "prerendering")) return reportReading();
      visibleSince ??= performance.now();
      if (!isShown) return show(trueReferrer(), /reload|back_forward/.test(pageLoad()?.type ?? ""));
    }

    /** @param {string} how "push", "replace" or "traverse" */
    function noteRoute(how) {
      const referrer = page;
      if (withoutFragment(location.href) === page) return;
      // Pages rewrite their own query to keep state, such as a filter being typed.
      if (how === "replace" && location.pathname === new URL(page).pathname) return;
      reportReading();
      page = withoutFragment(location.href);
      readMs = 0;
      if (isShown) return show(referrer, how === "traverse");
    }

    /** A script cannot read a Referrer-Policy header, so every link is reported. @param {MouseEvent} event */
    function reportClick(event) {
      const link = linkOf(event);
      if (!link || event.defaultPrevented || event.button > 1 || link.hasAttribute("download")) return;
      const url = withoutFragment(link.href);
      if (link.origin !== location.origin || url === withoutFragment(location.href)) return;
      const place = [...document.querySelectorAll("#wornpath li > a")].indexOf(link) + 1;
      report({ kind: "view", url, referrer: page, ahead: "1", ...(place > 0 && { place: String(place) }) });
    }

    on(document, "visibilitychange prerenderingchange", noteVisibility);
    on(window, "pagehide", reportReading);
    on(window, "pageshow", (event) => event.persisted && show(trueReferrer(), true));
    on(window, "click auxclick", reportClick);
    if (navigationApi?.currentEntry) {
      on(navigationApi, "currententrychange", (event) => noteRoute(event.navigationType ?? "replace"));
    } else {
      // pushState fires no event, but a new route changes the document.
      on(window, "popstate", () => noteRoute("traverse"));
      const changes = new MutationObserver(throttled(() => noteRoute("push")));
      changes.observe(document, { childList: true, subtree: true });
    }
    guarded(noteVisibility)();
  }

  function start() {
    // An app that swaps in whole pages may run this script again; the first copy objects.
    if (!document.dispatchEvent(new Event("wornpath:start", { cancelable: true }))) return;
    on(document, "wornpath:start", (event) => event.preventDefault());
    if (options.origin) keepReaderOnProxy();

    const served = /** @type {HTMLElement | null} */ (document.querySelector("#wornpath[role=navigation]"));
    if (window.self !== window.top) {
      served?.remove();
      // The proxy counted nothing if the page came from the cache.
      if (pageLoad()?.transferSize !== 0) report({ kind: "frame", url: withoutFragment(location.href) });
      return;
    }

    const panel = served ?? buildPanel();
    followReader(manageContents(panel));
    if (served || document.readyState === "complete") managePlace(panel);
    else on(window, "load", () => setTimeout(guarded(() => managePlace(panel))));
  }

  guarded(start)();
})();
