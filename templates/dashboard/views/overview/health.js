// How the server itself is doing.
import { el } from "../../lib/dom.js";
import { count, moment, plural } from "../../lib/format.js";
import { badge, card, notice } from "../../lib/parts.js";
import { hrefTo } from "../../lib/route.js";
import { table } from "../../lib/table.js";

/**
 * @typedef {object} Health
 * @property {string} mode
 * @property {string} open The address that readers use.
 * @property {string} started
 * @property {boolean} store_works
 * @property {number} views_stored
 * @property {number} views_dropped
 * @property {number} pages
 * @property {number} public_pages
 * @property {number} requests
 * @property {number} panels
 * @property {Record<string, number>} skipped
 * @property {number} origin_failures
 * @property {{is_running: boolean, is_elsewhere: boolean, rounds: number, read: number,
 *     error: string | null} | null} crawl
 * @property {{kind: string, severity: "error" | "warning", title: string, advice: string}[]} problems
 */

/** @param {Health} health */
export function problemNotices({ problems }) {
    return problems.map(({ severity, title, advice }) => notice(severity, title, el("p", {}, advice)));
}

/** @param {Health} health */
function crawlState({ crawl }) {
    if (!crawl) return "Off";
    if (crawl.is_elsewhere) return "On another replica";
    if (crawl.is_running) return `Running, ${plural(crawl.read, "page")} read`;
    if (crawl.error) return "Failed";
    return crawl.rounds ? `Done, ${plural(crawl.read, "page")} read` : "Waiting";
}

/** @param {Health} health */
export function healthCard(health) {
    const { problems } = health;
    const tone = problems.some(({ severity }) => severity === "error") ? "error" : "warning";
    const verdict = problems.length
        ? badge(plural(problems.length, "problem"), tone)
        : badge("No problem found", "good");
    const facts = Object.entries({
        Requests: count(health.requests),
        "Panels added": count(health.panels),
        "Origin failures": count(health.origin_failures),
        "Views stored": count(health.views_stored),
        "Views dropped": count(health.views_dropped),
        "Public pages": `${count(health.public_pages)} of ${count(health.pages)}`,
        Store: health.store_works ? "Working" : "Failing",
        Crawl: crawlState(health),
    });
    const skipped = Object.entries(health.skipped)
        .filter(([, times]) => times)
        .sort((a, b) => b[1] - a[1]);
    return card(
        {
            id: "health",
            title: "Health",
            about: `Since this server started, on ${moment(health.started)}.`,
            actions: verdict,
        },
        el(
            "dl",
            { class: "facts" },
            facts.map(([label, value]) => el("div", {}, el("dt", {}, label), el("dd", {}, value))),
        ),
        skipped.length > 0 &&
            el(
                "details",
                {},
                el("summary", { class: "small" }, "Responses that got no panel"),
                table({
                    label: "Responses that got no panel",
                    rows: skipped,
                    columns: [
                        {
                            label: "Reason",
                            value: ([reason]) => reason.replaceAll("_", " "),
                            bar: ([, times]) => times,
                        },
                        { label: "Responses", value: ([, times]) => times, numeric: true },
                    ],
                }),
                el("a", { class: "small", href: hrefTo("why") }, "Ask why about one page"),
            ),
    );
}
