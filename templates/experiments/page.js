// Draws the figures that lab/experiment.h describes. Strings always become text, never markup.
(() => {
    "use strict";

    /** @typedef {{title: string, note: string}} Titled */
    /** @typedef {[x: number, y: number | null]} Point */
    /** @typedef {[x: number, y: number, group: number]} Dot */
    /** @typedef {Titled & {kind: "note"}} Note */
    /**
     * @typedef {Titled & {kind: "table", columns: {heading: string, isNumeric: boolean}[],
     *     rows: string[][]}} Table
     */
    /**
     * @typedef {Titled & {kind: "chart", xLabel: string, yLabel: string, isLogarithmic: boolean,
     *     lines: {name: string, points: Point[]}[]}} Chart
     */
    /** @typedef {Titled & {kind: "grid", side: number, frames: {label: string, dots: Dot[]}[]}} Grid */
    /** @typedef {Record<string, string | number | boolean | null>} Options */
    /** @typedef {import("d3").Selection<any, any, any, any>} Box */

    const COLOURS = 10;
    const HEIGHT = 260;
    const MARGIN = { top: 24, right: 28, bottom: 40, left: 46 };
    const MOST_MARKED_POINTS = 20;
    const FRAME_MILLISECONDS = 160;

    /** @type {typeof import("d3")} */
    const d3 = Reflect.get(globalThis, "d3");
    const brief = d3.format(",.4~r");

    /** @param {number} index */
    const colour = (index) => (index < 0 ? "var(--line-strong)" : `var(--series-${(index % COLOURS) + 1})`);

    /**
     * @param {Box} section
     * @param {Table} table
     */
    function drawTable(section, { title, columns, rows }) {
        const scroller = section.append("div").attr("class", "scroller").attr("tabindex", 0);
        const table = scroller.append("table").attr("aria-label", title);
        /** @type {(row: Box, tag: string, cells: string[]) => void} */
        const fill = (row, tag, cells) =>
            cells.forEach((cell, i) => row.append(tag).classed("numeric", columns[i].isNumeric).text(cell));
        const headings = columns.map((column) => column.heading);
        fill(table.append("thead").append("tr"), "th", headings);
        const body = table.append("tbody");
        for (const cells of rows) fill(body.append("tr"), "td", cells);
    }

    /**
     * @param {Chart} chart
     * @param {number} width
     */
    function scalesOf({ lines, isLogarithmic }, width) {
        const points = lines.flatMap((line) => line.points);
        const [left = 0, right = 1] = d3.extent(points, (point) => point[0]);
        const [low = 0, high = 1] = d3.extent(points, (point) => point[1]);
        const x = (isLogarithmic ? d3.scaleSymlog() : d3.scaleLinear())
            .domain([left, right])
            .range([MARGIN.left, width - MARGIN.right]);
        const y = d3
            .scaleLinear()
            .domain(low === high ? [Math.min(0, low), high || 1] : [low, high])
            .range([HEIGHT - MARGIN.bottom, MARGIN.top])
            .nice(5);
        const powers = [0, ...d3.range(10).map((power) => 10 ** power)];
        const ticks = isLogarithmic
            ? powers.filter((tick) => tick >= left && tick <= right)
            : x.ticks(width / 90);
        return { x, y, ticks: ticks.length > 1 ? ticks : [left, right] };
    }

    /**
     * @param {Box} svg
     * @param {Chart} chart
     * @param {(at: number | null) => void} onPoint Told which x is under the pointer.
     */
    function plot(svg, chart, onPoint) {
        const width = svg.node().clientWidth;
        const { x, y, ticks } = scalesOf(chart, width);
        const floor = HEIGHT - MARGIN.bottom;
        const across = d3.axisBottom(x).tickValues(ticks).tickFormat(brief);
        const up = d3
            .axisLeft(y)
            .ticks(5)
            .tickSize(MARGIN.left + MARGIN.right - width);
        svg.selectAll("*").remove();
        svg.append("g").attr("transform", `translate(0,${floor})`).call(across);
        svg.append("g").attr("transform", `translate(${MARGIN.left},0)`).call(up);
        svg.append("text").attr("y", 12).text(chart.yLabel);
        const xLabel = svg.append("text").attr("text-anchor", "end").text(chart.xLabel);
        xLabel.attr("x", width - MARGIN.right).attr("y", HEIGHT - 6);

        const path = /** @type {import("d3").Line<Point>} */ (d3.line())
            .defined((point) => point[1] !== null)
            .x((point) => x(point[0]) ?? 0)
            .y((point) => y(point[1] ?? 0) ?? 0);
        chart.lines.forEach(({ points }, index) => {
            svg.append("path").attr("class", "line").attr("d", path(points) ?? "").style("stroke", colour(index));
            if (points.length > MOST_MARKED_POINTS) return;
            for (const [at, value] of points) {
                if (value === null) continue;
                const mark = svg.append("circle").attr("r", 3).style("fill", colour(index));
                mark.attr("cx", x(at) ?? 0).attr("cy", y(value) ?? 0);
            }
        });

        const places = chart.lines.flatMap((line) => line.points.map((point) => point[0]));
        const cursor = svg.append("line").attr("y1", MARGIN.top).attr("y2", floor);
        svg.on("pointermove", () => {
            const [pointer] = d3.mouse(svg.node());
            const at = places[d3.scan(places.map((place) => Math.abs((x(place) ?? 0) - pointer))) ?? 0];
            cursor.classed("cursor", true).attr("transform", `translate(${x(at)},0)`);
            xLabel.text(`${chart.xLabel}: ${brief(at)}`);
            onPoint(at);
        });
        svg.on("pointerleave", () => {
            cursor.classed("cursor", false);
            xLabel.text(chart.xLabel);
            onPoint(null);
        });
    }

    /**
     * @param {Box} section
     * @param {Chart} chart
     */
    function drawChart(section, chart) {
        const svg = section.append("svg").attr("height", HEIGHT).attr("role", "img");
        svg.attr("aria-label", `${chart.yLabel} by ${chart.xLabel}`);
        const legend = section.append("ul").attr("class", "legend");
        const labels = chart.lines.map((line, index) => {
            const item = legend.append("li");
            item.append("i").style("background", colour(index));
            return item.append("span").text(line.name);
        });
        /** @param {number | null} at */
        const showValues = (at) =>
            chart.lines.forEach(({ name, points }, index) => {
                const value = points.find((point) => point[0] === at)?.[1] ?? null;
                labels[index].text(value === null ? name : `${name}: ${brief(value)}`);
            });
        new ResizeObserver(() => plot(svg, chart, showValues)).observe(/** @type {Element} */ (svg.node()));
    }

    /**
     * @param {Box} section
     * @param {Grid} grid
     * @returns {(frame: number) => void}
     */
    function drawGrid(section, { title, side, frames }) {
        const radius = Math.max(0.45, side / 130);
        const svg = section.append("svg").attr("role", "img").attr("aria-label", title);
        svg.attr("viewBox", [-radius, -radius, side - 1 + 2 * radius, side - 1 + 2 * radius].join(" "));
        return (frame) => {
            svg.selectAll("circle")
                .data(frames[frame].dots)
                .join("circle")
                .attr("r", radius)
                .attr("cx", (dot) => dot[0])
                .attr("cy", (dot) => dot[1])
                .style("fill", (dot) => colour(dot[2]));
        };
    }

    /**
     * Starts at the last frame. Gives the function by which a grid joins it.
     * @param {Box} main
     * @param {Grid["frames"]} frames
     */
    function addPlayer(main, frames) {
        const last = frames.length - 1;
        const player = main.append("div").attr("class", "player");
        const button = player.append("button").text("Play");
        const slider = player.append("input").attr("type", "range").attr("aria-label", "Time");
        const output = player.append("output");
        /** @type {((frame: number) => void)[]} */
        const grids = [];
        let timer = 0;
        const current = () => Number(slider.property("value"));
        /** @param {number} frame */
        const show = (frame) => {
            slider.attr("max", last).property("value", frame).attr("aria-valuetext", frames[frame].label);
            output.text(frames[frame].label);
            for (const showFrame of grids) showFrame(frame);
        };
        const pause = () => {
            clearInterval(timer);
            timer = 0;
            button.text("Play");
        };
        const play = () => {
            if (current() === last) show(0);
            timer = setInterval(() => (current() < last ? show(current() + 1) : pause()), FRAME_MILLISECONDS);
            button.text("Pause");
        };
        button.on("click", () => (timer ? pause() : play()));
        slider.on("input", () => {
            pause();
            show(current());
        });
        return (/** @type {(frame: number) => void} */ showFrame) => {
            grids.push(showFrame);
            show(last);
        };
    }

    /**
     * @param {string} name
     * @param {Options} options
     */
    function commandFor(name, options) {
        /** @param {string} text */
        const quoted = (text) => (/^[\w./+,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
        const words = Object.entries(options)
            .filter(([, value]) => value !== null && value !== false)
            .map(([option, value]) => (value === true ? `--${option}` : `--${option} ${quoted(String(value))}`));
        return ["wornpath simulate", name, ...words].join(" ");
    }

    /** @type {{name: string, options: Options, figures: (Note | Table | Chart | Grid)[]}} */
    const data = JSON.parse(d3.select("#data").text());
    const page = d3.select("main");
    /** @type {ReturnType<typeof addPlayer> | null} */
    let joinPlayer = null;
    for (const figure of data.figures) {
        joinPlayer = figure.kind === "grid" ? (joinPlayer ?? addPlayer(page, figure.frames)) : null;
        if (figure.kind === "note") {
            page.append("p").attr("class", "note").text(figure.note);
            continue;
        }
        const section = page.append("section").attr("class", figure.kind);
        section.append("h2").text(figure.title);
        if (figure.kind === "table") drawTable(section, figure);
        else if (figure.kind === "chart") drawChart(section, figure);
        else joinPlayer?.(drawGrid(section, figure));
        if (figure.note) section.append("p").text(figure.note);
    }
    d3.select("footer code").text(commandFor(data.name, data.options));
})();
