// A comparison's measures: each in words, and its interval drawn against "no difference".
import { chartBox, el, svg } from "../../lib/dom.js";
import { badge, legendKey } from "../../lib/parts.js";

/**
 * @typedef {object} Measure
 * @property {"path_length" | "bounces" | "goals"} name
 * @property {number | null} shown
 * @property {number | null} withheld
 * @property {number | null} difference
 * @property {number | null} low
 * @property {number | null} high
 * @property {number} margin
 * @property {"open" | "lower" | "higher" | "level"} trend
 */

const PAGES = { scale: 1, digits: 2, sign: "", unit: "pages" };
const SHARE = { scale: 100, digits: 1, sign: "%", unit: "points" };
/** A path's length is neither good nor bad by itself. */
const WORDS = {
    goals: { ...SHARE, title: "Visits that reach a goal", lower: "fewer", higher: "more", good: "higher" },
    bounces: { ...SHARE, title: "Visits with a bounce", lower: "fewer", higher: "more", good: "lower" },
    path_length: { ...PAGES, title: "Pages in a visit", lower: "shorter", higher: "longer", good: null },
};
const HEIGHT = 66;
const MIDDLE = 26;

/**
 * @param {number} value
 * @param {typeof PAGES} format
 */
function signed(value, { scale, digits }) {
    const text = Math.abs(value * scale).toFixed(digits);
    return `${Number(text) === 0 ? "" : value < 0 ? "−" : "+"}${text}`;
}

/** @param {Measure} measure */
function toneOf({ name, trend }) {
    const { good } = WORDS[name];
    if (!good || trend === "open" || trend === "level") return "";
    return trend === good ? "good" : "error";
}

/**
 * @param {Measure} measure
 * @param {string} label
 * @param {number} width
 */
function drawInterval(measure, label, width) {
    const words = WORDS[measure.name];
    const [low, middle, high] = [measure.low ?? 0, measure.difference ?? 0, measure.high ?? 0];
    const reach = 1.1 * Math.max(-low, high, 1.5 * measure.margin);
    const x = (/** @type {number} */ value) => (width / 2) * (1 + value / reach);
    const caption = (/** @type {number} */ at, /** @type {string} */ anchor, /** @type {string} */ text) =>
        svg("text", { x: at, y: HEIGHT - 5, "text-anchor": anchor }, text);
    return svg("svg", { width, height: HEIGHT, role: "img", "aria-label": label, class: `interval ${toneOf(measure)}` },
        svg("rect", { class: "margin", x: x(-measure.margin), width: x(measure.margin) - x(-measure.margin), y: 6, height: 40, rx: 4 }),
        svg("line", { class: "grid", x1: 0, x2: width, y1: MIDDLE, y2: MIDDLE }),
        svg("line", { class: "zero", x1: x(0), x2: x(0), y1: 6, y2: 46 }),
        svg("line", { class: "range", x1: x(low), x2: x(high), y1: MIDDLE, y2: MIDDLE }),
        svg("circle", { cx: x(middle), cy: MIDDLE, r: 7 }),
        caption(0, "start", `← ${words.lower}`), caption(x(0), "middle", "no difference"), caption(width, "end", `${words.higher} →`));
}

/** @param {Measure} measure */
function measureRow(measure) {
    const { name, shown, withheld, difference, low, high, trend } = measure;
    const words = WORDS[name];
    const value = (/** @type {number | null} */ mean) => (mean === null ? "–" : (mean * words.scale).toFixed(words.digits) + words.sign);
    const trends = { open: "not yet known", level: "much the same", lower: `${words.lower} with the panel`, higher: `${words.higher} with the panel` };
    const range = low !== null && high !== null && difference !== null &&
        `${signed(difference, words)} ${words.unit} with the panel; very likely between ${signed(low, words)} and ${signed(high, words)}.`;
    return el("div", { class: "measure", "data-measure": name },
        el("div", {},
            el("h3", {}, words.title, " ", badge(trends[trend], toneOf(measure))),
            el("p", {}, el("strong", {}, value(shown)), " with the panel, ", el("strong", {}, value(withheld)), " without"),
            range && el("p", { class: "small muted" }, range)),
        range ? chartBox((width) => drawInterval(measure, range, width)) : el("p", { class: "small muted" }, "Too few visitors for a range."));
}

/** @param {Measure[]} measures */
export function measuresOf(measures) {
    return el("div", { class: "stack" },
        [...measures].reverse().map(measureRow),
        measures[0].low !== null && el("div", { class: "row keys" },
            legendKey("var(--muted)", "The bar is where the truth lies, 19 times in 20. It narrows as visitors come; once it clears the middle line, the difference is real."),
            legendKey("var(--line)", "The shaded band is too small a difference to speak of.")));
}
