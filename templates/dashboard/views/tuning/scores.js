// What the ten links were worth on held-out visits, for tuning and for groups.
import { table } from "../../lib/table.js";

/** @typedef {"clicks_saved" | "next" | "shortcut"} Measure */
/** @typedef {Record<Measure, number> & {intervals: Record<Measure, [number, number]>}} Scores */
/** @typedef {{label: string, scores?: Scores, isGain?: boolean}} Row */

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
 * @returns {import("../../lib/table.js").Column<Row>}
 */
function columnOf(label, measure) {
    const [scale, digits, unit] = measure === "clicks_saved" ? [1, 3, ""] : [100, 1, "%"];
    /** @param {Row} row */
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
 * @param {Row[]} rows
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
