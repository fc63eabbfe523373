// Pages: a list of them, or with ?url= one page in depth.
import { flowDiagram } from "../charts/flow.js";
import { el, loadStyles } from "../lib/dom.js";
import { count, duration, percent } from "../lib/format.js";
import { badge, card, csvLink, empty, figures, pageLink, siteLink, visibilityBadge } from "../lib/parts.js";
import { hrefTo } from "../lib/route.js";
import { table } from "../lib/table.js";
import { pageActions } from "../orders.js";
import { quietNotice } from "./overview/quiet.js";
import { pageFinder } from "./page/finder.js";
import { currentTen, standingsCard } from "./page/ten.js";

/** @typedef {import("../lib/api.js").Page} Page */
/** @typedef {{page: Page, views: number, entries: number, stops: number, bounces: number, reading_seconds: number | null}} Traffic */
/** @typedef {import("../lib/table.js").Column<any>} Column */

const LISTED_PAGES = 5000;
const CSV_PAGES = 100_000;

/**
 * A column of pages with a bar for the first field, and then one for each field.
 * @param {Record<string, string>} labels By field.
 * @returns {Column[]}
 */
function countColumns(labels) {
    const [first] = Object.keys(labels);
    return [
        {
            label: "Page",
            value: ({ page }) => page?.title,
            cell: ({ page }) => pageLink(page),
            bar: (row) => row[first],
        },
        ...Object.entries(labels).map(
            ([name, label]) => /** @type {Column} */ ({ label, value: (row) => row[name], numeric: true }),
        ),
    ];
}

/**
 * @param {Traffic[]} rows
 * @param {string | null} q
 */
function pageList(rows, q) {
    const columns = countColumns({
        views: "Views",
        entries: "Began here",
        stops: "Stopped here",
        bounces: "Bounces",
    });
    if (rows.some((row) => row.reading_seconds !== null))
        columns.push({
            label: "Reading time",
            value: (row) => row.reading_seconds ?? -1,
            cell: (row) => duration(row.reading_seconds),
            numeric: true,
        });
    const cut = rows.length === LISTED_PAGES ? `The ${count(LISTED_PAGES)} most viewed. ` : "";
    return card(
        {
            title: q ? `Pages with “${q}”` : "All pages",
            about: rows.length > 0 && `${cut}Choose one to follow its readers.`,
            actions: rows.length > 0 && csvLink("pages", "pages", { q, limit: CSV_PAGES }),
        },
        table({
            label: "Pages",
            rows,
            columns,
            pageSize: 20,
            whenEmpty: q ? "No title or path has that in it." : "No page is known yet.",
        }),
    );
}

/** @param {Traffic} traffic */
function summary({ page, views, entries, stops, bounces, reading_seconds }) {
    const share = (/** @type {number} */ part) => views > 0 && `${percent(part, views)} of views`;
    const elsewhere = Object.entries({ map: "Show on the map", why: "Why this panel?" }).map(
        ([view, label]) => el("a", { class: "button small", href: hrefTo(view, { url: page.url }) }, label),
    );
    return card(
        {
            id: "summary",
            title: [el("bdi", {}, page.title), " ", visibilityBadge(page) ?? badge("public", "good")],
            about: siteLink(page.url),
            actions: [...elsewhere, pageActions(page)],
        },
        figures([
            { label: "Views", value: count(views) },
            { label: "Began a visit here", value: count(entries), note: share(entries) },
            { label: "Stopped here", value: count(stops), note: share(stops) },
            { label: "Bounced back", value: count(bounces), note: share(bounces) },
            {
                label: "Reading time",
                value: duration(reading_seconds),
                note: reading_seconds === null ? "not measured" : "on average",
            },
        ]),
    );
}

/**
 * @param {string} title
 * @param {"sources" | "destinations"} list
 * @param {{page: Page, sources: unknown[], destinations: unknown[]}} flows
 */
function passagesCard(title, list, flows) {
    const rows = flows[list];
    const columns = countColumns({ clicks: "Clicks", panel_clicks: "Panel", bounces: "Bounces" });
    return card(
        { id: list, title, actions: rows.length > 0 && csvLink("page", list, { url: flows.page.url }) },
        table({ label: title, rows, columns, whenEmpty: "No clicks on these days." }),
    );
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, context) {
    const { params, get } = context;
    await Promise.all(["views/page.css", "charts/charts.css"].map(loadStyles));
    root.append(pageFinder(context));
    if (!params.get("url")) {
        const { pages } = await get("pages", { q: params.get("q"), limit: LISTED_PAGES });
        if (!pages[0]?.views) root.append(...quietNotice(await get("overview")));
        root.append(pageList(pages, params.get("q")));
        return;
    }
    const flows = await get("page", { url: params.get("url") });
    if (!flows.views) root.append(...quietNotice(await get("overview")));
    root.append(
        summary(flows),
        card(
            { id: "flow", title: "How readers pass through", about: "Choose a neighbour to move there." },
            flows.views || flows.destinations.length
                ? flowDiagram(flows)
                : empty("Nobody viewed this page on these days."),
        ),
        el(
            "div",
            { class: "columns" },
            passagesCard("Came from", "sources", flows),
            passagesCard("Went to", "destinations", flows),
        ),
        currentTen(flows.page, flows.suggestions),
        standingsCard(flows.standings),
    );
}
