// The answer of GET map, as circles within circles.
import { d3 } from "../../lib/d3.js";

/**
 * @typedef {object} Answer
 * @property {number} site_pages
 * @property {number | null} chosen
 * @property {{name: string, parent: number | null, pages: number, views: number, is_rest: boolean,
 *     links: {topic: number, share: number}[]}[]} topics
 * @property {{page: Page, label: string, views: number, topic: number, near: number[]}[]} pages
 */
/**
 * A page, a topic, or the whole site.
 * @typedef {object} Place
 * @property {string} name
 * @property {Page} [page]
 * @property {number} pages
 * @property {number} views
 * @property {string} colour The name of a CSS property.
 * @property {Place[]} children
 * @property {{to: Circle, share?: number}[]} links
 */
/** @typedef {import("../../lib/api.js").Page} Page */
/** @typedef {import("d3").HierarchyCircularNode<Place>} Circle */

/** The layout's width and height. */
export const SIZE = 1000;
const COLOURS = 12;
/** The most viewed page has this many times the area of one that nobody viewed. */
const LARGEST_PAGE = 30;

/** @param {Answer} answer */
export function circlesOf(answer) {
    /** @type {Place} */
    const site = { name: "Whole site", pages: answer.pages.length, views: d3.sum(answer.pages, (each) => each.views), colour: "--muted", children: [], links: [] };
    /** @type {Place[]} */
    const topics = [];
    for (const { name, parent, pages, views, is_rest: isRest } of answer.topics) {
        const own = isRest ? "--line-strong" : `--series-${(site.children.length % COLOURS) + 1}`;
        const topic = { name, pages, views, colour: parent === null ? own : topics[parent].colour, children: [], links: [] };
        (parent === null ? site : topics[parent]).children.push(topic);
        topics.push(topic);
    }
    const pages = answer.pages.map(({ page, label, views, topic }) => {
        const place = { name: label, page, pages: 1, views, colour: topics[topic].colour, children: [], links: [] };
        topics[topic].children.push(place);
        return place;
    });

    const mostViews = Math.max(answer.pages[0].views, LARGEST_PAGE);
    const tree = d3.hierarchy(site).sum(({ page, views }) => (page ? 1 + (LARGEST_PAGE - 1) * (views / mostViews) ** 0.7 : 0));
    const gap = SIZE / 10 / Math.sqrt(pages.length);
    const root = /** @type {import("d3").PackLayout<Place>} */ (d3.pack()).size([SIZE, SIZE])
        .padding(({ height }) => gap * height)(tree);

    const circles = new Map(root.descendants().map((circle) => [circle.data, circle]));
    const circleOf = (/** @type {Place} */ place) => /** @type {Circle} */ (circles.get(place));
    answer.topics.forEach(({ links }, index) => {
        topics[index].links = links.map(({ topic, share }) => ({ to: circleOf(topics[topic]), share }));
    });
    const pageCircles = pages.map(circleOf);
    answer.pages.forEach(({ near }, index) => {
        pageCircles[index].data.links = near.map((other) => ({ to: pageCircles[other] }));
    });
    return { root, topics: topics.map(circleOf), pages: pageCircles };
}
