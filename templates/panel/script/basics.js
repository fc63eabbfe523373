// What the other parts share.

// The server fills these in.
export const STYLES = "{{panel.css}}";
export const HEADING = "{{heading}}";
export const SEARCH = "{{search}}";
export const LANGUAGE = "{{language}}";
/** @type {Record<string, string>} */
export const LABELS = { pinned: "Pinned", next: "{{next}}", shortcut: "{{shortcuts}}", related: "{{related}}" };

const SETTLE_MS = 100;

const script = /** @type {HTMLScriptElement} */ (document.currentScript);
// The site may be reached under another name than the one in the markup.
export const endpoints = location.origin + new URL(".", script.src).pathname;
const folder = new URL("..", endpoints).pathname;
const bounds = location.pathname.startsWith(folder) ? folder : "/";
/**
 * Another site may lie beside this one's folder. Only the server knows of those within it.
 * @param {{origin: string, pathname: string}} url
 */
export const mayBeOwn = ({ origin, pathname }) => origin === location.origin && pathname.startsWith(bounds);
export const options = script.dataset;
export const root = document.documentElement;
/** @type {any} The Navigation API, where the browser has it. */
export const navigationApi = Reflect.get(window, "navigation");

/** @type {(work: (argument?: any) => unknown) => (argument?: any) => Promise<void>} */
export const guarded = (work) => async (argument) => {
  try {
    await work(argument);
  } catch (error) {
    console.debug("wornpath:", error);
  }
};

/** @type {(target: EventTarget, types: string, work: (event: any) => unknown, capture?: boolean) => void} */
export const on = (target, types, work, capture = false) => {
  for (const type of types.split(" ")) target.addEventListener(type, guarded(work), capture);
};

/** Runs the work once, shortly after a burst of calls begins. @param {() => unknown} work */
export function throttled(work) {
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
export const withoutFragment = (url) => url.split("#")[0];

/** @param {Record<string, string>} fields */
export const report = (fields) =>
  fetch(endpoints + "beacon", { method: "POST", body: new URLSearchParams(fields), keepalive: true }).catch(
    () => {},
  );

/** @type {(event: Event) => HTMLAnchorElement | HTMLAreaElement | undefined} */
export const linkOf = (event) =>
  /** @type {any} */ (
    event
      .composedPath()
      .find((node) => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement)
  );

export const pageLoad = () =>
  /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType("navigation")[0]);

/** @type {(tag: string, attributes?: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
export function create(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
