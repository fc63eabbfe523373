// Plays a trace, and lets the owner scrub through it.
import { chartBox, el, fill } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { legendKey } from "../../lib/parts.js";
import { traceGraph } from "./graph.js";

/** @typedef {import("../playground.js").Answer} Answer */

const SLOWEST_MS = 1100;
const FASTEST_MS = 300;
const WHOLE_MS = 10_000;

/**
 * A heading, and a sentence.
 * @param {Answer} answer
 * @param {number} position
 */
function captionOf({ steps, nodes, touched }, position) {
    const step = steps[position];
    if (!steps.length) return ["Results", "Nothing spreads by this method: each circle's size is its keyword score."];
    if (!step) return ["Results", `Each numbered circle's size is its final score. Activation touched ${plural(touched, "page")}.`];
    const source = step.clue === null ? "the words" : `“${nodes[step.clue].label}”`;
    if (step.number === 0)
        return [`Start from ${source}`, step.clue === null ? "Each page that matches begins with its keyword score." : "Each clue spreads alone, and pages that the clues agree on gain most."];
    const sofar = `${plural(step.touched, "page")} touched so far.`;
    if (!step.explored) return [`Round ${step.number} from ${source}`, `The most active pages all pass on what they have received. ${sofar}`];
    const { url, title } = step.explored;
    const name = nodes.find(({ page }) => page.url === url)?.label ?? title;
    return [`Step ${step.number} from ${source}`, `The agent explores “${name}”, the most active page left. ${sofar}`];
}

/**
 * It plays by itself, unless the owner prefers reduced motion: then it begins at the results.
 * @param {Answer} answer
 * @param {AbortSignal} signal
 */
export function player(answer, signal) {
    const last = answer.steps.length;
    /** @type {ReturnType<typeof traceGraph> | undefined} */
    let graph;
    let position = last;
    let timer = 0;
    const caption = el("p", { class: "trace-caption" });
    const toggle = el("button", { id: "trace-play", onclick: () => (timer ? pause() : play()) }, "Play");
    const slider = el("input", {
        type: "range", id: "trace-step", min: 0, max: last, "aria-label": "Step",
        oninput: () => {
            pause();
            show(slider.valueAsNumber);
        },
    });
    const box = chartBox((width) => {
        graph = traceGraph(answer, width);
        graph.show(position);
        return graph.element;
    });

    /** @param {number} wanted */
    function show(wanted) {
        slider.valueAsNumber = position = wanted;
        const [heading, sentence] = captionOf(answer, position);
        slider.setAttribute("aria-valuetext", `${heading}. ${sentence}`);
        fill(caption, el("strong", {}, heading), el("span", { class: "small muted" }, sentence));
        graph?.show(position);
    }

    function pause() {
        clearInterval(timer);
        timer = 0;
        toggle.textContent = "Play";
        box.classList.remove("playing");
    }

    function play() {
        if (position === last) show(0);
        toggle.textContent = "Pause";
        box.classList.add("playing");
        timer = setInterval(() => {
            show(position + 1);
            if (position === last) pause();
        }, Math.max(FASTEST_MS, Math.min(SLOWEST_MS, WHOLE_MS / last)));
    }

    signal.addEventListener("abort", pause);
    show(last);
    if (last && !matchMedia("(prefers-reduced-motion: reduce)").matches) play();
    const line = (/** @type {string} */ kind, /** @type {string} */ text) =>
        el("span", { class: "small muted" }, el("span", { class: `trace-line ${kind}` }), text);
    return [
        last > 0 && el("div", { class: "trace-controls" }, toggle, slider),
        caption,
        box,
        el("div", { class: "row trace-key" },
            legendKey("var(--series-1)", "Matches the words"), legendKey("var(--series-4)", "Clue"),
            legendKey("var(--series-3)", "Reached by links"), line("written", "Written link"), line("learned", "Learned link")),
    ];
}
