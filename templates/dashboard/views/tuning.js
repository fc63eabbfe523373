// Tuning: search for better weights, see before and after, adopt them, and go back.
import { el, fill } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { jobBox } from "../lib/job.js";
import { card, notice } from "../lib/parts.js";
import { refresh } from "../lib/route.js";
import { table } from "../lib/table.js";
import { order, orderButton } from "../orders.js";

// What the ten links were worth on held-out visits, for tuning and for groups.

/** @typedef {"clicks_saved" | "next" | "shortcut"} Measure */
/** @typedef {Record<Measure, number> & {intervals: Record<Measure, [number, number]>}} Scores */
/** @typedef {{label: string, scores?: Scores, isGain?: boolean}} ScoresRow */

/**
 * @param {number} value
 * @param {number} margin
 * @param {number} digits
 */
export function change(value, margin, digits) {
    return `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}\u00a0±\u00a0${margin.toFixed(digits)}`;
}

/**
 * @param {string} label
 * @param {Measure} measure
 * @returns {import("../lib/table.js").Column<ScoresRow>}
 */
function columnOf(label, measure) {
    const [scale, digits, unit] = measure === "clicks_saved" ? [1, 3, ""] : [100, 1, "%"];
    /** @param {ScoresRow} row */
    const cell = ({ scores, isGain }) => {
        if (!scores) return null;
        const value = scale * scores[measure];
        return isGain ? change(value, scale * scores.intervals[measure][1] - value, digits) : value.toFixed(digits) + unit;
    };
    return { label, numeric: true, cell };
}

/**
 * Rows without scores are left out.
 * @param {string} label
 * @param {ScoresRow[]} rows
 */
export function scoresTable(label, rows) {
    return table({
        label,
        rows: rows.filter(({ scores }) => scores),
        columns: [
            { label: "Ranking", cell: (row) => row.label },
            columnOf("Clicks saved", "clicks_saved"),
            columnOf("Lists the next page", "next"),
            columnOf("Lists a page further on", "shortcut"),
        ],
    });
}

/** @typedef {{name: string, meaning: string, usual: number, present: number, tuned: number}} Weight */
/** @typedef {{has_site: boolean, tuned_at: string | null, weights: Weight[]}} InUse */
/**
 * @typedef {object} Result
 * @property {boolean} improved
 * @property {keyof typeof VERDICTS} verdict
 * @property {string} summary
 * @property {Scores} before
 * @property {Scores} after
 * @property {Scores} gain
 * @property {{popular: Scores, random_search?: Scores}} baselines
 * @property {Weight[]} weights
 * @property {{learn: number, tune: number, test: number}} visits
 * @property {boolean} applied
 */

const VERDICTS = {
    better: "Better",
    perhaps_better: "Perhaps better",
    no_better: "No better",
    loses_next: "Too many next pages lost",
};

/**
 * @param {string} label
 * @param {Weight[]} rows
 * @param {Record<string, "usual" | "present" | "tuned">} fields By their headings.
 */
function weightsTable(label, rows, fields) {
    const numbers = Object.entries(fields).map(([heading, field]) => (
        { label: heading, numeric: true, cell: (/** @type {Weight} */ row) => String(row[field]) }));
    return table({ label, rows, pageSize: rows.length, columns: [{ label: "Weight", cell: (row) => row.meaning }, ...numbers] });
}

/** @param {InUse} inUse */
function inUseCard({ tuned_at, weights }) {
    const reset = orderButton("Reset", "Go back to the usual weights",
        () => order("tuning/reset", {}, "The usual weights are back.").then(refresh));
    const about = tuned_at ? `Tuned to this site on ${moment(tuned_at)}.` : "The usual ones, as on every site.";
    return card({ id: "in-use", title: "Weights in use", about, actions: tuned_at && reset },
        weightsTable("Weights in use", weights, { Usual: "usual", "In use": "present" }));
}

/**
 * @param {Result} result
 * @param {(options: object) => unknown} start
 */
function resultOf({ improved, verdict, summary, before, after, gain, baselines, weights, visits, applied }, start) {
    const tuned = Object.fromEntries(weights.map((row) => [row.name, row.tuned]));
    const apply = el("button", { class: "primary", onclick: () => start({ weights: tuned, apply: true }) }, "Apply");
    return el("div", { class: "stack" },
        notice(improved ? "info" : "warning", VERDICTS[verdict], el("p", {}, summary), improved && !applied && apply),
        scoresTable("Before and after", [
            { label: "Most popular", scores: baselines.popular },
            { label: "Random search", scores: baselines.random_search },
            { label: "Before", scores: before },
            { label: "After", scores: after },
            { label: "Change", scores: gain, isGain: true },
        ]),
        el("p", { class: "small muted" },
            `Learned from ${count(visits.learn)} visits, tuned on the next ${count(visits.tune)}, and tested on ${count(visits.test)} later ones. ` +
            "± is the 95% interval. Foreseeing visits is no proof that readers will take the links."),
        weightsTable("Tuned weights", weights, { Before: "present", After: "tuned" }));
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, context) {
    /** @type {InUse} */
    const inUse = await context.get("tuning");
    if (!inUse.has_site)
        return fill(root, notice("info", "Weights are for one site", el("p", {}, "Choose a site above. Sites appear there once they are visited.")));
    if (!inUse.weights.length)
        return fill(root, notice("info", "Nothing to tune", el("p", {}, "Only the methods blend, rules and spread have weights; see rank.method.")));
    const current = el("div", {}, inUseCard(inUse));
    const job = await jobBox("tune", context, (/** @type {Result} */ result, _, isEarlier) => {
        if (isEarlier && !inUse.tuned_at) result.applied = false; // it has been reset since
        if (result.applied) context.get("tuning").then((now) => fill(current, inUseCard(now)), () => {});
        return resultOf(result, (options) => job.start(options));
    });
    const about = "A swarm tries weights on past visits, and the best are tested on the latest. It takes up to a minute or two, and changes nothing until you apply them.";
    const actions = el("button", { onclick: () => job.start() }, "Tune");
    return fill(root, card({ id: "tune", title: "Look for better weights", about, actions }, job.box), current);
}
