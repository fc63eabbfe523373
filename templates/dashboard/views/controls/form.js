// A form that gives an order.
import { el, fill } from "../../lib/dom.js";
import { messageOf } from "../../lib/parts.js";
import { refresh } from "../../lib/route.js";

/**
 * A refusal is shown in the form, which keeps what was typed. Otherwise the view is drawn afresh.
 * @param {{id: string, button: string, isDangerous?: boolean}} words
 * @param {() => Promise<unknown>} send
 * @param {...import("../../lib/dom.js").Child} fields
 */
export function orderForm({ id, button, isDangerous }, send, ...fields) {
    const refusal = el("p", { class: "refusal", role: "alert" });
    let isBusy = false;
    const onsubmit = async (/** @type {Event} */ event) => {
        event.preventDefault();
        if (isBusy) return;
        isBusy = true;
        fill(refusal);
        try {
            if ((await send()) !== false) refresh();
        } catch (error) {
            fill(refusal, messageOf(error).replace(/^\w+: (.)/, (_, first) => first.toUpperCase()));
        }
        isBusy = false;
    };
    const submit = el("button", { id: `${id}-submit`, class: isDangerous ? "danger" : "primary" }, button);
    return el("form", { id: `${id}-form`, class: "order-form", onsubmit }, el("div", { class: "order-fields" }, ...fields, submit), refusal);
}
