// What to say where there is nothing to count.
import { el } from "../../lib/dom.js";
import { day, isoDay } from "../../lib/format.js";
import { card, notice, siteLink } from "../../lib/parts.js";
import { hrefTo, hrefWith, refresh, scope } from "../../lib/route.js";

/** @typedef {{first: string, last: string, is_cut: boolean}} Recorded */

/**
 * @param {string} first
 * @param {string} last
 */
function daysBetween(first, last) {
    return isoDay(first) === isoDay(last) ? day(first) : `${day(first)} to ${day(last)}`;
}

/**
 * A notice if the chosen site and days hold no view; otherwise none.
 * @param {{totals: {views: number}, recorded: Recorded | null}} overview
 */
export function quietNotice({ totals, recorded }) {
    if (totals.views) return [];
    const { from, to } = scope();
    if (!recorded || !(from || to))
        return [
            notice(
                "info",
                "No visits yet",
                el(
                    "a",
                    { href: hrefTo("overview", { from: null, to: null }) },
                    "See how to get the first ones",
                ),
            ),
        ];
    return [
        notice(
            "info",
            "No visits on these days",
            el("p", {}, `The record covers ${daysBetween(recorded.first, recorded.last)}.`),
            el("a", { href: hrefWith({ from: null, to: null }) }, "Show all recorded days"),
        ),
    ];
}

/**
 * @param {import("./health.js").Health} health
 * @param {boolean} hasOtherSites Whether the store holds views, but of other sites.
 */
export function firstSteps({ mode, open }, hasOtherSites) {
    const step = (/** @type {string} */ title, /** @type {import("../../lib/dom.js").Child[]} */ ...body) =>
        el("li", {}, el("div", { class: "stack" }, el("h3", {}, title), ...body));
    const browse =
        mode === "forward"
            ? step(
                  "Browse through the proxy",
                  el(
                      "p",
                      {},
                      "Set your browser's HTTP proxy to ",
                      el("code", {}, new URL(open).host),
                      ", and follow a few links on any site.",
                  ),
              )
            : step("Browse the site", el("p", {}, "Open ", siteLink(open), " and follow a few links."));
    const site = mode === "forward" ? "https://example.org/" : open;
    const about = hasOtherSites
        ? "This site has none, but the store holds visits to another: choose it above."
        : "wornpath is running, and learns from every click. There are two ways to begin.";
    return card(
        { title: "No visits yet", about },
        el(
            "ol",
            { class: "first-steps" },
            browse,
            step(
                "Or import the logs that you already have",
                el("pre", {}, `wornpath import --site ${site} /var/log/nginx/access.log*`),
                el(
                    "p",
                    { class: "muted" },
                    "Give it the same ",
                    el("code", {}, "--db"),
                    " or ",
                    el("code", {}, "--config"),
                    " as this server, which can keep running.",
                ),
            ),
        ),
        el("div", {}, el("button", { id: "check-again", class: "primary", onclick: refresh }, "Check again")),
    );
}
