import { announce } from "./parts.js";

/**
 * Copies an element's text. Browsers offer navigator.clipboard only on HTTPS and localhost, and the admin
 * address may be neither, so this copies a selection; if that is refused, the text stays selected.
 * @param {HTMLElement} element
 * @param {string} what
 */
export function copyText(element, what) {
    getSelection()?.selectAllChildren(element);
    if (!document.execCommand("copy")) return announce(`${what} selected. Copy it with your keyboard.`);
    getSelection()?.removeAllRanges();
    announce(`${what} copied.`);
}
