// SPDX-License-Identifier: GPL-2.0
// @ts-check
// Draws the page from its data.  Users' text only ever becomes text nodes, through element().
"use strict";

/**
 * The members are those of Documentation/json.rst, and of html.c.
 * @typedef {Record<string, number>} Stages
 * @typedef {{pid?: number, comm?: string, cgroup?: string, how?: string, link?: string}} Task
 * @typedef {{stage: string, at_ns: number, for_ns: number, waker?: string}} Segment
 * @typedef {{op: string, device?: string, sector?: number, bytes: number, link: string,
 *	error?: string, queued_ns?: number, issued_ns?: number, completed_ns?: number,
 *	submitter?: Task}} Io
 * @typedef {Task & {id: number, op: string, at_ns: number, latency_ns: number, result: number,
 *	path?: string, device?: string, error?: string, span?: string, stack?: string[],
 *	stages: Stages, segments: Segment[], segments_omitted?: number, ios?: Io[],
 *	ios_omitted?: number, culprit?: Task, self_inflicted?: Task,
 *	durability?: {state: string, error?: string, trigger?: string, triggered_by?: Task,
 *		segments?: Segment[]}}} Call
 * @typedef {{stage: string, summary: string, share: number, gain?: number, device?: string,
 *	advice: string, culprit?: Task, self_inflicted?: Task}} Verdict
 * @typedef {{percentiles_ns?: Stages, bounds?: Record<string, string>, stages?: Stages}} Sums
 * @typedef {{name: string, parent: string, summary: string, meaning: string}} Stage
 * @typedef {{x: number, y: number, calls: number, top: number[], rect?: Element}} Cell
 * @typedef {Node | string | false | undefined} Child
 */

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @type {{name: string, filtered: boolean, sample?: string, start_unix_ns: number, events: number,
 *	attachments: number, stages: Stage[], settings: Record<string, string>,
 *	settings_omitted: number, losses: Record<string, number>, requests: Call[],
 *	counts: {retained: number, lost: number, cut_short?: boolean, retained_only?: boolean},
 *	heatmap: {origin_ns: number, column_ns: number, floors_ns: number[], cells: number[][]},
 *	totals: Sums & {requests: number, bytes: number, errors: number, latency_ns: number,
 *		max_ns?: number, verdict?: Verdict, slowest?: Sums & {verdict?: Verdict},
 *		durability: Sums & {bytes: Record<string, number>}}}}
 */
const data = JSON.parse(byId("data").textContent ?? "");
const { totals, heatmap } = data;

/* Words and colours */

