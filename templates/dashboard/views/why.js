// Why an address has no panel, or is not suggested: a checklist for each question.
import { isAbort, latestOnly } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { card, empty, errorNotice, field, pageLink, siteLink } from "../lib/parts.js";
import { go, hrefTo } from "../lib/route.js";

/** @typedef {import("../lib/api.js").Page} Page */
/** @typedef {{kind: string, result: keyof typeof MARKS, text: string, cure: string | null}} Check */
/** @typedef {{answer: keyof typeof ANSWERS, checks: Check[]}} Checklist */
/**
 * @typedef {{url: string, page: Page | null, on: Page | null, panel: Checklist, shown: Checklist,
 *     listed: Checklist | null}} Why
 */

const MARKS = {
    pass: { sign: "✓", label: "Fine" },
    note: { sign: "i", label: "Note" },
    unknown: { sign: "?", label: "Unknown" },
    fail: { sign: "✕", label: "Problem" },
};
const ANSWERS = { yes: "Yes", no: "No", unknown: "Not known yet" };
const OFFERED_PAGES = 8;

/** @param {Check} check */
function checkItem({ result, text, cure }) {
    const { sign, label } = MARKS[result];
    return el("li", { class: result },
        el("span", { class: "why-mark", role: "img", "aria-label": label }, sign),
        el("div", {}, el("p", {}, text), cure && el("p", { class: "muted" }, cure)));
}

/**
 * @param {string} id
 * @param {import("../lib/dom.js").Child} question
 * @param {Checklist} list
 */
function checklistCard(id, question, { answer, checks }) {
    const verdict = el("strong", { class: `why-answer ${answer}` }, ANSWERS[answer]);
    return card({ id, title: question, actions: verdict }, el("ul", { class: "why-checks" }, checks.map(checkItem)));
}

/** @param {Why} why */
function answers({ url, page, on, panel, shown, listed }) {
    const turned = page && on && el("a", { href: hrefTo("why", { url: on.url, on: page.url }) }, "Ask the other way round");
    return [
        el("p", { class: "row why-subject" }, page && el("strong", {}, pageLink(page)), siteLink(url), turned),
        listed && checklistCard("why-listed", on ? ["Is it suggested on “", pageLink(on), "”?"] : "Is it suggested there?", listed),
        el("div", { class: "columns" },
            checklistCard("why-panel", "Does it get a panel?", panel),
            checklistCard("why-shown", "Can it be suggested and found?", shown)),
    ].filter(Boolean);
}

/**
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 */
function questionForm(params, signal) {
    const known = el("datalist", { id: "why-pages" });
    const ask = latestOnly(signal);
    const offerPages = (/** @type {{target: HTMLInputElement}} */ { target }) =>
        ask("pages", { q: target.value, limit: OFFERED_PAGES, from: null, to: null }).then(
            (/** @type {{pages: {page: Page}[]}} */ { pages }) =>
                fill(known, pages.map(({ page }) => el("option", { value: page.url }, page.title))),
            () => {}); // Any address may be typed, so the form works without them.
    const input = (/** @type {string} */ name, /** @type {boolean} */ required) =>
        el("input", {
            id: `why-${name}`, type: "text", name, required, value: params.get(name), list: known.id,
            placeholder: "/path or full address", autocomplete: "off", spellcheck: "false", oninput: offerPages,
        });
    const url = input("url", true);
    const on = input("on", false);
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        go({ url: url.value.trim(), on: on.value.trim() });
    };
    return el("form", { class: "card why-form", onsubmit },
        field("Page", url), field("Suggested on (optional)", on),
        el("button", { id: "why-ask", class: "primary" }, "Explain"), known);
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, { params, signal, get }) {
    const form = questionForm(params, signal);
    const url = params.get("url");
    if (!url) {
        fill(root, form, empty("Give any address, as readers see it. Nothing is fetched."));
        return;
    }
    try {
        fill(root, form, answers(await get("why", { url, on: params.get("on") })));
    } catch (error) {
        if (isAbort(error)) throw error;
        fill(root, form, errorNotice(error));
    }
}
