// The pickers of site and days.
import { el } from "./dom.js";
import { DAY_MS, isoDay } from "./format.js";
import { go, hrefTo, currentRoute, scope } from "./route.js";

/** @typedef {{url: string, pages: number, public_pages: number, is_default: boolean}} Site */

/** @param {number} days */
function lastDays(days) {
    return { from: isoDay(Date.now() - (days - 1) * DAY_MS), to: isoDay(Date.now()) };
}

export function daysPicker() {
    const { from, to } = scope();
    const presets = [
        { label: "All recorded days", from: null, to: null },
        { label: "Today", ...lastDays(1) },
        ...[7, 30, 90].map((days) => ({ label: `Last ${days} days`, ...lastDays(days) })),
    ];
    const chosen = presets.find((preset) => preset.from === from && preset.to === to);

    const first = el("input", { type: "date", id: "first-day", "aria-label": "First day", value: from });
    const last = el("input", { type: "date", id: "last-day", "aria-label": "Last day", value: to });
    const onsubmit = (/** @type {Event} */ event) => {
        event.preventDefault();
        const days = [first.value, last.value];
        if (days.every(Boolean)) days.sort();
        go({ from: days[0], to: days[1] });
    };
    const custom = el(
        "form",
        { onsubmit, hidden: Boolean(chosen) },
        first,
        "to",
        last,
        el("button", { id: "apply-days" }, "Apply"),
    );

    const onchange = () => {
        const preset = presets[select.selectedIndex];
        if (preset) go({ from: preset.from, to: preset.to });
        else custom.hidden = false;
    };
    const select = el(
        "select",
        { id: "days", "aria-label": "Days", onchange },
        presets.map((preset) => el("option", { selected: preset === chosen }, preset.label)),
        el("option", { selected: !chosen }, "Choose days…"),
    );
    return [select, custom];
}

/**
 * Nothing where there is no choice.
 * @param {Site[]} sites
 */
export function sitePicker(sites) {
    const chosen = scope().site;
    if (sites.length < 2 && !chosen) return null;
    const options = sites.map(({ url, is_default }) => el("option", { value: is_default ? "" : url }, url));
    if (!sites.some((site) => site.is_default)) options.unshift(el("option", { value: "" }, "All sites"));
    // The view's own parameters name things of the site that is being left.
    const onchange = () => {
        location.hash = hrefTo(currentRoute().view, { site: select.value });
    };
    const select = el("select", { id: "site", "aria-label": "Site", onchange }, options);
    select.value = sites.some((site) => site.url === chosen && site.is_default) ? "" : (chosen ?? "");
    return select;
}
