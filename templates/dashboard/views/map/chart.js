// The map's canvas, and the ways to move about it.
import { d3 } from "../../lib/d3.js";
import { el } from "../../lib/dom.js";
import { SIZE } from "./circles.js";
import { circleAt, Painting } from "./painting.js";

/** @typedef {import("./circles.js").Circle} Circle */

const ZOOM_STEP = 1.7;
const PAN_STEP = 80;
/** In pixels: enough for a page and its neighbours to have labels on a small screen. */
const LEAST_CHOSEN_RADIUS = 32;
const FLIGHT_MS = 550;

/**
 * What fills the view when this is chosen. A page stands in the middle, with room for its topic.
 * @param {Circle} circle
 */
function boundsOf(circle) {
    const { x, y, parent, children = [], data } = circle;
    const circles = parent ? [{ x, y, r: data.page ? 1.6 * parent.r : circle.r }] : children;
    return [
        Math.min(...circles.map((each) => each.x - each.r)), Math.min(...circles.map((each) => each.y - each.r)),
        Math.max(...circles.map((each) => each.x + each.r)), Math.max(...circles.map((each) => each.y + each.r)),
    ];
}

/**
 * @param {Circle} root
 * @param {(circle: Circle) => void} onchoose
 * @param {AbortSignal} signal
 */
export function mapChart(root, onchoose, signal) {
    const canvas = el("canvas", {
        id: "map-canvas", tabindex: 0, role: "application", onkeydown: steer,
        "aria-label": "Map of topics. Arrow keys pan, plus and minus zoom, Escape goes up a level, and 0 shows all.",
        onclick: (event) => onchoose(circleAt(scene, [event.offsetX, event.offsetY])),
        onpointermove: (event) => hover(event.pointerType === "mouse" ? circleAt(scene, [event.offsetX, event.offsetY]) : null),
        onpointerleave: () => hover(null),
    });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    /** @type {import("./painting.js").Scene} */
    const scene = { root, chosen: root, hovered: null, view: d3.zoomIdentity, width: 0, height: 0, style: getComputedStyle(canvas) };
    const surface = d3.select(/** @type {Element} */ (canvas));
    const zoom = d3.zoom().touchable(true).clickDistance(4).translateExtent([[-SIZE / 2, -SIZE / 2], [1.5 * SIZE, 1.5 * SIZE]]).on("zoom", () => {
        scene.view = d3.zoomTransform(canvas);
        scene.hovered = null;
        repaint();
    });
    const smallest = d3.min(root.leaves(), ({ r }) => r) ?? 1;
    let frame = 0;

    function paint() {
        pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
        if (scene.width) new Painting(pen, scene).paint();
    }

    function repaint() {
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(paint);
    }

    /** @param {Circle | null} circle */
    function hover(circle) {
        if (circle === scene.hovered) return;
        scene.hovered = circle;
        canvas.title = circle && circle !== root ? circle.data.name : "";
        repaint();
    }

    function moving(milliseconds = FLIGHT_MS) {
        return surface.transition().duration(matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : milliseconds);
    }

    /** @param {Circle} circle */
    function viewOf(circle) {
        const margin = circle === root ? 1.05 : 1.14;
        const [left, top, right, bottom] = boundsOf(circle);
        const fitting = Math.min(scene.width / (right - left), scene.height / (bottom - top)) / margin;
        const scale = Math.min(Math.max(fitting, LEAST_CHOSEN_RADIUS / circle.r), zoom.scaleExtent()[1]);
        return d3.zoomIdentity.translate(scene.width / 2, scene.height / 2).scale(scale).translate(-(left + right) / 2, -(top + bottom) / 2);
    }

    function resize() {
        const { clientWidth: width, clientHeight: height } = canvas;
        if (!width || (width === scene.width && height === scene.height)) return;
        Object.assign(scene, { width, height });
        [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
        const side = Math.min(width, height);
        zoom.scaleExtent([(0.8 * side) / SIZE, Math.max((2 * side) / SIZE, side / 5 / smallest)]);
        surface.call(zoom.transform, viewOf(scene.chosen));
        paint();
    }

    const zoomBy = (/** @type {number} */ factor) => zoom.scaleBy(moving(200), factor);
    const panBy = (/** @type {number} */ x, /** @type {number} */ y) =>
        zoom.translateBy(surface, (x * PAN_STEP) / scene.view.k, (y * PAN_STEP) / scene.view.k);

    /** @param {KeyboardEvent} event */
    function steer(event) {
        const action = {
            ArrowLeft: () => panBy(1, 0), ArrowRight: () => panBy(-1, 0), ArrowUp: () => panBy(0, 1), ArrowDown: () => panBy(0, -1),
            "+": () => zoomBy(ZOOM_STEP), "=": () => zoomBy(ZOOM_STEP), "-": () => zoomBy(1 / ZOOM_STEP),
            0: () => onchoose(root), Escape: () => onchoose(scene.chosen.parent ?? root),
        }[event.key];
        if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        action();
    }

    surface.call(zoom).on("dblclick.zoom", null);
    const observer = new ResizeObserver(resize);
    observer.observe(canvas);
    signal.addEventListener("abort", () => observer.disconnect());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint, { signal });

    const buttons = el("div", { class: "map-buttons" },
        el("button", { "aria-label": "Zoom in", onclick: () => zoomBy(ZOOM_STEP) }, "+"),
        el("button", { "aria-label": "Zoom out", onclick: () => zoomBy(1 / ZOOM_STEP) }, "−"),
        el("button", { onclick: () => onchoose(root) }, "Show all"));
    return {
        canvas,
        buttons,
        /** @param {Circle} circle */
        flyTo(circle) {
            scene.chosen = circle;
            if (scene.width) zoom.transform(moving(), viewOf(circle));
        },
    };
}
