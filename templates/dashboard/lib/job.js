// Long calls: start one, show its progress, and draw its answer, also after the view was left and reopened.
import { isAbort, post } from "./api.js";
import { el, fill } from "./dom.js";
import { announce, errorNotice, notice } from "./parts.js";
import { scope } from "./route.js";

const POLL_MS = 250;

/**
 * @param {string} name As in /api/jobs/NAME.
 * @param {import("../app.js").Context} context
 * @param {(answer: any, asked: any, isEarlier: boolean) => import("./dom.js").Child} draw
 *     `isEarlier` says that the job had ended before the view was opened.
 * @returns {Promise<{box: HTMLElement, asked: any, start: (options?: object) => Promise<void>}>}
 *     `box` shows the job. `asked` holds the options of its last run for this site and these days, or null.
 */
export async function jobBox(name, context, draw) {
    const call = `jobs/${name}`;
    const box = el("div", { class: "job" });
    const bar = el("progress", { max: 1, "aria-label": "Progress" });
    const stop = el("button", { type: "button", class: "small", onclick: () => order({ stop: true }) }, "Stop");
    const running = el("div", { class: "row" }, el("span", { role: "status" }, "Working…"), bar, stop);
    let timer = 0;
    context.signal.addEventListener("abort", () => clearTimeout(timer));

    /** @param {any} job */
    function isInScope(job) {
        return Object.entries(scope()).every(([key, value]) => (job[key] ?? null) === value);
    }

    /**
     * @param {any} job
     * @param {boolean} [isEarlier]
     */
    function show(job, isEarlier = false) {
        clearTimeout(timer);
        if (job.state === "done" && box.contains(running)) announce("The answer is ready.");
        if (job.state === "running") {
            // A job tells of no progress while its map loads, and a bar without a value shows just that.
            if (job.share) bar.value = job.share;
            else bar.removeAttribute("value");
            if (!box.contains(running)) fill(box, running);
            timer = setTimeout(poll, POLL_MS);
        } else if (job.state === "dropped") fill(box, notice("info", "The last answer was dropped, since a page has been forgotten. Ask again."));
        else if (job.state === "none" || !isInScope(job)) fill(box);
        else if (job.state === "done") fill(box, draw(job.answer, job.asked, isEarlier));
        else fill(box, job.state === "failed" ? errorNotice(job.error) : notice("info", "It was stopped."));
    }

    /**
     * @param {Promise<any>} state
     * @param {() => void} retry
     */
    async function follow(state, retry) {
        try {
            const job = await state;
            context.signal.throwIfAborted();
            show(job);
        } catch (error) {
            if (!isAbort(error)) fill(box, errorNotice(error, retry));
        }
    }

    function poll() {
        follow(context.get(call), poll);
    }

    /**
     * @param {object} [body]
     * @returns {Promise<void>}
     */
    function order(body = {}) {
        return follow(post(call, body), () => order(body));
    }

    const last = await context.get(call);
    show(last, true);
    return { box, asked: (isInScope(last) && last.asked) || null, start: order };
}
