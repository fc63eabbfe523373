// Making elements. Strings always become text, never markup.

/** @typedef {Node | string | number | null | undefined | false} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/**
 * Attributes by their names in markup. A function under "onclick" or the like listens; `style` is an object
 * of CSS properties; true sets an empty attribute; false, null and undefined set none.
 * @typedef {Record<string, string | number | boolean | null | undefined | Record<string, string> |
 *     ((event: any) => unknown)>} Attributes
 */

/** @param {Child[]} children */
function nodesOf(children) {
    return children
        .flat(2)
        .filter((child) => child !== null && child !== undefined && child !== false)
        .map((child) => (child instanceof Node ? child : String(child)));
}

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
    element.replaceChildren(...nodesOf(children));
    return element;
}

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
        if (value === null || value === undefined || value === false) continue;
        if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
        else if (typeof value === "object")
            for (const [property, text] of Object.entries(value)) element.style.setProperty(property, text);
        else element.setAttribute(name, value === true ? "" : String(value));
    }
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function el(tag, attributes = {}, ...children) {
    return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    return fill(withAttributes(element, attributes), ...children);
}

/** @param {string} id One that index.html has. */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * A box for a chart, which is drawn again whenever the box's width changes.
 * @param {(width: number) => Child} draw
 */
export function chartBox(draw) {
    const box = el("div", { class: "chart" });
    let drawnWidth = 0;
    const redraw = () => {
        if (box.clientWidth && box.clientWidth !== drawnWidth)
            fill(box, draw((drawnWidth = box.clientWidth)));
    };
    // Drawing changes the box's height, which an observer's own callback must not do.
    new ResizeObserver(() => requestAnimationFrame(redraw)).observe(box);
    return box;
}
