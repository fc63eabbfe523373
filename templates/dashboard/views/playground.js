// A search with its working shown. The question lives in the address: q, clues, method and as.
import { latestOnly } from "../lib/api.js";
import { el, fill, loadStyles } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { badge, card, empty, errorNotice, field, notice, pageLink, visibilityBadge } from "../lib/parts.js";
import { go } from "../lib/route.js";
import { finder } from "./map/finder.js";
import { player } from "./playground/player.js";

/** @typedef {import("../lib/api.js").Page} Page */
/** @typedef {{from: number, to: number, written: number, learned: number}} Gift */
/**
 * @typedef {object} Answer
 * @property {{page: Page, score: number, keyword_score: number | null, keyword_place: number | null,
 *     snippet: string, why: string, via: Page | null}[]} results
 * @property {number} total
 * @property {boolean} has_more
 * @property {string | null} corrected
 * @property {number} touched
 * @property {{page: Page, is_visible: boolean}[]} clues
 * @property {{page: Page, label: string, keyword_score: number | null}[]} nodes The results come first.
 * @property {{clue: number | null, number: number, explored: Page | null, touched: number, activation: number[],
 *     gifts: Gift[]}[]} steps
 */

const MOST_CLUES = 8;
const OFFERED_PAGES = 8;
const METHODS = { spread: "Spread, in rounds", agent: "Agent, page by page", keyword: "Keywords only" };
const READERS = { owner: "The owner", stranger: "A stranger" };

const scoreText = new Intl.NumberFormat("en-GB", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }).format;

/**
 * @param {URLSearchParams} params
 * @param {Answer | null} answer
 * @param {AbortSignal} signal
 */
function questionForm(params, answer, signal) {
    const clues = params.get("clues")?.split(" ").filter(Boolean) ?? [];
    const words = el("input", { id: "playground-words", type: "search", value: params.get("q"), autocomplete: "off" });
    const ask = (wanted = clues) => go({ q: words.value.trim(), clues: [...new Set(wanted)].join(" "), method: method.value, as: reader.value });
    const choice = (/** @type {string} */ name, /** @type {Record<string, string>} */ options) =>
        el("select", { id: `playground-${name}`, onchange: () => ask() },
            Object.entries(options).map(([value, text]) => el("option", { value, selected: value === params.get(name) }, text)));
    /** @type {HTMLSelectElement} */
    const method = choice("method", METHODS);
    /** @type {HTMLSelectElement} */
    const reader = choice("as", READERS);

    const latest = latestOnly(signal);
    const find = async (/** @type {string} */ text) => {
        /** @type {{pages: {page: Page}[]}} */
        const { pages } = await latest("pages", { q: text, limit: OFFERED_PAGES });
        return pages.map(({ page }) => ({ label: page.title, note: page.path, choose: () => ask([...clues, page.url]) }));
    };
    const chips = clues.map((url, index) => {
        const clue = answer?.clues[index].page;
        const name = answer?.nodes.find(({ page }) => page.url === clue?.url)?.label ?? clue?.title ?? url;
        const remove = () => ask(clues.filter((other) => other !== url));
        return el("span", { class: "clue-chip" }, el("bdi", { title: url }, name),
            el("button", { type: "button", "aria-label": `Remove the clue ${name}`, onclick: remove }, "×"));
    });
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        ask();
    };
    return el("form", { class: "card playground-form", onsubmit },
        el("div", { class: "row" }, field("Words", words),
            clues.length < MOST_CLUES && finder({ id: "playground-clue", label: "Add a clue page", find }),
            field("Method", method), field("Search as", reader),
            el("button", { id: "playground-search", class: "primary" }, "Search")),
        chips.length > 0 && el("div", { class: "row" }, el("span", { class: "small muted" }, "Clues"), chips));
}

/** @param {Answer} answer */
function resultList({ results, nodes }) {
    const labelOf = (/** @type {Page} */ { url, title }) => nodes.find(({ page }) => page.url === url)?.label ?? title;
    const items = results.map(({ page, score, keyword_score: keyword, keyword_place: place, why, via }, index) => {
        const rise = place === null ? 0 : place - index - 1;
        const reason = why || (via ? `It has the words, and gained most from “${labelOf(via)}”.` : "It has the words.");
        const widthOf = (/** @type {number} */ value) => ({ width: `${(100 * value) / results[0].score}%` });
        return el("li", {},
            el("p", { class: "result-title" }, pageLink({ ...page, title: nodes[index].label }), " ", visibilityBadge(page), " ",
                rise !== 0 && badge(`${rise > 0 ? "up" : "down"} ${count(Math.abs(rise))}`, rise > 0 ? "good" : "")),
            el("div", { class: "result-scores small muted" },
                el("span", { class: "result-bar" }, el("span", { style: widthOf(score) }), el("span", { style: widthOf(keyword ?? 0) })),
                el("span", {}, keyword !== null && `${scoreText(keyword)} → `, el("strong", {}, scoreText(score)))),
            el("p", { class: "small muted" }, reason));
    });
    return el("ol", { class: "playground-results" }, items);
}

/**
 * @param {Answer} answer
 * @param {URLSearchParams} params
 * @param {AbortSignal} signal
 */
function outcome(answer, params, signal) {
    const hidden = answer.clues.filter((clue) => !clue.is_visible).map(({ page }) => `“${page.title}”`);
    const notices = [
        answer.corrected && notice("info", `These are the results for “${answer.corrected}”.`),
        hidden.length > 0 && notice("warning", "Clues that this reader cannot be shown are left out", el("p", {}, hidden.join(", "))),
        answer.clues.length > 0 && params.get("method") === "keyword" && notice("info", "This method makes no use of clues."),
    ];
    if (!answer.results.length)
        return [...notices, card({ title: "Nothing was found" },
            empty("Words find only pages whose text has been read, and a clue needs links or readers. A stranger is shown public pages only."))];
    const found = `${answer.has_more ? "over " : ""}${plural(answer.total, "page")}`;
    const scores = params.get("q") ? "Each has its keyword score, and then its final one." : "Each is scored by its nearness to the clues.";
    return [...notices, el("div", { class: "playground-outcome" },
        card({ title: "How activation spread", about: `Showing the ${plural(answer.nodes.length, "page")} that mattered most.` }, ...player(answer, signal)),
        card({ title: "Results", about: `Found ${found}. ${scores}` }, resultList(answer)))];
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, { params, signal, get }) {
    await Promise.all([loadStyles("views/playground.css"), loadStyles("views/map/finder.css")]);
    const question = Object.fromEntries(["q", "clues", "method", "as"].map((name) => [name, params.get(name)]));
    if (!question.q && !question.clues) {
        /** @type {{pages: {page: Page}[]}} */
        const { pages } = await get("pages", { limit: 2 });
        const example = () => go({ clues: pages.map(({ page }) => page.url).join(" ") });
        fill(root, questionForm(params, null, signal), card({ title: "Search by words, by clue pages, or both" },
            el("p", { class: "muted" }, "Activation starts at the pages that have your words, or at your clues, and flows along written and learned links. " +
                "This is the search that readers get, but nothing is recorded or learned from it."),
            pages.length > 0 && el("p", {}, el("button", { onclick: example }, "Try two of the site's pages as clues"))));
        return;
    }
    try {
        const answer = await get("playground", question);
        fill(root, questionForm(params, answer, signal), ...outcome(answer, params, signal));
    } catch (error) {
        signal.throwIfAborted();
        fill(root, questionForm(params, null, signal), errorNotice(error));
    }
}
