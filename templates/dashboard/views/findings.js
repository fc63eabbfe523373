// Findings: a menu of the seven lists, and the chosen one's rows.
import { el, loadStyles } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { card, csvLink, empty } from "../lib/parts.js";
import { hrefTo } from "../lib/route.js";
import { LISTS, measureOf } from "./findings/lists.js";
import { quietNotice } from "./overview/quiet.js";

/** @typedef {import("./findings/lists.js").List} List */

const ROWS_AT_ONCE = 10;
const FETCHED_ROWS = 50;
const CSV_ROWS = 1000;

/**
 * @param {List} list
 * @param {Record<string, number>[]} rows
 * @param {boolean} isChosen
 */
function menuEntry({ name, title, measure, unit }, rows, isChosen) {
    const total = rows.reduce((sum, row) => sum + row[measure], 0);
    const more = rows.length === FETCHED_ROWS ? "+" : "";
    return el(
        "a",
        { id: `list-${name}`, href: hrefTo("findings", { list: name }), "aria-current": isChosen && "true" },
        el("span", { class: "list-title" }, title),
        el("span", { class: "badge" }, `${rows.length}${more}`),
        el(
            "span",
            { class: "list-total" },
            rows.length ? `${count(total)}${more} ${unit[total === 1 ? 0 : 1]}` : "None found",
        ),
    );
}

/**
 * @param {List} list
 * @param {Record<string, number>[]} rows
 */
function ranking(list, rows) {
    const largest = Math.max(1, ...rows.map((row) => row[list.measure]));
    const items = el("ol", { class: "ranking" });
    const more = el("button", { onclick: () => showMore().focus() });
    const rest = el(
        "p",
        { class: "small muted", hidden: true },
        `The CSV file holds up to ${count(CSV_ROWS)}.`,
    );

    /** Returns the first of the new rows. */
    function showMore() {
        const added = rows
            .slice(items.children.length, items.children.length + ROWS_AT_ONCE)
            .map((row) =>
                el(
                    "li",
                    { tabindex: -1, style: { "--share": `${(100 * row[list.measure]) / largest}%` } },
                    el(
                        "div",
                        {},
                        el("h3", {}, list.headline(row)),
                        el("p", { class: "small muted" }, list.evidence(row)),
                    ),
                    measureOf(list, row),
                    list.detail && el("div", { class: "stack detail" }, list.detail(row)),
                ),
            );
        items.append(...added);
        const left = rows.length - items.children.length;
        more.textContent = `Show ${plural(Math.min(left, ROWS_AT_ONCE), "more", "more")}`;
        more.hidden = left === 0;
        rest.hidden = items.children.length < FETCHED_ROWS;
        return added[0];
    }

    showMore();
    return [items, el("div", { class: "row" }, more, rest)];
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, { params, get }) {
    const [findings] = await Promise.all([
        get("findings", { limit: FETCHED_ROWS }),
        loadStyles("views/findings.css"),
    ]);
    const firstFilled = LISTS.find(({ name }) => findings[name].length);
    const chosen = LISTS.find(({ name }) => name === params.get("list")) ?? firstFilled ?? LISTS[0];
    const rows = findings[chosen.name];
    if (!findings.missing_links.length) root.append(...quietNotice(await get("overview")));

    const menu = LISTS.map((list) => menuEntry(list, findings[list.name], list === chosen));
    const actions = rows.length > 0 && csvLink("findings", chosen.name, { limit: CSV_ROWS });
    root.append(
        el(
            "div",
            { class: "findings" },
            el("nav", { "aria-label": "Lists of findings" }, menu),
            card(
                { title: chosen.title, about: chosen.meaning, actions },
                rows.length ? ranking(chosen, rows) : empty(chosen.whenEmpty),
            ),
        ),
    );
}
