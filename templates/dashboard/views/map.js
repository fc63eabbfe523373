// The site's pages as topics within topics.
import { el, fill, loadStyles } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { card, empty, notice } from "../lib/parts.js";
import { remember } from "../lib/route.js";
import { mapChart } from "./map/chart.js";
import { circlesOf } from "./map/circles.js";
import { detailsOf, outlineOf, sizeOf } from "./map/details.js";
import { finder } from "./map/finder.js";

/** @typedef {import("./map/circles.js").Circle} Circle */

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
    /** @type {[import("./map/circles.js").Answer, unknown, unknown]} */
    const [answer] = await Promise.all([
        get("map", { url, from: null, to: null }), loadStyles("views/map.css"), loadStyles("views/map/finder.css"),
    ]);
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
