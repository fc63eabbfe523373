// The live comparison: start one, read its verdict, stop it, and look back at past ones.
import { el, fill, loadStyles } from "../lib/dom.js";
import { count, day, moment } from "../lib/format.js";
import { badge, card, field, figures, notice } from "../lib/parts.js";
import { refresh } from "../lib/route.js";
import { order, orderButton } from "../orders.js";
import { measuresOf } from "./comparison/measures.js";
import { orderForm } from "./controls/form.js";
import { selectorField, selectorLabel } from "./controls/selectors.js";

/**
 * @typedef {object} Comparison
 * @property {string} site
 * @property {number} percent
 * @property {import("./controls/selectors.js").Selector[]} goals
 * @property {string} started_at
 * @property {string | null} stopped_at
 * @property {{shown: number, withheld: number}} visitors
 * @property {import("./comparison/measures.js").Measure[]} measures
 * @property {keyof typeof VERDICTS} verdict
 * @property {string} summary
 */

const VERDICTS = /** @type {const} */ ({
    helps: { title: "The panel helps", tone: "good" },
    harms: { title: "The panel harms", tone: "error" },
    no_difference: { title: "No difference to speak of", tone: "" },
    unclear: { title: "No clear gain or loss", tone: "warning" },
    too_early: { title: "Too early to tell", tone: "" },
});

/** @param {Comparison} comparison */
function resultOf({ verdict, summary, visitors, percent, goals, measures }) {
    // The summary is the verdict, a colon, and the reason.
    const reason = summary.slice(summary.indexOf(": ") + 2);
    return [
        el("div", { class: `verdict ${VERDICTS[verdict].tone}` },
            el("strong", {}, VERDICTS[verdict].title), el("p", {}, reason[0].toUpperCase() + reason.slice(1))),
        figures([
            { label: "Visitors with the panel", value: count(visitors.shown), note: `${100 - percent}% by lot` },
            { label: "Visitors without", value: count(visitors.withheld), note: `${percent}% by lot` },
        ]),
        goals.length
            ? el("div", { class: "row goals" }, el("span", { class: "muted" }, "Goals:"), goals.map(selectorLabel))
            : el("p", { class: "muted" }, "There are no goal pages, so shorter visits do not count as a gain: readers may have given up."),
        measuresOf(measures),
    ];
}

/**
 * @param {Comparison} comparison
 * @param {boolean} hasSite
 */
function runningCard(comparison, hasSite) {
    const stop = orderButton("Stop the comparison", "Keep the result, and give everyone the panel",
        () => order("comparison/stop", {}, "Stopped. Everyone gets the panel again.").then(refresh));
    stop.className = "";
    const about = `On ${comparison.site}, since ${moment(comparison.started_at)}. Look as often as you like: the ranges allow for it.`;
    return card({ id: "running", title: "Running now", about, actions: hasSite && stop }, ...resultOf(comparison));
}

/** @param {AbortSignal} signal */
function startCard(signal) {
    const percent = el("input", { id: "percent", type: "number", min: 1, max: 99, value: 50, required: true });
    /** @type {HTMLInputElement[]} */
    const inputs = [];
    const goals = el("div", { class: "stack grow goal-fields" });
    const addGoal = () => {
        const label = inputs.length ? "Another goal" : "Goal page or pattern (optional)";
        const { input, element } = selectorField({ id: `goal-${inputs.length}`, label, example: "/thanks.html or /download/*", isOptional: true }, signal);
        input.addEventListener("input", addGoal, { once: true });
        inputs.push(input);
        goals.append(element);
    };
    addGoal();
    const send = () => order("comparison/start",
        { percent: percent.valueAsNumber, goals: inputs.map(({ value }) => value.trim()).filter(Boolean) }, "The comparison has begun.");
    return card({ id: "start", title: "Start a comparison", about: "Some visitors, drawn by lot, get no panel. Nothing more is stored about anyone." },
        orderForm({ id: "start", button: "Start" }, send, field("Visitors without a panel, in %", percent), goals),
        el("p", { class: "small muted" }, "Half gives the quickest answer; a tenth takes about three times as long. " +
            "Name the pages that readers come for: only goals can tell a shorter way from giving up."));
}

/**
 * @param {Comparison} comparison
 * @param {number} index
 */
function pastEntry(comparison, index) {
    const { title, tone } = VERDICTS[comparison.verdict];
    const body = el("div", { class: "stack" });
    const ontoggle = () => body.hasChildNodes() || fill(body, ...resultOf(comparison));
    if (index === 0) ontoggle();
    const days = `${day(comparison.started_at)} to ${day(comparison.stopped_at ?? "")} `;
    return el("details", { open: index === 0, ontoggle }, el("summary", {}, days, badge(title, tone)), body);
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, { get, signal }) {
    /** @type {[{comparisons: Comparison[], has_site: boolean}, unknown, unknown]} */
    const [{ comparisons, has_site }] = await Promise.all([
        get("comparison"), loadStyles("views/controls.css"), loadStyles("views/comparison.css")]);
    const running = comparisons.filter(({ stopped_at }) => !stopped_at);
    const past = comparisons.filter(({ stopped_at }) => stopped_at);
    fill(root,
        !has_site && notice("info", "A comparison is of one site", el("p", {}, "Choose a site above to start or stop one. Sites appear there once they are visited.")),
        running.map((comparison) => runningCard(comparison, has_site)),
        has_site && !running.length && startCard(signal),
        past.length > 0 && card({ id: "past", title: "Past comparisons" }, past.map(pastEntry)));
}
