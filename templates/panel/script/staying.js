// Keeps links and forms that name the origin on the proxy.
import { linkOf, on, options } from "./basics.js";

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

export function keepReaderOnProxy() {
  on(window, "pointerover focusin click auxclick", (event) => pointAtProxy(linkOf(event), "href"), true);
  /** @param {SubmitEvent} event */
  const redirectForm = (event) => {
    pointAtProxy(/** @type {Element} */ (event.target), "action");
    pointAtProxy(event.submitter, "formaction");
  };
  on(window, "submit", redirectForm, true);
}
