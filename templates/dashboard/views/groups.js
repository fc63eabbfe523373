// Audiences: look for groups of readers, see what marks each out, serve them, and go back.
import { el, fill } from "../lib/dom.js";
import { count, moment, percent, plural } from "../lib/format.js";
import { jobBox } from "../lib/job.js";
import { card, notice, pageLink } from "../lib/parts.js";
import { refresh } from "../lib/route.js";
import { table } from "../lib/table.js";
import { order, orderButton } from "../orders.js";
import { change, scoresTable } from "./tuning.js";

/** @typedef {import("../lib/api.js").Page | null} Page */
/** @typedef {import("./tuning.js").Scores} Scores */
/**
 * @typedef {object} Group
 * @property {number} size
 * @property {number} share
 * @property {{page: Page, views: number, lift: number}[]} pages
 * @property {{from: Page, to: Page, clicks: number, lift: number}[]} map
 */
/** @typedef {{has_site: boolean, adopted_at: string | null, pages: string | null, groups: Group[]}} InUse */
/** @typedef {{score: number, top_five: number, lead?: number, standard_error: number}} Foresight */
/**
 * @typedef {object} Result
 * @property {boolean} useful
 * @property {string} verdict
 * @property {string} summary
 * @property {boolean} applied
 * @property {boolean} withdrawn
 * @property {string} pages
 * @property {Group[]} groups
 * @property {{learn: number, test: number}} visits
 * @property {Record<string, Foresight>} [foresight]
 * @property {{before: Scores, after: Scores, gain: Scores}} [served]
 */

const WAYS = { shared: "Shared map", sum: "Shared plus trail", lift: "Shared times trail", groups: "Groups" };
const NOT_PUBLIC = "Pages that are not public shaped these groups, so strangers never get them. If the site is public, let it be crawled and look again.";

const times = (/** @type {{lift: number}} */ { lift }) => `${lift.toFixed(1)}×`;

/**
 * @param {Group} group
 * @param {string} name
 */
function groupEntry({ size, share, pages, map }, name) {
    const marks = pages.slice(0, 3).map(({ page }) => page?.title).join(", ");
    return el("details", {},
        el("summary", {}, el("strong", {}, `${name}, ${percent(share)}`), ` · ${plural(size, "visit")}`, marks && [" · ", el("bdi", {}, marks)]),
        el("div", { class: "columns" },
            table({ label: `${name}: pages`, rows: pages, pageSize: 8, whenEmpty: "No page stands out.", columns: [
                { label: "Marked out by", cell: (row) => pageLink(row.page) },
                { label: "Views", numeric: true, value: (row) => row.views },
                { label: "Beside everyone", numeric: true, value: (row) => row.lift, cell: times },
            ] }),
            table({ label: `${name}: map`, rows: map, pageSize: 8, columns: [
                { label: "Strongest links", cell: (row) => [pageLink(row.from), " → ", pageLink(row.to)] },
                { label: "Clicks", numeric: true, value: (row) => row.clicks },
                { label: "Beside everyone", numeric: true, value: (row) => row.lift, cell: times },
            ] })));
}

/** @param {{groups: Group[], pages: string | null}} found */
function groupsOf({ groups, pages }) {
    return groups.length > 0 && el("div", { class: "stack" },
        pages !== "public" && el("p", { class: "muted" }, NOT_PUBLIC),
        groups.map((group, index) => groupEntry(group, `Group ${index + 1}`)));
}

/** @param {Record<string, Foresight>} foresight */
function predictionTable(foresight) {
    return table({
        label: "Foreseeing the next page",
        rows: Object.entries(WAYS).map(([way, label]) => ({ label, ...foresight[way] })),
        columns: [
            { label: "Foreseeing by", cell: (row) => row.label },
            { label: "Score", numeric: true, cell: (row) => row.score.toFixed(3) },
            { label: "Next page in the top five", numeric: true, cell: (row) => percent(row.top_five) },
            { label: "The groups’ lead", numeric: true, cell: ({ lead, standard_error }) =>
                lead !== undefined && change(lead, 2 * standard_error, 4) },
        ],
    });
}

/**
 * @param {Result} result
 * @param {() => unknown} onclick Applies it.
 */
function resultOf(result, onclick) {
    const { useful, verdict, summary, applied, groups, visits, foresight, served } = result;
    const title = useful ? `${groups.length} audiences` : verdict === "too_few" ? "Too few visits" : "One audience";
    return el("div", { class: "stack" },
        notice("info", title, el("p", {}, summary), useful && !applied && el("button", { class: "primary", onclick }, "Apply")),
        !applied && groupsOf(result),
        foresight && predictionTable(foresight),
        foresight && el("p", { class: "small muted" },
            `Learned from ${count(visits.learn)} visits, and tested on ${count(visits.test)} later ones. ` +
            "The score is 1 over the next page’s place, or 0 past the tenth. Groups must lead all three by two standard errors, which ± shows."),
        served && scoresTable("The ten links", [
            { label: "The ten, shared", scores: served.before },
            { label: "The ten, by group", scores: served.after },
            { label: "Change", scores: served.gain, isGain: true },
        ]));
}

/** @param {InUse} inUse */
function inUseCard(inUse) {
    const reset = orderButton("Reset", "Give everyone the shared map",
        () => order("groups/reset", {}, "Everyone gets the shared map again.").then(refresh));
    const about = inUse.adopted_at
        ? `Since ${moment(inUse.adopted_at)}, a reader’s trail picks the group whose links they get.`
        : "None: everyone gets the shared map.";
    return card({ id: "in-use", title: "Groups in use", about, actions: inUse.adopted_at && reset }, groupsOf(inUse));
}

/**
 * @param {HTMLElement} root
 * @param {import("../app.js").Context} context
 */
export async function render(root, context) {
    /** @type {InUse} */
    const inUse = await context.get("groups");
    if (!inUse.has_site)
        return fill(root, notice("info", "Audiences are of one site", el("p", {}, "Choose a site above. Sites appear there once they are visited.")));
    const current = el("div", {}, inUseCard(inUse));
    const job = await jobBox("groups", context, (/** @type {Result} */ result, _, isEarlier) => {
        if (isEarlier && !inUse.adopted_at) result.applied = false; // it has been reset since
        if (result.applied || result.withdrawn) context.get("groups").then((now) => fill(current, inUseCard(now)), () => {});
        return resultOf(result, () => job.start({ apply: true }));
    });
    const about = "Groups are found in the earlier visits, and count only if they do better than the shared map on the later ones. Nothing changes until you apply them.";
    const actions = el("button", { onclick: () => job.start() }, "Look for groups");
    return fill(root, card({ id: "look", title: "Do readers differ?", about, actions }, job.box), current);
}
