// Polls the list of jobs, and shows the one that the address names, or else the latest that is running.

import { chart } from "./chart.js";
import { html, show } from "./dom.js";
import { brief, bytes, clock, count, duration, secondsBetween } from "./format.js";
import { drawGraph } from "./graph.js";

const byId = (id) => document.getElementById(id);
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const titleOf = (job) => (job.id ? `Job ${job.id}` : "Query");
const badge = (text, tone) => html("span", { class: `badge ${tone}` }, text);
const stateOf = (job) => (job.problems.length ? "unhealthy" : job.recovering && job.state === "running" ? "recovering" : job.state);

function jobLink(job, chosen) {
  return html("a", { href: `#${job.key}`, "aria-current": job === chosen },
    html("b", {}, job.name), html("small", {}, titleOf(job)), badge(stateOf(job), stateOf(job)));
}

function figures(job) {
  const figure = (name, value, note, tone = "") =>
    html("div", {}, html("dt", {}, name), html("dd", { class: tone }, value), html("dd", { class: "note" }, note));
  const outputs = job.nodes.filter((node) => node.role === "output");
  const busy = job.busySince ? secondsBetween(job.busySince, job.until) : 0;
  const skipped = job.bad + job.late, saved = job.checkpoints, disk = sum(job.nodes, (node) => node.stateDisk);
  return [
    figure("Batch", count(job.batch), busy > 2 ? `the next has run for ${duration(busy)}` : `every ${duration(job.interval)}`),
    figure("Read", count(job.total.records), "records"),
    figure("Emitted", count(sum(outputs, (node) => node.rows)), "changes"),
    figure("State", bytes(sum(job.nodes, (node) => node.stateBytes)), `${count(sum(job.nodes, (node) => node.stateRows))} rows${disk ? ` · ${bytes(disk)} on disk` : ""}`),
    figure("Skipped", count(skipped), `${count(job.bad)} bad · ${count(job.late)} late`, skipped ? "warning" : ""),
    saved.count
      ? figure("Checkpoint", `batch ${count(saved.batch)}`, `${clock(saved.at)} · ${bytes(saved.bytes)} in ${duration(saved.took)}`)
      : figure("Checkpoint", saved.enabled ? "none yet" : "off", ""),
  ];
}

function charts(job) {
  const periods = job.history, batches = sum(periods, (p) => p.batches) || 1;
  const seconds = (p) => Math.max(secondsBetween(p.from, p.to), 0.001);
  const rate = sum(periods, (p) => p.records) / (sum(periods, seconds) || 1);
  const perBatch = (title, field) => chart({
    title, periods, value: (p) => p[field] / p.batches, word: duration,
    note: `mean ${duration(sum(periods, (p) => p[field]) / batches)}`,
  });
  // The last period may be too short for its rate to mean much.
  const whole = periods.length > 1 && seconds(periods.at(-1)) < 1 ? periods.slice(0, -1) : periods;
  return [
    chart({ title: "Input rate", periods: whole, value: (p) => p.records / seconds(p), word: brief, note: `mean ${brief(rate)} records/s` }),
    perBatch("Processing time", "processing"),
    perBatch("Scheduling delay", "delay"),
  ];
}

function inputStatus(input, job) {
  if (input.trouble) return html("span", { class: "warning" }, input.trouble);
  if (input.ended) return "ended";
  if (input.done < input.total) return `${bytes(input.done)} of ${bytes(input.total)}`;
  if (job.state !== "running") return "stopped";
  if (input.stall) return html("span", { class: "warning" }, "watermark held back");
  return input.idle ? "idle" : "reading";
}

function inputRow(input, job) {
  const cell = (content, kind = "") => html("td", { class: kind }, content || "–");
  return html("tr", {},
    cell(input.name), cell(count(input.records), "number"), cell(input.lagging && count(input.lag), "number"),
    cell(input.watermark), cell(input.watermark && input.heldBy), cell(inputStatus(input, job)));
}

function showJob(job) {
  const age = duration(secondsBetween(job.started, job.until));
  const state = stateOf(job);
  show("title", html("h1", {}, job.name), badge(state, state),
    html("span", { class: "note" }, `${titleOf(job)} · started at ${clock(job.started)} · ${age}`));
  const error = job.error || job.problems.map((problem) => `Since ${clock(problem.since)}: ${problem.text}`).join("\n");
  byId("error").hidden = !error;
  show("error", document.createTextNode(error));
  const stalls = job.inputs.filter((input) => input.stall);
  byId("stalls").hidden = !stalls.length;
  show("stalls", ...stalls.map(({ name, stall }) => html("p", {}, `${name}: ${stall.problem}; ${stall.remedy}.`)));
  show("figures", ...figures(job));
  show("charts", ...charts(job));
  show("inputs", ...job.inputs.map((input) => inputRow(input, job)));
  drawGraph(byId("graph"), job.nodes);
}

async function get(path) {
  const response = await fetch(path);
  return response.json();
}

async function refresh() {
  const jobs = (await get("jobs")).reverse();
  const chosen = jobs.find((job) => `#${job.key}` === location.hash) ?? jobs.find((job) => job.state === "running") ?? jobs[0];
  const job = chosen && (await get(`jobs/${chosen.key}`));
  show("jobs", ...jobs.map((each) => jobLink(each, chosen)));
  byId("empty").hidden = Boolean(job);
  byId("job").hidden = !job;
  if (job) showJob(job);
}

async function update() {
  byId("offline").hidden = await refresh().then(() => true, () => false);
}

async function poll() {
  if (!document.hidden) await update();
  setTimeout(poll, 1000);
}

addEventListener("hashchange", update);
poll();
