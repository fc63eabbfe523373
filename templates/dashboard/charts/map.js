// The answer of GET map as circles within circles, on a canvas that can be moved about.
import { d3 } from "../lib/d3.js";
import { el } from "../lib/dom.js";
import { linesOf, Room, shorten } from "./labels.js";

/**
 * @typedef {object} Answer
 * @property {number} site_pages
 * @property {number | null} chosen
 * @property {{name: string, parent: number | null, pages: number, views: number, is_rest: boolean,
 *     links: {topic: number, share: number}[]}[]} topics
 * @property {{page: Page, label: string, views: number, topic: number, near: number[]}[]} pages
 */
/**
 * A page, a topic, or the whole site.
 * @typedef {object} Place
 * @property {string} name
 * @property {Page} [page]
 * @property {number} pages
 * @property {number} views
 * @property {string} colour The name of a CSS property.
 * @property {Place[]} children
 * @property {{to: Circle, share?: number}[]} links
 */
/** @typedef {import("../lib/api.js").Page} Page */
/** @typedef {import("d3").HierarchyCircularNode<Place>} Circle */

/** The layout's width and height. */
const SIZE = 1000;
const COLOURS = 12;
/** The most viewed page has this many times the area of one that nobody viewed. */
const LARGEST_PAGE = 30;

/** @param {Answer} answer */
export function circlesOf(answer) {
    /** @type {Place} */
    const site = { name: "Whole site", pages: answer.pages.length, views: d3.sum(answer.pages, (each) => each.views), colour: "--muted", children: [], links: [] };
    /** @type {Place[]} */
    const topics = [];
    for (const { name, parent, pages, views, is_rest: isRest } of answer.topics) {
        const own = isRest ? "--line-strong" : `--series-${(site.children.length % COLOURS) + 1}`;
        const topic = { name, pages, views, colour: parent === null ? own : topics[parent].colour, children: [], links: [] };
        (parent === null ? site : topics[parent]).children.push(topic);
        topics.push(topic);
    }
    const pages = answer.pages.map(({ page, label, views, topic }) => {
        const place = { name: label, page, pages: 1, views, colour: topics[topic].colour, children: [], links: [] };
        topics[topic].children.push(place);
        return place;
    });

    const mostViews = Math.max(answer.pages[0].views, LARGEST_PAGE);
    const tree = d3.hierarchy(site).sum(({ page, views }) => (page ? 1 + (LARGEST_PAGE - 1) * (views / mostViews) ** 0.7 : 0));
    const gap = SIZE / 10 / Math.sqrt(pages.length);
    const root = /** @type {import("d3").PackLayout<Place>} */ (d3.pack()).size([SIZE, SIZE])
        .padding(({ height }) => gap * height)(tree);

    const circles = new Map(root.descendants().map((circle) => [circle.data, circle]));
    const circleOf = (/** @type {Place} */ place) => /** @type {Circle} */ (circles.get(place));
    answer.topics.forEach(({ links }, index) => {
        topics[index].links = links.map(({ topic, share }) => ({ to: circleOf(topics[topic]), share }));
    });
    const pageCircles = pages.map(circleOf);
    answer.pages.forEach(({ near }, index) => {
        pageCircles[index].data.links = near.map((other) => ({ to: pageCircles[other] }));
    });
    return { root, topics: topics.map(circleOf), pages: pageCircles };
}

// One frame of the map. A topic is closed, and shows its name, until it is large enough to show its members'.

/**
 * @typedef {object} Scene
 * @property {Circle} root
 * @property {Circle} chosen
 * @property {Circle | null} hovered
 * @property {import("d3").ZoomTransform} view
 * @property {number} width
 * @property {number} height
 * @property {CSSStyleDeclaration} style
 */

/** A topic opens when its radius is this share of the view's shorter side. */
const OPEN_SHARE = 0.25;
const MOST_LABELS = 160;
const LINKS_A_TOPIC = 2;

/**
 * @param {Scene} scene
 * @param {Circle} circle
 */
function isOpen({ view, width, height }, circle) {
    return Boolean(circle.children) && circle.r * view.k >= OPEN_SHARE * Math.min(width, height);
}

/**
 * The closed topic or the page at a point of the canvas, or else the open topic about it.
 * @param {Scene} scene
 * @param {[number, number]} point
 */
