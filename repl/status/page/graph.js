// The DStreamGraph, from inputs on the left to outputs on the right.

import { html, svg } from "./dom.js";
import { brief, bytes, rows } from "./format.js";

// layOut gives each node a column after its parents', and the lane of the first child that has it first.
function layOut(nodes) {
  const places = [];
  for (const node of nodes) places.push({ column: 1 + Math.max(0, ...node.parents.map((p) => places[p].column)) });
  let lanes = 0;
  const visit = (i, lane) => {
    if (places[i].lane) return;
    places[i].lane = lane ?? ++lanes;
    nodes[i].parents.forEach((parent, nth) => visit(parent, nth === 0 ? places[i].lane : undefined));
  };
  nodes.forEach((node, i) => node.role === "output" && visit(i));
  return places;
}

function box(node, place) {
  const detail = node.role === "output" ? node.label : node.label.slice(node.kind.length).replace(/^:? /, "");
  const element = html("div", { class: `node ${node.role}`, title: node.label },
    html("b", {}, node.kind), html("code", {}, detail), html("span", {}, rows(node.rows)));
  if (node.keeps) {
    element.append(html("span", { class: "state" }, `keeps ${brief(node.stateRows)} · ${bytes(node.stateBytes)}`));
    if (node.stateDisk) element.append(html("span", { class: "state" }, `${bytes(node.stateDisk)} on disk`));
  }
  element.style.gridArea = `${place.lane} / ${place.column}`;
  return element;
}

// edge keeps to the lower of two lanes, which is free, and bends in the gap between two columns.
function edge(from, to, gap) {
  const middle = (element) => element.offsetTop + element.offsetHeight / 2;
  const [x1, y1, x2, y2] = [from.offsetLeft + from.offsetWidth, middle(from), to.offsetLeft, middle(to)];
  const bend = y2 > y1 ? x1 : x2 - gap, half = bend + gap / 2 - 3;
  return svg("path", { d: `M${x1} ${y1}H${bend}C${half} ${y1} ${half} ${y2} ${bend + gap - 6} ${y2}H${x2}m-5 -4l5 4l-5 4` });
}

let resizing;

export function drawGraph(container, nodes) {
  const places = layOut(nodes);
  const boxes = nodes.map((node, i) => box(node, places[i]));
  const edges = svg("svg", {});
  container.replaceChildren(edges, ...boxes);
  const gap = parseFloat(getComputedStyle(container).columnGap);
  const connect = () => edges.replaceChildren(...nodes.flatMap((node, i) => node.parents.map((p) => edge(boxes[p], boxes[i], gap))));
  connect();
  resizing?.disconnect();
  resizing = new ResizeObserver(connect);
  resizing.observe(container);
}
