// The links that a page's panel offers now, and how they came to their places.
import { bumpChart } from "../../charts/bump.js";
import { el } from "../../lib/dom.js";
import { day, percent } from "../../lib/format.js";
import { card, empty, legendKey, pageLink, visibilityBadge } from "../../lib/parts.js";
import { hrefTo } from "../../lib/route.js";
import { table } from "../../lib/table.js";
import { blockButton } from "../../orders.js";

/** @typedef {import("../../lib/api.js").Page} Page */
/** @typedef {{page: Page, reason: string, rules: Record<string, number> | null}} Suggestion */

const RULES = [
    { name: "frequency", colour: "var(--series-1)", meaning: "clicked from here" },
    { name: "transitivity", colour: "var(--series-3)", meaning: "reached in two clicks" },
    { name: "symmetry", colour: "var(--series-4)", meaning: "clicked the other way" },
];

/** @param {Suggestion} suggestion */
function ruleShares({ rules }) {
    if (!rules) return el("div", { class: "rules small muted" }, "Not from the three rules");
    const voting = RULES.filter(({ name }) => rules[name] > 0);
    return el(
        "div",
        { class: "rules small muted" },
        el(
            "div",
            { class: "rule-bar" },
            voting.map(({ name, colour }) =>
                el("span", { style: { background: colour, width: `${100 * rules[name]}%` } }),
            ),
        ),
        voting.map(({ name }) => `${percent(rules[name])}\u00a0${name}`).join(", "),
    );
}

/**
 * @param {Page} from
 * @param {Suggestion[]} suggestions
 */
export function currentTen(from, suggestions) {
    const heading = {
        id: "ten",
        title: "Suggested now",
        about:
            from.visibility === "public"
                ? "The panel's links for a reader who has just arrived, whatever days you chose."
                : "The best links from here, whatever days you chose. A reader's panel holds only those that they may see.",
    };
    if (!suggestions.length)
        return card(
            heading,
            empty(
                "Nothing is suggested here yet. ",
                el("a", { href: hrefTo("why", { url: from.url }) }, "Find out why"),
            ),
        );
    const items = suggestions.map((suggestion) =>
        el(
            "li",
            {},
            el(
                "div",
                {},
                pageLink(suggestion.page),
                " ",
                visibilityBadge(suggestion.page),
                el("div", { class: "small muted" }, suggestion.reason),
            ),
            ruleShares(suggestion),
            blockButton(from, suggestion.page),
        ),
    );
    return card(
        heading,
        el("ol", { class: "ten" }, items),
        el(
            "div",
            { class: "row legend" },
            RULES.map(({ name, colour, meaning }) => legendKey(colour, `${name}: ${meaning}`)),
        ),
    );
}

/** @param {import("../../charts/bump.js").Standings} standings */
export function standingsCard(standings) {
    const heading = {
        id: "standings",
        title: "Standings over time",
        about: "Places by the three rules alone, counted afresh from the first chosen day.",
    };
    if (!standings.links.length)
        return card(heading, empty("No link from this page had a vote on these days."));
    const rows = standings.links
        .map(({ page, places }) => {
            const first = places.findIndex(Boolean);
            const best = Math.min(...places.map((place) => place ?? Infinity));
            return {
                page,
                since: standings.times[first],
                first: Number(places[first]),
                best,
                last: places.at(-1) ?? Infinity,
            };
        })
        .sort((a, b) => a.last - b.last || a.best - b.best);
    return card(
        heading,
        bumpChart(standings),
        el(
            "details",
            {},
            el("summary", { class: "small" }, "As a table"),
            table({
                label: "Standings",
                rows,
                columns: [
                    { label: "Page", value: ({ page }) => page?.title, cell: ({ page }) => pageLink(page) },
                    { label: "Came in on", value: ({ since }) => since, cell: ({ since }) => day(since) },
                    { label: "Came in at", value: ({ first }) => first, numeric: true },
                    { label: "Best", value: ({ best }) => best, numeric: true },
                    {
                        label: "At the end",
                        value: ({ last }) => last,
                        cell: ({ last }) => (last === Infinity ? "out" : last),
                        numeric: true,
                    },
                ],
            }),
        ),
    );
}