function circleAt(scene, point) {
    const [x, y] = scene.view.invert(point);
    let circle = scene.root;
    while (circle === scene.root || isOpen(scene, circle)) {
        const inner = circle.children?.find((each) => Math.hypot(each.x - x, each.y - y) <= each.r);
        if (!inner) break;
        circle = inner;
    }
    return circle;
}

class Painting {
    /**
     * @param {CanvasRenderingContext2D} pen
     * @param {Scene} scene
     */
    constructor(pen, scene) {
        this.pen = pen;
        this.scene = scene;
        this.room = new Room(scene.width, scene.height);
        /** @type {Map<string, string>} */
        this.colours = new Map();
        /** @type {Circle[]} Those in view that have a name to show. */
        this.closed = [];
        /** @type {Circle[]} */
        this.open = [];
    }

    paint() {
        const { root, chosen, hovered, width, height } = this.scene;
        this.pen.clearRect(0, 0, width, height);
        this.pen.lineCap = this.pen.lineJoin = "round";
        for (const topic of root.children ?? []) this.topic(topic, true);
        const marked = [chosen, hovered].flatMap((circle) => (circle && circle !== root ? [circle] : []));
        const linked = isOpen(this.scene, chosen) ? [] : chosen.data.links.map(({ to }) => to);
        if (!linked.length) this.linksBetweenTopics();
        for (const to of linked) this.link(chosen, to, 1.5, 0.55);
        for (const circle of linked) this.ring(circle, 1.25);
        for (const circle of marked) this.ring(circle, circle === chosen ? 2.5 : 1.5);

        this.closed.sort((a, b) => b.r - a.r);
        const wanted = new Set([...marked.filter((circle) => !isOpen(this.scene, circle)), ...linked]);
        for (const circle of wanted) this.label(circle, true);
        for (const circle of this.open) this.heading(circle);
        for (const circle of this.closed.slice(0, MOST_LABELS)) if (!wanted.has(circle)) this.label(circle, false);
        this.pen.globalAlpha = 1;
    }

    /** @param {string} name */
    colour(name) {
        if (!this.colours.has(name)) this.colours.set(name, this.scene.style.getPropertyValue(name));
        return this.colours.get(name) ?? "";
    }

    /** @param {Circle} circle */
    onCanvas({ x, y, r }) {
        const { view } = this.scene;
        return { x: view.applyX(x), y: view.applyY(y), r: r * view.k };
    }

    /** @param {Circle} circle */
    isInView(circle) {
        const { x, y, r } = this.onCanvas(circle);
        return x + r > 0 && y + r > 0 && x - r < this.scene.width && y - r < this.scene.height;
    }

    /** @param {Circle} circle */
    outline(circle, margin = 0) {
        const { x, y, r } = this.onCanvas(circle);
        this.pen.moveTo(x + r + margin, y);
        this.pen.arc(x, y, r + margin, 0, 2 * Math.PI);
    }

    /**
     * @param {Circle} circle
     * @param {boolean} isNamed Whether all topics about it are open.
     */
    topic(circle, isNamed) {
        if (!this.isInView(circle)) return;
        const { pen } = this;
        const showsMembers = isNamed && isOpen(this.scene, circle);
        if (isNamed) (showsMembers ? this.open : this.closed).push(circle);
        pen.fillStyle = pen.strokeStyle = this.colour(circle.data.colour);
        pen.beginPath();
        this.outline(circle);
        pen.globalAlpha = 0.09;
        pen.fill();
        pen.globalAlpha = 0.5;
        pen.lineWidth = 1;
        if (isNamed) pen.stroke();

        const members = circle.children ?? [];
        const pages = members.filter((member) => member.data.page && this.isInView(member));
        pen.beginPath();
        for (const page of pages) this.outline(page);
        pen.globalAlpha = circle.r * this.scene.view.k < 40 ? 0.45 : 0.32;
        pen.fill();
        if (showsMembers) for (const page of pages) this.closed.push(page);
        for (const member of members) if (member.children) this.topic(member, showsMembers);
    }

