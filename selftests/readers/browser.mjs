// SPDX-License-Identifier: GPL-2.0
// browser.mjs PAGE SCREENSHOT: click through the page in Chromium, and print what it showed.
import puppeteer from "puppeteer-core";

const browser = await puppeteer.launch({
	executablePath: "/usr/bin/chromium", args: process.getuid() ? [] : ["--no-sandbox"],
});
const page = await browser.newPage();
const seen = { faults: [], fetched: [] };
const text = selector => page.$eval(selector, node => node.innerText);

page.on("pageerror", error => seen.faults.push(String(error)));
page.on("console", message => seen.faults.push(message.text()));
page.on("dialog", dialog => seen.faults.push("dialog") && dialog.dismiss());
page.on("request", request => seen.fetched.push(request.url()));
await page.setViewport({ width: 1280, height: 900 });
await page.goto(`file://${process.argv[2]}`);

async function clickCell(better) {
	const cells = await page.$$(".cell");
	const heights = await page.$$eval(".cell", cells => cells.map(cell => cell.y.baseVal.value));

	await cells[heights.indexOf(better(...heights))].click();
	await (await page.$$(".request")).pop().click();
	return text("#waterfall");
}

seen.fastest = await clickCell(Math.max);
await page.$eval("#heatmap", map => map.focus());
await page.keyboard.press("ArrowUp");
seen.above = await text("#waterfall");
seen.slowest = await clickCell(Math.min);
await page.screenshot({ path: process.argv[3], fullPage: true });

await page.click("summary");
seen.verdict = await text("#verdict");
seen.omitted = await text("#omitted");
seen.all = await text("body");
seen.images = (await page.$$("img")).length;
console.log(JSON.stringify(seen));
await browser.close();
