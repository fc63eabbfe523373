// What if: name goals, get the links that best lead there, score your own, and try them on readers.
import { el, fill, loadStyles } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { jobBox } from "../lib/job.js";
import { badge, card, csvLink, figures, notice, pageLink } from "../lib/parts.js";
import { hrefTo } from "../lib/route.js";
import { table } from "../lib/table.js";
import { order, pinButton } from "../orders.js";
import { orderForm } from "./controls/form.js";
import { questionForm } from "./whatif/question.js";

/**
 * @typedef {import("../lib/api.js").Page} Page
 * @typedef {{from: Page, to: Page, score: number, readers: number, hindrance: string | null,
 *     warning: string | null}} Link
 * @typedef {object} Advice
 * @property {Link[]} links
 * @property {Link[]} baseline
 * @property {Link[]} proposed
 * @property {{links: number, baseline: number, proposed: number}} scores
 * @property {{page: Page, visits: number, best_link: Link | null}[]} goals
 * @property {number} visits
 * @property {number} goal_visits
 * @property {number} visited_pages
 * @property {number} mapped_pages
 */

/** @type {Record<string, string>} */
const HINDRANCES = {
    written: "written already",
    blocked: "blocked",
    pinned: "pinned already",
    hidden_target: "target not public",
    hidden_source: "page not public",
    panel_off: "panel off",
};

/** @param {number} score */
function scoreText(score) {
    return score.toFixed(1).replace("-0.0", "0.0");
}

/** @param {Link} link */
function linkLabel({ from, to, readers, hindrance }) {
    return [pageLink(from), " → ", pageLink(to), " ", !readers && badge("a guess"), " ",
        hindrance && badge(HINDRANCES[hindrance], "warning")];
}

/**
 * @param {string} label
 * @param {Link[]} links
 * @param {boolean} [hasPins]
 */
function linkTable(label, links, hasPins) {
    /** @type {import("../lib/table.js").Column<Link>[]} */
    const columns = [
        { label: "Link", cell: linkLabel },
        { label: "Readers", numeric: true, value: ({ readers }) => readers },
        { label: "Score", numeric: true, value: ({ score }) => score, cell: ({ score }) => scoreText(score) },
    ];
    if (hasPins)
        columns.push({ label: "Panel", cell: ({ from, to, hindrance }) => hindrance !== "written" && pinButton(from, to) });
    const warnings = new Map(links.flatMap(({ hindrance, warning }) => (hindrance ? [[hindrance, warning]] : [])));
    return [
        table({ label, rows: links, columns, whenEmpty: "No reader’s path supports a new link to a goal." }),
        ...[...warnings].map(([hindrance, warning]) =>
            el("p", { class: "small muted" }, badge(HINDRANCES[hindrance], "warning"), " ", warning)),
    ];
}

/**
 * @param {Link[]} links
 * @param {string[]} goals
 * @param {boolean} restart Whether a comparison is running.
 */
function applyForm(links, goals, restart) {
    const send = async () => {
        const ends = links.map(({ from, to }) => ({ from: from.url, to: to.url }));
        await order("whatif/apply", { goals, links: ends, restart }, "The links are pinned, and the comparison has begun.");
        location.hash = hrefTo("comparison");
        return false;
    };
    const button = `Pin ${plural(links.length, "link")} and ${restart ? "restart" : "start"} the comparison`;
    return [
        orderForm({ id: "apply", button }, send),
        el("p", { class: "small muted" },
            restart && "A comparison is running. It will be stopped, and its result kept. ",
            "Half of the visitors then get no panel, so that you see whether the others reach your goals more often."),
    ];
}

/**
 * @param {Advice} advice
 * @param {string[]} goals
 * @param {boolean} isComparing
 */
function drawAdvice(advice, goals, isComparing) {
    const { links, baseline, proposed, scores } = advice;
    const bestLinks = advice.goals.flatMap(({ best_link }) => best_link ?? []);
    const together = (/** @type {Link[]} */ set, /** @type {number} */ score) =>
        set.length > 1 ? ` Together they score ${scoreText(score)}.` : "";
    return [
        card({ title: "The way to your goals",
            about: "A score ranks links, with the best at 100. It is no share of readers: only a live comparison tells that. " +
                "Readers are the visits that made their way from the one page to the other, and to a goal." },
        figures([
            { label: "Visits that reached a goal", value: count(advice.goal_visits), note: `of ${count(advice.visits)}` },
            { label: "Goal pages", value: count(advice.goals.length) },
            { label: "Pages weighed", value: count(advice.mapped_pages), note: `${count(advice.visited_pages)} were visited` },
        ])),
        proposed.length > 0 && card({ title: "Your links", about: `Scored like the others.${together(proposed, scores.proposed)}` },
            linkTable("Your links", proposed, true)),
        links.length
            ? el("div", { class: "columns" },
                card({ title: "The best links to add", about: `Chosen as a set.${together(links, scores.links)}`, actions: csvLink("jobs/whatif", "links") },
                    linkTable("The best links", links), applyForm(links, goals, isComparing)),
                card({ title: "The simple baseline", about: `Links to a goal, by their readers.${together(baseline, scores.baseline)}` },
                    linkTable("The baseline", baseline)))
            : notice("info", "No new link would help", el("p", {}, "Every page that readers visit has one to the goals, or a rule on it.")),
        advice.goals.length > 1 && bestLinks.length > 0 &&
            card({ title: "The best link to each goal" }, linkTable("The best link to each goal", bestLinks, true)),
    ];
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, context) {
    /** @type {[{comparisons: import("./comparison.js").Comparison[], has_site: boolean}, unknown, unknown]} */
    const [{ comparisons, has_site }] = await Promise.all([
        context.get("comparison"), loadStyles("views/controls.css"), loadStyles("views/whatif.css")]);
    if (!has_site) {
        fill(root, notice("info", "Goals are on one site", el("p", {}, "Choose a site above. Sites appear there once they are visited.")));
        return;
    }
    const isComparing = comparisons.some(({ stopped_at }) => !stopped_at);
    const job = await jobBox("whatif", context, (advice, asked) => drawAdvice(advice, asked.goals, isComparing));
    fill(root, card({ title: "Your goals", about: "The pages that readers should reach. Nothing changes until you pin a link." },
        questionForm(job.asked, job.start, context.signal)), job.box);
}