    linksBetweenTopics() {
        const { width, height } = this.scene;
        const shown = new Set(this.closed.filter((circle) => {
            const { x, y } = this.onCanvas(circle);
            return circle.children && x > 0 && y > 0 && x < width && y < height;
        }));
        for (const from of shown)
            for (const { to, share = 0 } of from.data.links.slice(0, LINKS_A_TOPIC)) {
                const isTwin = to.x < from.x && to.data.links.slice(0, LINKS_A_TOPIC).some((back) => back.to === from);
                if (shown.has(to) && !isTwin) this.link(from, to, Math.min(3.5, 1 + 5 * share), 0.15);
            }
    }

    /**
     * A bow from the one's centre to the other's, which is hidden within both.
     * @param {Circle} from
     * @param {Circle} to
     * @param {number} width
     * @param {number} opacity
     */
    link(from, to, width, opacity) {
        const { pen } = this;
        const [a, b] = [this.onCanvas(from), this.onCanvas(to)];
        const bend = { x: (a.x + b.x) / 2 + (b.y - a.y) / 6, y: (a.y + b.y) / 2 - (b.x - a.x) / 6 };
        /** @returns {[number, number]} */
        const end = (/** @type {typeof a} */ { x, y, r }) => {
            const share = Math.min(0.9, (from.children ? 0.7 * r : r) / Math.hypot(bend.x - x, bend.y - y));
            return [x + (bend.x - x) * share, y + (bend.y - y) * share];
        };
        pen.beginPath();
        pen.moveTo(...end(a));
        pen.quadraticCurveTo(bend.x, bend.y, ...end(b));
        Object.assign(pen, { strokeStyle: this.colour("--text"), lineWidth: width, globalAlpha: opacity });
        pen.stroke();
    }

    /**
     * @param {Circle} circle
     * @param {number} width
     */
    ring(circle, width) {
        const { pen } = this;
        const colour = this.colour(circle.data.page ? "--text" : circle.data.colour);
        Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: 1 });
        pen.beginPath();
        this.outline(circle);
        pen.stroke();
    }

    /**
     * @param {Circle} circle
     * @param {boolean} isWanted Even where the circle is too small for it.
     */
    label(circle, isWanted) {
        const { x, y, r } = this.onCanvas(circle);
        if (!isWanted && r < (circle.children ? 20 : 9)) return;
        const size = circle.children ? Math.min(15, 9 + r / 16) : Math.min(14, 11 + r / 50);
        const most = Math.max(9, Math.floor((2.9 * r) / size));
        const weight = circle.children || isWanted ? 600 : 400;
        const whole = linesOf(circle.data.name, most);
        const brief = linesOf(shorten(circle.data.name, 2 * most - 3), most - 1).map((line) => shorten(line, most + 1));
        for (const lines of [whole, brief]) {
            const below = y + r + 2 + 0.6 * size * lines.length;
            if (this.write(lines, x, isWanted && r < 14 ? below : y, size, weight, "--text")) return;
        }
    }

    /**
     * An open topic's name stands above it.
     * @param {Circle} circle
     */
    heading(circle) {
        const { x, y, r } = this.onCanvas(circle);
        this.write([shorten(circle.data.name, 44)], x, y - r - 11, 13, 700, "--muted");
    }

    /**
     * Says whether there was room.
     * @param {string[]} lines
     * @param {number} x
     * @param {number} y
     * @param {number} size
     * @param {number} weight
     * @param {string} colour
     */
    write(lines, x, y, size, weight, colour) {
        const { pen } = this;
        const leading = 1.2 * Math.round(size);
        pen.font = `${weight} ${Math.round(size)}px ${this.scene.style.fontFamily}`;
        const width = Math.max(...lines.map((line) => pen.measureText(line).width));
        if (!this.room.take(x, y, width + 6, leading * lines.length + 2)) return false;
        Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineWidth: 3.5 });
        Object.assign(pen, { fillStyle: this.colour(colour), strokeStyle: this.colour("--card") });
        lines.forEach((line, index) => {
            const middle = y + (index - (lines.length - 1) / 2) * leading;
            pen.globalAlpha = weight > 400 ? 0.75 : 0.3;
            pen.strokeText(line, x, middle);
            pen.globalAlpha = 1;
            pen.fillText(line, x, middle);
        });
        return true;
    }
}

// The map's canvas, and the ways to move about it.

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
    /** @type {Scene} */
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
