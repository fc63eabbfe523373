// A page or a pattern of pages: how one is shown, and a field in which to type one.
import { isAbort, latestOnly } from "../../lib/api.js";
import { el, fill } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { badge, field, messageOf, pageLink, visibilityBadge } from "../../lib/parts.js";

/** @typedef {import("../../lib/api.js").Page} Page */
/** @typedef {{text: string, is_pattern: boolean, page: Page | null, matches: number}} Selector */

const TYPING_PAUSE_MS = 150;
const LISTED_MATCHES = 5;

/** @param {string} path */
function readable(path) {
    try {
        return decodeURI(path);
    } catch {
        return path;
    }
}

/** @param {Selector} selector */
export function selectorLabel({ text, is_pattern, page, matches }) {
    const path = el("code", {}, readable(text));
    if (page) return el("span", { class: "selector" }, pageLink(page), " ", path);
    const note = is_pattern ? badge(plural(matches, "page"), matches ? "" : "warning") : badge("no such page yet", "warning");
    return el("span", { class: "selector" }, text === "/*" && is_pattern ? "Every page" : path, " ", note);
}

/** @param {Selector & {pages: Page[]}} preview */
function describeMatches({ is_pattern, matches, pages }) {
    if (!matches) return is_pattern ? "No known page matches. It will hold for any that come." : "No page is known at this address.";
    const listed = pages.slice(0, LISTED_MATCHES);
    return [
        is_pattern ? `Matches ${plural(matches, "page")}:` : "This page alone:",
        el("ul", {},
            listed.map((page) => el("li", {}, el("bdi", {}, page.title), " ", el("code", {}, readable(page.path)), " ", visibilityBadge(page))),
            matches > listed.length && el("li", {}, `and ${plural(matches - listed.length, "more", "more")}`)),
    ];
}

/**
 * A field that shows what it matches while the owner types.
 * @param {{id: string, label: string, example: string, isOptional?: boolean}} words
 * @param {AbortSignal} signal
 */
export function selectorField({ id, label, example, isOptional }, signal) {
    const ask = latestOnly(signal);
    const preview = el("div", { id: `${id}-preview`, class: "matches small muted", "aria-live": "polite" });
    let timer = 0;
    async function showMatches() {
        const pages = input.value.trim();
        try {
            const matches = pages && describeMatches(await ask("controls/preview", { pages }));
            if (pages === input.value.trim()) fill(preview, matches);
        } catch (error) {
            if (!isAbort(error)) fill(preview, messageOf(error));
        }
    }
    const oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(() => signal.aborted || showMatches(), TYPING_PAUSE_MS);
    };
    const input = el("input", {
        id, type: "text", placeholder: example, required: !isOptional, autocomplete: "off", autocapitalize: "off",
        spellcheck: "false", "aria-describedby": preview.id, oninput,
    });
    return { input, element: el("div", { class: "selector-field grow" }, field(label, input), preview) };
}