/** Controls and direction overrides are spelt out.  @param {string} text */
const visible = text => text.replace(
	/[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, c => {
		const code = c.charCodeAt(0);

		return (code > 255 ? "\\u" : "\\x") + code.toString(16).padStart(code > 255 ? 4 : 2, "0");
	});

/** @param {number} value @param {number} base @param {string[]} units */
function measure(value, base, units) {
	let unit = 0;

	for (; Math.abs(value) >= base - 0.5 && unit + 1 < units.length; unit++)
		value /= base;
	return `${Math.abs(value) < 1000 ? Number(value.toPrecision(3)) : Math.round(value)} ${units[unit]}`;
}

/** @param {number} ns */
const time = ns => ns ? measure(ns, 1000, ["ns", "µs", "ms", "s"]) : "0";
/** @param {number} n */
const bytes = n => measure(n, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
/** @param {number} n */
const count = n => n.toLocaleString("en");
/** @param {number} n @param {string} noun */
const several = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
/** @param {number} share */
const percent = share => !share ? "" : share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
/** @param {number[]} values */
const sum = values => values.reduce((a, b) => a + b, 0);
/** @param {string} text */
const capital = text => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {Task} t */
const task = t => `${t.comm ?? "?"}[${t.pid ?? "?"}]${t.cgroup && t.cgroup !== "/" ? ` in ${t.cgroup}` : ""}`;

/** @param {Sums} sums @param {string} key */
function percentile(sums, key) {
	const bound = sums.bounds?.[key];

	return (bound ? bound === "at_most" ? "< " : "> " : "") + time(sums.percentiles_ns?.[key] ?? 0);
}

const stages = new Map(data.stages.map(stage => [stage.name, stage]));
const layers = data.stages.filter(stage => !stage.parent).map(stage => stage.name).sort();
/* A layer with stages below it has a colour, by the alphabet; the rest are grey. */
const groups = layers.filter(layer => data.stages.some(stage => stage.parent === layer));
const PALETTE = ["#9467d6", "#1fa187", "#dc4759", "#e8892b", "#d264b0", "#8a9a1c", "#3f7fdb"];

/** A stage and those above it.  @param {string} name @returns {string[]} */
function lineage(name) {
	const names = [];

	for (; name && names.length < stages.size; name = stages.get(name)?.parent ?? "")
		names.push(name);
	return names;
}

/** @param {string} name */
const layerOf = name => lineage(name).pop() ?? name;
/** @param {string} name */
const colourOf = name => PALETTE[groups.indexOf(layerOf(name))] ?? "#8791a0";

/* Elements */

/** @param {string} tag @param {string} className @param {...Child} children */
function element(tag, className, ...children) {
	const node = document.createElement(tag);

	node.className = className;
	for (const child of children)
		if (child)
			node.append(typeof child === "string" ? visible(child) : child);
	return node;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes, text = "") {
	const node = document.createElementNS("http://www.w3.org/2000/svg", tag);

	for (const [name, value] of Object.entries(attributes))
		node.setAttribute(name, String(value));
	node.textContent = text;
	return node;
}

/** @param {string} className @param {string} colour */
function painted(className, colour) {
	const node = element("i", className);

	node.style.background = colour;
	return node;
}

/** A table cell with bars.  @param {...[number, number, string]} bars from, width and colour */
function track(...bars) {
	return element("td", "track", ...bars.filter(([, width]) => width > 0).map(([from, width, colour]) => {
		const bar = painted("", colour);

		bar.style.left = `${96 * Math.max(from, 0)}%`;
		bar.style.width = `${96 * Math.min(width + Math.min(from, 0), 1)}%`;
		return bar;
	}));
}

/** @param {...string} titles those that end in a space are over numbers */
const headings = (...titles) => element("tr", "", ...titles.map(
	title => element("th", title.endsWith(" ") ? "number" : "", title)));

/* The verdict */

/** @param {{culprit?: Task, self_inflicted?: Task}} subject */
function blame({ culprit, self_inflicted }) {
	const who = culprit ?? self_inflicted;

	return who && element("p", culprit ? "culprit" : "",
		element("b", "", culprit ? "Behind " : "The program is slowing itself: "),
		`${task(who)}${who.how ? `, which ${who.how}` : ""} (${who.link}).`);
}

/** @param {string} title @param {Verdict} verdict */
function verdictCard(title, verdict) {
	const gain = verdict.gain ?? Infinity;
	const card = element("div", "",
		element("div", "kicker", title),
		element("h3", "", capital(verdict.summary || verdict.stage),
			verdict.device && `, on ${verdict.device}`),
		element("p", "", `${percent(verdict.share)} of the time is in ${verdict.stage}. `,
			`Without it these calls would be ${gain >= 1000 ? "over 1000" :
				`up to ${gain.toFixed(gain < 9.95 ? 1 : 0)}`}× faster.`),
		blame(verdict),
		verdict.advice && element("p", "", element("b", "", "Try "), verdict.advice));

	card.style.borderColor = colourOf(verdict.stage);
	return card;
}

function drawSummary() {
	const tail = totals.slowest?.verdict;
	const began = new Date(data.start_unix_ns / 1e6).toISOString().slice(0, 19).replace("T", " ");
	const figures = [
		["Requests", count(totals.requests)], ["Written", bytes(totals.bytes)],
		["Inside calls", time(totals.latency_ns)], ["p50", percentile(totals, "p50")],
		["p99", percentile(totals, "p99")], ["Slowest", time(totals.max_ns ?? 0)],
		["Failed", count(totals.errors)],
		["Lost", data.counts.cut_short ? "unknown" : count(data.counts.lost)],
	];
	const warnings = [
		data.counts.cut_short && "The recording is cut short: this is of the requests that it holds.",
		data.filtered && "This page has only the requests that passed the export's filters.",
		data.sample && `${data.sample} ${data.counts.retained_only ?
			"The whole page is of those alone." :
			"The heat map has those alone; the verdict and the figures count every call."}`,
		...Object.entries(data.losses).map(([name, n]) => `Lost while recording: ${count(n)} ${name}.`),
	];

	document.title = byId("title").textContent = `iospan: ${visible(data.name)}`;
	byId("origin").textContent = visible([
		data.settings["run.command"], data.settings["host.name"], data.settings["kernel.release"],
		`${began} UTC`,
	].filter(part => part && part !== "(none)").join(" · "));
	byId("warnings").append(...warnings.filter(Boolean).map(text => element("p", "", text)));
	byId("verdict").append(totals.verdict ? verdictCard("Bottleneck", totals.verdict) : "No requests.");
	if (tail && tail.stage !== totals.verdict?.stage)
		byId("verdict").append(verdictCard("In the slowest 1%", tail));
	byId("figures").append(...figures.map(([name, value]) =>
		element("div", "", element("dt", "", name), element("dd", "", value))));
}

/* Stage trees */

/** Each stage with those below it.  @param {Stages} own */
function rolledUp(own) {
	/** @type {Map<string, number>} */
	const whole = new Map();

	for (const [stage, ns] of Object.entries(own))
		for (const name of lineage(stage))
			whole.set(name, (whole.get(name) ?? 0) + ns);
	return whole;
}

/** @param {Stages[]} sets a pair of columns each; the first orders the rows */
function treeRows(sets) {
	const columns = sets.map(set => ({ whole: rolledUp(set), all: sum(Object.values(set)) }));
	const sizes = [...columns[0].whole].sort((a, b) => b[1] - a[1]);

	/** @param {string} parent @param {number} depth @returns {HTMLElement[]} */
	const below = (parent, depth) => sizes.filter(([name]) => stages.get(name)?.parent === parent)
		.flatMap(([name, ns]) => {
			const label = element("td", "name", name);

			label.style.paddingLeft = `${16 * depth}px`;
			label.title = visible(stages.get(name)?.meaning ?? "");
			return [element("tr", depth ? "" : "group", label, element("td", "number", time(ns)),
				...columns.flatMap(({ whole, all }) => {
					const share = (whole.get(name) ?? 0) / all;

					return [element("td", "number", percent(share)),
						track([0, share, colourOf(name) + (depth ? "99" : "")])];
				}),
				element("td", "dim", stages.get(name)?.summary)), ...below(name, depth + 1)];
		});

	return below("", 0);
}

function drawTrees() {
	const { durability } = totals;
	const states = Object.entries(durability.bytes).filter(([, n]) => n);

	byId("tree").append(headings("Stage", "Time ", "", "All calls", "", "Slowest 1%", ""),
		...treeRows([totals.stages ?? {}, totals.slowest?.stages ?? {}]));
	if (states.length)
		byId("durability").append(element("h2", "", "How long until the data was safe"),
			element("p", "", durability.percentiles_ns &&
				`p50 ${percentile(durability, "p50")}, p99 ${percentile(durability, "p99")}. `,
				`At the end: ${states.map(([state, n]) => `${bytes(n)} ${state}`).join(", ")}. `,
				element("span", "dim", "Stores through mmap and earlier data are not counted.")),
			element("table", "", durability.stages && headings("Stage", "Mean ", "", "By bytes", ""),
				...treeRows([durability.stages ?? {}])));
}

/* One request */

/** @param {string} name @param {number} at @param {number} ns @param {HTMLElement} bars */
const spanRow = (name, at, ns, bars, remark = "") => element("tr", "", element("td", "name", name),
	element("td", "number dim", time(at)), element("td", "number", time(ns)), bars,
	element("td", "", remark));

/** @param {Segment[]} segments @param {number} axis */
const segmentRows = (segments, axis) => segments.map(s => spanRow(s.stage, s.at_ns, s.for_ns,
	track([s.at_ns / axis, s.for_ns / axis, colourOf(s.stage)]),
	s.for_ns < axis / 20 ? "" : `${stages.get(s.stage)?.summary}${s.waker ? `; woken by ${s.waker}` : ""}`));

/** @param {Io} io @param {number} axis */
function ioRow(io, axis) {
	const queued = io.queued_ns ?? io.issued_ns ?? 0, issued = io.issued_ns ?? queued;
	const completed = io.completed_ns ?? issued;

	return spanRow(`${io.device ?? "?"} ${io.op}`, queued, completed - queued,
		track([queued / axis, (issued - queued) / axis, colourOf("block")],
			[issued / axis, (completed - issued) / axis, colourOf("device")]),
		[io.bytes && bytes(io.bytes), io.submitter && `by ${io.submitter.comm}`, io.error,
			io.link === "inferred" && "(inferred)"].filter(Boolean).join(" "));
}

/** @param {Call} r */
const describe = r => `${r.op}${r.error ? ` (${r.error})` : r.op === "write" ? ` ${bytes(r.result)}` : ""} ${r.path ?? ""}`;

/** @param {Call} r */
function drawWaterfall(r) {
	const later = r.durability?.segments ?? [], ios = r.ios ?? [];
	const axis = Math.max(r.latency_ns, ...later.map(s => s.at_ns + s.for_ns),
		...ios.map(io => io.completed_ns ?? 0));
	const table = element("table", "", headings("The call", "At ", "For ", `0 to ${time(r.latency_ns)}`, ""),
		...segmentRows(r.segments, r.latency_ns));
	const fate = r.durability;

	if (r.segments_omitted)
		table.append(headings(`${count(r.segments_omitted)} more; in all`, "", "For ", "", ""),
			...segmentRows(Object.entries(r.stages).map(
				([stage, for_ns]) => ({ stage, at_ns: 0, for_ns })), r.latency_ns));
	if (later.length)
		table.append(headings("Its data", "At ", "For ", `0 to ${time(axis)}`, ""),
			...segmentRows(later, axis));
	if (ios.length)
		table.append(headings("Its I/O", "At ", "For ", `0 to ${time(axis)}`,
			r.ios_omitted ? `and ${count(r.ios_omitted)} more` : ""), ...ios.map(io => ioRow(io, axis)));
	byId("waterfall").replaceChildren(element("div", "",
		element("h2", "", `#${r.id} ${describe(r)}, ${time(r.latency_ns)}`),
		element("p", "dim", `${task(r)}, ${time(heatmap.origin_ns + r.at_ns)} into the recording`,
			r.device && `, on ${r.device}`, r.span && `, in the span ${r.span}`, "."),
		blame(r),
		fate && element("p", "", "Its data is ", element("b", "", fate.state),
			fate.error && ` (${fate.error})`,
			fate.trigger && `; writeback was started by: ${fate.trigger}`,
			fate.triggered_by && `, ${task(fate.triggered_by)}`, "."),
		table,
		r.stack && element("p", "dim", `Asleep in ${r.stack.join(" ← ")}`)));
}

/* The heat map, and the requests of a cell */

/** @type {Cell[]} */
const cells = heatmap.cells.map(([x, y, calls, ...top]) => ({ x, y, calls, top }));
const requests = data.requests.sort((a, b) => b.latency_ns - a.latency_ns);
/** @type {Cell | undefined} */
let chosen;

/** @param {Cell} cell */
const latencies = cell => `${time(heatmap.floors_ns[cell.y])} to ${time(heatmap.floors_ns[cell.y + 1])}`;
/** @param {Cell} cell */
const timeIn = cell => cell.calls * heatmap.floors_ns[cell.y];
/** @param {number} x */
const columnStart = x => heatmap.origin_ns + x * heatmap.column_ns;
/** @param {Cell} cell */
const mainStage = cell => data.stages[cell.top[0]]?.name ?? "";

/** @param {Call} r */
function requestButton(r) {
	const button = element("button", "request", element("b", "", time(r.latency_ns)),
		element("span", "", describe(r), element("span", "dim", ` ${r.comm ?? ""}`)),
		element("span", "strip", ...Object.entries(r.stages).map(([stage, ns]) => {
			const part = painted("", colourOf(stage));

			part.style.width = `${100 * ns / r.latency_ns}%`;
			return part;
		})));

	button.onclick = () => {
		document.querySelector(".request.chosen")?.classList.remove("chosen");
		button.classList.add("chosen");
		drawWaterfall(r);
	};
	return button;
}

/** @param {Cell} [cell] none for the slowest of all */
function choose(cell) {
	const listed = !cell ? requests.slice(0, 50) : requests.filter(r =>
		Math.floor(r.at_ns / heatmap.column_ns) === cell.x &&
		r.latency_ns >= heatmap.floors_ns[cell.y] && r.latency_ns < heatmap.floors_ns[cell.y + 1]);
	const buttons = listed.map(requestButton);

	chosen?.rect?.classList.remove("chosen");
	chosen = cell;
	chosen?.rect?.classList.add("chosen");
	byId("reset").hidden = !cell;
	byId("list-title").textContent = cell ? latencies(cell) : "The slowest requests";
	byId("list-note").textContent = !cell ? "" :
		`${several(cell.calls, "call")} at ${time(Math.max(columnStart(cell.x), 0))}` +
		(listed.length < cell.calls ? `; the page holds the slowest ${count(listed.length)}.` : ".");
	byId("requests").replaceChildren(...buttons);
	byId("waterfall").replaceChildren();
	buttons[0]?.click();
}

/** @param {Cell} cell @param {MouseEvent} event */
function showTip(cell, event) {
	const tip = byId("tip"), map = byId("map").getBoundingClientRect();
	const x = event.clientX - map.left, lines = [`${several(cell.calls, "call")} of ${latencies(cell)}`];

	for (let i = 0; i < cell.top.length; i += 2)
		if (cell.top[i + 1])
			lines.push(`${percent(cell.top[i + 1] / 1000)} ${visible(data.stages[cell.top[i]].name)}`);
	tip.textContent = lines.join("\n");
	tip.hidden = false;
	tip.style.left = `${x > map.width / 2 ? x - tip.offsetWidth - 14 : x + 14}px`;
	tip.style.top = `${event.clientY - map.top + 14}px`;
}

/** Round numbers in a range, at most so many.  @param {number} from @param {number} to @param {number} most */
function ticks(from, to, most) {
	const power = 10 ** Math.floor(Math.log10((to - from) / most));
	const step = power * ([1, 2, 5].find(n => (to - from) / (power * n) <= most) ?? 10);
	const first = Math.ceil(Math.max(from, 0) / step);

	return Array.from({ length: Math.max(Math.floor(to / step) - first + 1, 0) }, (_, i) => (first + i) * step);
}

function drawHeatmap() {
	const svg = byId("heatmap"), byLayer = /** @type {HTMLSelectElement} */ (byId("colouring")).value === "layer";
	const xs = cells.map(cell => cell.x), ys = cells.map(cell => cell.y);
	const left = Math.min(...xs), bottom = Math.max(Math.min(...ys) - 1, 0);
	const columns = Math.max(Math.max(...xs) - left + 1, 32), rows = Math.max(Math.max(...ys) - bottom + 2, 10);
	const MARGIN = 52, HEIGHT = 260, width = svg.clientWidth - MARGIN - 16;
	const dx = width / columns, dy = HEIGHT / rows, most = Math.max(...cells.map(cell => cell.calls));
	const longest = Math.max(...cells.map(timeIn));
	const from = columnStart(left), to = columnStart(left + columns);

	svg.setAttribute("height", String(HEIGHT + 28));
	svg.replaceChildren();
	/* Rows begin at 1 and 1.5 times a power of two, and the axis is drawn as they are. */
	for (let ns = 1; ns < heatmap.floors_ns[bottom + rows]; ns *= 10) {
		const power = Math.floor(Math.log2(ns));
		const y = 6 + HEIGHT - dy * (2 * (power + ns / 2 ** power - 1) - bottom);

		if (y <= 6 + HEIGHT)
			svg.append(shape("line", { x1: MARGIN, x2: MARGIN + width, y1: y, y2: y }),
				shape("text", { x: MARGIN - 8, y: y + 4, "text-anchor": "end" }, time(ns)));
	}
	for (const ns of ticks(from, to, width / 90)) {
		const x = MARGIN + width * (ns - from) / (to - from);

		svg.append(shape("line", { x1: x, x2: x, y1: 6, y2: HEIGHT + 10 }),
			shape("text", { x, y: HEIGHT + 23, "text-anchor": "middle" },
				to < 1e9 ? time(ns) : `${Number((ns / 1e9).toPrecision(9))} s`));
	}
	for (const cell of cells) {
		const weight = byLayer ? Math.sqrt(timeIn(cell) / longest) : Math.log(1 + cell.calls) / Math.log(1 + most);
		const rect = cell.rect = shape("rect", {
			class: cell === chosen ? "cell chosen" : "cell", rx: 1.5,
			x: MARGIN + dx * (cell.x - left), y: 6 + HEIGHT - dy * (cell.y - bottom + 1),
			width: Math.max(dx - 1, 1), height: Math.max(dy - 1, 1),
			fill: byLayer ? colourOf(mainStage(cell)) : "var(--accent)",
			"fill-opacity": byLayer ? 0.4 + 0.6 * weight : 0.1 + 0.9 * weight,
		});

		rect.onclick = () => choose(cell);
		rect.onmousemove = event => showTip(cell, event);
		rect.onmouseleave = () => byId("tip").hidden = true;
		svg.append(rect);
	}
	byId("legend").replaceChildren(
		...layers.filter(layer => byLayer && cells.some(cell => layerOf(mainStage(cell)) === layer))
			.map(layer => element("span", "", painted("swatch", colourOf(layer)), layer)),
		element("span", "dim", byLayer ? "stronger is more time" : `stronger is more calls, up to ${count(most)}`));
}

/** The nearest cell in an arrow key's direction.  @param {KeyboardEvent} event */
function move(event) {
	const [dx, dy] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key] ?? [];
	const here = chosen ?? { x: cells[0].x - (dx ?? 0), y: cells[0].y - (dy ?? 0) };
	/** @param {Cell} cell */
	const distance = cell => Math.abs(cell.x - here.x) * (dx ? 1 : 4) + Math.abs(cell.y - here.y) * (dy ? 1 : 4);

	if (dx === undefined)
		return;
	event.preventDefault();
	choose(cells.filter(cell => (cell.x - here.x) * dx + (cell.y - here.y) * dy > 0)
		.sort((a, b) => distance(a) - distance(b))[0] ?? chosen);
}

function drawFooter() {
	const absent = sum(cells.map(cell => cell.calls)) - requests.length;
	const omitted = [
		absent && `the waterfalls of ${several(absent, "request")}, which the heat map still counts`,
		data.events && several(data.events, "tracepoint event"),
		data.attachments && several(data.attachments, "attachment"),
		data.settings_omitted && several(data.settings_omitted, "setting"),
	].filter(Boolean);

	byId("settings").append(...Object.entries(data.settings).map(([name, value]) =>
		element("tr", "", element("td", "", name), element("td", "", value))));
	byId("omitted").textContent = `This page holds ${several(requests.length, "request")} in full. ` +
		(omitted.length ? `Left out, and in the recording: ${omitted.join("; ")}.` : "Nothing is left out.");
}

drawSummary();
drawTrees();
drawFooter();
byId("drill").style.display = cells.length ? "" : "none";
if (cells.length) {
	drawHeatmap();
	choose();
	onresize = byId("colouring").onchange = drawHeatmap;
	byId("heatmap").onkeydown = move;
	byId("reset").onclick = () => choose();
}
