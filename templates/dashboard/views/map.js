// The site's pages as topics within topics.
import { circlesOf, mapChart } from "../charts/map.js";
import { el, fill } from "../lib/dom.js";
import { finder } from "../lib/finder.js";
import { count, percent, plural } from "../lib/format.js";
import { card, empty, notice, pageLink, siteLink, visibilityBadge } from "../lib/parts.js";
import { hrefTo, remember } from "../lib/route.js";

// The map in words: the side panel for what is chosen, and the outline of all topics.

/** @typedef {import("../charts/map.js").Circle} Circle */
/** @typedef {(circle: Circle) => void} Choose */

const MOST_LISTED = 30;
const MOST_VIEWED = 5;
const MOST_IN_OUTLINE = 200;

/** @param {Circle} circle */
function swatch(circle) {
    return el("span", { class: `swatch ${circle.data.page ? "round" : ""}`, style: { "--colour": `var(${circle.data.colour})` } });
}

/** @param {Circle} circle */
function sizeOf({ data }) {
    return data.page ? plural(data.views, "view") : `${plural(data.pages, "page")}, ${plural(data.views, "view")}`;
}

/**
 * @param {string} title
 * @param {string} unit
 * @param {[Circle, string][]} rows
 * @param {Choose} choose
 */
function listing(title, unit, rows, choose) {
    const items = rows.slice(0, MOST_LISTED).map(([circle, figure]) =>
        el("li", {}, el("button", { title: circle.data.name, onclick: () => choose(circle) },
            swatch(circle), el("span", { class: "name", dir: "auto" }, circle.data.name), el("span", { class: "muted number" }, figure))));
    return items.length > 0 && el("div", {},
        el("div", { class: "map-list-heading" }, el("h3", {}, title), el("span", { class: "small muted" }, unit)),
        el("ul", { class: "map-list", "aria-label": title }, items));
}

/**
 * @param {Circle} circle
 * @param {Choose} choose
 */
function detailsOf(circle, choose) {
    const { name, page, links } = circle.data;
    const trail = circle.ancestors().slice(1).reverse().map((outer) =>
        el("button", { dir: "auto", onclick: () => choose(outer) }, outer.data.name));
    const topics = (circle.children ?? []).filter((member) => member.children);
    const pages = circle.children && circle.parent ? circle.leaves().sort((a, b) => b.data.views - a.data.views) : [];
    return [
        el("div", {},
            trail.length > 0 && el("nav", { class: "map-trail small", "aria-label": "Larger topics" }, trail),
            el("h2", { id: "map-chosen", tabindex: -1, dir: "auto" }, name),
            page && el("p", { class: "small" }, siteLink(page.url, page.path)),
            el("p", { class: "small muted" }, sizeOf(circle), " ", page && visibilityBadge(page))),
        page && el("p", {}, el("a", { class: "button small", href: hrefTo("page", { url: page.url }) }, "See its traffic")),
        listing("Topics", "Pages", topics.map((topic) => [topic, count(topic.data.pages)]), choose),
        listing(topics.length ? "Most viewed" : "Pages", "Views",
            (topics.length ? pages.slice(0, MOST_VIEWED).filter(({ data }) => data.views) : pages).map((each) => [each, count(each.data.views)]), choose),
        listing("Strongest links", page ? "Views" : "Share",
            links.map(({ to, share }) => [to, share === undefined ? count(to.data.views) : percent(share)]), choose),
    ];
}

/**
 * A topic's members are listed when it is first opened.
 * @param {Circle} circle
 * @returns {HTMLElement}
 */
function outlineOf(circle) {
    const members = circle.children ?? [];
    const items = members.slice(0, MOST_IN_OUTLINE).map((member) => {
        const size = el("span", { class: "small muted" }, ` ${sizeOf(member)}`);
        if (member.data.page) return el("li", { class: "map-page" }, pageLink({ ...member.data.page, title: member.data.name }), size);
        const topic = el("details", {}, el("summary", {}, swatch(member), el("bdi", {}, member.data.name), size));
        topic.addEventListener("toggle", () => topic.append(outlineOf(member)), { once: true });
        return el("li", {}, topic);
    });
    const more = members.length - items.length;
    return el("ul", { class: "map-outline" }, items, more > 0 && el("li", { class: "muted" }, `and ${count(more)} more`));
}

const OFFERED_TOPICS = 2;
const OFFERED_PAGES = 7;

/**
 * Whole names first, then their beginnings, and otherwise in the order given.
 * @param {Circle[]} circles
 * @param {string} typed
 */
function matching(circles, typed) {
    const text = typed.toLowerCase();
    const fit = (/** @type {Circle} */ { data }) => {
        const name = data.name.toLowerCase();
        return Number(name === text) + Number(name.startsWith(text));
    };
    return circles
        .filter(({ data }) => [data.name, data.page?.path].some((each) => each?.toLowerCase().includes(text)))
        .sort((a, b) => fit(b) - fit(a));
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, { params, signal, get }) {
    const url = params.get("url");
    /** @type {import("../charts/map.js").Answer} */
    const answer = await get("map", { url, from: null, to: null });
    if (!answer.pages.length) {
        root.append(card({ title: "No pages yet" }, empty("The map appears once the site has been crawled or visited, or a log imported.")));
        return;
    }
    const { root: site, topics, pages } = circlesOf(answer);
    const chart = mapChart(site, choose, signal);
    const side = el("section", { class: "map-side stack", "aria-labelledby": "map-chosen" });
    const status = el("p", { class: "unseen", role: "status" });

    /** @param {Circle} circle */
    function show(circle) {
        const hadFocus = side.contains(document.activeElement);
        fill(side, ...detailsOf(circle, choose)).scrollTop = 0;
        if (hadFocus) side.querySelector("h2")?.focus({ preventScroll: true });
        chart.flyTo(circle);
    }

    /** @param {Circle} circle */
    function choose(circle) {
        show(circle);
        fill(status, `${circle.data.name}: ${sizeOf(circle)}`);
        remember({ url: circle.data.page?.url });
    }

    const find = (/** @type {string} */ text) =>
        [...matching(pages, text).slice(0, OFFERED_PAGES), ...matching(topics, text).slice(0, OFFERED_TOPICS)].map((circle) =>
            ({ label: circle.data.name, note: circle.data.page?.path ?? `A topic of ${sizeOf(circle)}`, choose: () => choose(circle) }));

    show(answer.chosen === null ? site : pages[answer.chosen]);
    fill(root,
        url && answer.chosen === null && notice("warning", "That page is not on the map", el("p", {}, url)),
        answer.site_pages > pages.length &&
            notice("info", `The map shows the ${count(pages.length)} most visited of the site's ${count(answer.site_pages)} pages.`),
        el("div", { class: "map-frame" },
            el("div", { class: "map-main" },
                el("div", { class: "map-tools row" }, finder({ id: "map-search", label: "Search the map", find }), chart.buttons),
                chart.canvas,
                el("p", { class: "map-key small muted" },
                    "Each dot is a page, and larger if it is viewed more. Lines are the strongest links. Choose a circle to look inside.")),
            side, status),
        card({ title: "Outline", about: "The same topics, as a list." }, outlineOf(site)));
}
