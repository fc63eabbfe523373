// The goals and the owner's own links. Each list gains an empty row when its last is typed in.
import { el } from "../../lib/dom.js";
import { selectorField } from "../controls/selectors.js";

/** @typedef {{goals: string[], links?: {from: string, to: string}[]}} Question */

/**
 * @param {{id: string, label: string, example: string}[]} fields Of one row.
 * @param {string[][]} typed The rows to begin with.
 * @param {AbortSignal} signal
 */
function growingRows(fields, typed, signal) {
    const element = el("div", { class: "stack" });
    /** @type {HTMLInputElement[][]} */
    const rows = [];
    /** @param {string[]} [texts] */
    function addRow(texts) {
        const made = fields.map((words) => selectorField({ ...words, id: `${words.id}-${rows.length}`, isOptional: true }, signal));
        made.forEach(({ input }, index) => (input.value = texts?.[index] ?? ""));
        const row = el("div", { class: "order-fields" }, made.map((each) => each.element));
        if (!texts) row.addEventListener("input", () => addRow(), { once: true });
        rows.push(made.map(({ input }) => input));
        element.append(row);
    }
    typed.forEach((texts) => addRow(texts));
    addRow();
    const read = () => rows.map((row) => row.map(({ value }) => value.trim())).filter((texts) => texts.some(Boolean));
    return { element, read };
}

/**
 * @param {Question | null} asked As it was sent, so a script's may have any shape.
 * @param {(question: Question) => unknown} ask
 * @param {AbortSignal} signal
 */
export function questionForm(asked, ask, signal) {
    const goals = growingRows([{ id: "goal", label: "Goal page or pattern", example: "/thanks.html or /download/*" }],
        [asked?.goals ?? []].flat().map((goal) => [goal]), signal);
    const links = growingRows(
        [{ id: "link-from", label: "Score your own link, from", example: "/pricing.html" }, { id: "link-to", label: "to", example: "/thanks.html" }],
        [asked?.links ?? []].flat().map((link) => [link?.from, link?.to]), signal);
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        ask({ goals: goals.read().flat(), links: links.read().map(([from, to]) => ({ from, to })) });
    };
    return el("form", { class: "stack", onsubmit },
        el("div", { class: "columns" }, goals.element, links.element),
        el("div", { class: "row" }, el("button", { id: "whatif-submit", class: "primary" }, "Find the best links")));
}
