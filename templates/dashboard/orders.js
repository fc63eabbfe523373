// The owner's orders, as buttons for any view.
import { get, post } from "./lib/api.js";
import { el, loadStyles } from "./lib/dom.js";
import { announce, messageOf } from "./lib/parts.js";
import { hrefTo, refresh } from "./lib/route.js";

/** @typedef {import("./lib/api.js").Page} Page */

await loadStyles("orders.css");

/** @typedef {{kind: string, pages: string, to?: string}} NewRule */

/** @type {Promise<import("./views/controls.js").Rule[]> | null} One call serves all the buttons of a view. */
let knownRules = null;
addEventListener("hashchange", () => (knownRules = null));

/**
 * The id of the rule that says just this, or 0.
 * @param {NewRule} wanted
 */
async function idOf({ kind, pages, to }) {
    knownRules ??= get("controls").then(({ rules }) => rules, () => []);
    const isIt = (/** @type {import("./views/controls.js").Rule} */ rule) =>
        rule.kind === kind && rule.pages.page?.url === pages && (rule.to ? rule.to.page?.url === to : !to);
    return (await knownRules).find(isIt)?.id ?? 0;
}

/**
 * Sends an order, and announces that it is done.
 * @param {string} call
 * @param {object} body
 * @param {string} done
 */
export async function order(call, body, done) {
    const answer = await post(call, body);
    knownRules = null;
    announce(answer.in_effect ? done : "Saved. The server is busy, so readers will get it a little later.");
    return answer;
}

/**
 * A small button whose failure is announced. It keeps the focus, which a disabled one would lose.
 * @param {string} text
 * @param {string} about
 * @param {() => Promise<unknown>} work
 */
export function orderButton(text, about, work) {
    let isBusy = false;
    const onclick = async () => {
        if (isBusy) return;
        isBusy = true;
        await work().catch((error) => announce(messageOf(error)));
        isBusy = false;
    };
    return el("button", { type: "button", class: "small", title: about, onclick }, text);
}

/**
 * Adds a rule, or removes it if it is in force.
 * @param {NewRule} rule
 * @param {{text: string, undo: string, about: string, done: string}} words
 */
function ruleButton(rule, { text, undo, about, done }) {
    let id = 0;
    const button = orderButton(text, about, async () => {
        if (id) await order("controls/remove", { id }, "Undone.");
        show(id ? 0 : (await order("controls/add", { ...rule, exact: true }, done)).id);
    });
    /** @param {number} inForce */
    function show(inForce) {
        id = inForce;
        button.textContent = id ? undo : text;
        button.title = id ? "Remove this rule" : about;
    }
    idOf(rule).then((found) => found && show(found));
    return button;
}

/**
 * @param {Page} from
 * @param {Page} to
 */
export function pinButton(from, to) {
    const done = to.visibility === "public"
        ? `“${to.title}” is pinned in the panel of “${from.title}”.`
        : `Pinned, but “${to.title}” is not public, so only readers who may see it will get the link.`;
    return ruleButton({ kind: "pin", pages: from.url, to: to.url },
        { text: "Pin", undo: "Unpin", about: `Always list “${to.title}” on “${from.title}”`, done });
}

/**
 * @param {Page} from
 * @param {Page} to
 */
export function blockButton(from, to) {
    return ruleButton({ kind: "block", pages: from.url, to: to.url }, {
        text: "Block", undo: "Unblock", about: `Never list “${to.title}” on “${from.title}”`,
        done: `“${to.title}” is blocked in the panel of “${from.title}”.`,
    });
}

/**
 * Asks first. Says whether the page was forgotten.
 * @param {Page} page
 */
export async function forgetPage(page) {
    const dialog = el("dialog", { class: "confirmation", "aria-labelledby": "confirmation-title" },
        el("h2", { id: "confirmation-title" }, "Forget “", el("bdi", {}, page.title), "”?"),
        el("p", { class: "muted" }, page.url),
        el("p", {}, "Its text, views and votes are deleted, with its pins, blocks and goals. This cannot be undone."),
        el("p", {}, "If the page is still public, the crawler will find it again. To keep it from readers, exclude it as well."),
        el("form", { method: "dialog", class: "row" },
            el("button", { value: "", autofocus: true }, "Keep it"),
            el("button", { value: "forget", class: "danger" }, "Forget it for good")));
    document.body.append(dialog);
    dialog.showModal();
    await new Promise((closed) => dialog.addEventListener("close", closed));
    dialog.remove();
    if (dialog.returnValue !== "forget") return false;
    await order("controls/forget", { url: page.url }, "The page is forgotten.");
    return true;
}

/** @param {Page} page */
export function pageActions(page) {
    const exclude = ruleButton({ kind: "exclude", pages: page.url }, {
        text: "Exclude", undo: "Include again", about: "Keep this page out of every panel and search",
        done: `“${page.title}” is left out of panels and search.`,
    });
    const switchOff = ruleButton({ kind: "panel_off", pages: page.url }, {
        text: "Switch panel off", undo: "Switch panel on", about: "Show no panel on this page",
        done: `“${page.title}” has no panel now.`,
    });
    const forget = orderButton("Forget…", "Delete all that is stored about this page", async () => {
        if (!(await forgetPage(page))) return;
        location.replace(location.href.split("#")[0] + hrefTo("page"));
        refresh();
    });
    return el("div", { class: "row" }, exclude, switchOff, forget);
}
