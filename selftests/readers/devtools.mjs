// SPDX-License-Identifier: GPL-2.0
// devtools.mjs TRACE: what Chrome DevTools' trace engine makes of it, as JSON.
import fs from "node:fs";

// The engine is written for a current browser, and Debian's node lacks these.
Promise.withResolvers ??= () => {
	const it = {};
	it.promise = new Promise((resolve, reject) => Object.assign(it, { resolve, reject }));
	return it;
};
await import("@paulirish/trace_engine/analyze-trace.mjs");
const Trace = await import("@paulirish/trace_engine");

const model = Trace.TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(fs.readFileSync(process.argv[2], "utf8")).traceEvents);
const { Renderer, Flows } = model.parsedTrace().data;

const stages = [];
for (const process of Renderer.processes.values())
	for (const thread of process.threads.values())
		for (const event of thread.entries.filter(event => event.cat === "stage"))
			stages.push({
				name: event.name, dur: event.dur, thread: thread.name,
				parent: Renderer.entryToNode.get(event)?.parent?.entry.name,
			});
console.log(JSON.stringify({ stages, flows: Flows.flows.map(flow => flow.map(event => event.name)) }));
