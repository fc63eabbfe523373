// The map in words: the side panel for what is chosen, and the outline of all topics.
import { el } from "../../lib/dom.js";
import { count, percent, plural } from "../../lib/format.js";
import { pageLink, siteLink, visibilityBadge } from "../../lib/parts.js";
import { hrefTo } from "../../lib/route.js";

/** @typedef {import("./circles.js").Circle} Circle */
/** @typedef {(circle: Circle) => void} Choose */

const MOST_LISTED = 30;
const MOST_VIEWED = 5;
const MOST_IN_OUTLINE = 200;

/** @param {Circle} circle */
function swatch(circle) {
    return el("span", { class: `swatch ${circle.data.page ? "round" : ""}`, style: { "--colour": `var(${circle.data.colour})` } });
}

/** @param {Circle} circle */
export function sizeOf({ data }) {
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
export function detailsOf(circle, choose) {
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
export function outlineOf(circle) {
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
