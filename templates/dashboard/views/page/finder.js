// A box that offers pages while the owner types. Enter lists every match, or opens a whole address.
import { isAbort, latestOnly } from "../../lib/api.js";
import { el, fill } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { messageOf } from "../../lib/parts.js";
import { go } from "../../lib/route.js";

/** @typedef {import("../../lib/api.js").Page} Page */

const OFFERS = 8;
const PAUSE_MS = 120;

/** @param {import("../../app.js").Context} context */
export function pageFinder({ params, signal }) {
    const get = latestOnly(signal);
    const list = el("ul", { id: "offers", role: "listbox", "aria-label": "Pages", hidden: true });
    const status = el("span", { class: "small muted", role: "status" });
    const input = el("input", {
        id: "finder",
        class: "grow",
        type: "search",
        value: params.get("q"),
        autocomplete: "off",
        placeholder: "Find a page by its title or address",
        "aria-label": "Find a page",
        role: "combobox",
        "aria-controls": list.id,
        "aria-expanded": "false",
        "aria-autocomplete": "list",
        oninput,
        onkeydown,
        onblur: () => offer([]),
    });
    /** @type {Page[]} */
    let offered = [];
    let active = -1;
    let timer = 0;

    /** @param {number} index -1 for none. */
    function activate(index) {
        active = index;
        [...list.children].forEach((option, i) => (option.ariaSelected = String(i === active)));
        input.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
    }

    /** @param {{page: Page, views: number}[]} rows */
    function offer(rows) {
        offered = rows.map(({ page }) => page);
        fill(
            list,
            rows.map(({ page, views }, i) =>
                el(
                    "li",
                    { id: `offer-${i}`, role: "option", onclick: () => go({ url: page.url, q: null }) },
                    el(
                        "span",
                        { class: "grow" },
                        page.title,
                        " ",
                        page.title !== page.path && el("span", { class: "small muted" }, page.path),
                    ),
                    el("span", { class: "small muted" }, plural(views, "view")),
                ),
            ),
        );
        list.hidden = !rows.length;
        input.ariaExpanded = String(rows.length > 0);
        status.textContent = "";
        activate(-1);
    }

    async function look() {
        const q = input.value.trim();
        try {
            const { pages } = await get("pages", { q, limit: OFFERS });
            if (document.activeElement !== input) return;
            offer(pages);
            if (!pages.length && !isAddress(q)) status.textContent = "No page matches.";
        } catch (error) {
            if (!isAbort(error)) status.textContent = messageOf(error);
        }
    }

    function oninput() {
        activate(-1);
        clearTimeout(timer);
        timer = setTimeout(look, PAUSE_MS);
    }

    /** @param {KeyboardEvent} event */
    function onkeydown(event) {
        if (list.hidden) return;
        if (event.key === "ArrowDown") activate((active + 1) % offered.length);
        else if (event.key === "ArrowUp") activate((active > 0 ? active : offered.length) - 1);
        else if (event.key === "Escape") offer([]);
        else return;
        event.preventDefault();
    }

    /** @param {Event} event */
    function onsubmit(event) {
        event.preventDefault();
        clearTimeout(timer);
        const text = input.value.trim();
        const url = offered[active]?.url ?? (isAddress(text) ? text : null);
        go({ url, q: url ? null : text });
    }

    // Pressing an offer must not blur the box, which would close the list before the click.
    list.addEventListener("mousedown", (event) => event.preventDefault());
    return el(
        "form",
        { class: "row finder", role: "search", onsubmit },
        input,
        status,
        el("button", {}, "Find"),
        list,
    );
}

/** @param {string} text */
function isAddress(text) {
    return /^https?:\/\//i.test(text);
}
