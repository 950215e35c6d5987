// Plays one clip, with its IMU trace and its score in step, and trims it.

import { call, request, shared } from "./api.js";
import { Chart } from "./chart.js";
import { placeDock } from "./dialogs.js";
import { $, el, say, when } from "./dom.js";
import { actionButtons, actionKeys, actionsFor, edit } from "./edits.js";

const HANDLE_PX = 10;
const GRAB_PX = 22;
const SEEK_S = 0.5;

let names = [];
let place = 0;
let clip = null; // its description, and what has arrived of its frames, rows and decisions
let actions = {};
let t = 0;
let playing = false;
let drawnAt = 0;
let chart = null;
let traces = null; // a picture of them, as they are drawn far less often than the playhead

export async function openPlayer(allNames, name) {
  names = allNames;
  await load(names.indexOf(name));
}

async function load(index) {
  if (index < 0 || index >= names.length) return;
  place = index;
  const opened = { ...(await description(names[index])), frames: [], rows: [], decisions: [], loadedS: 0 };
  if (index !== place) return;
  [clip, t, traces] = [opened, opened.span[0], null];
  if (!$("player").open) {
    $("player").showModal();
    $("play").focus();
    placeDock();
    requestAnimationFrame(animate);
  }
  setPlaying(true);
  describe();
  await receive(opened);
}

const description = async (name) => (await call("describe", { clips: [name] })).clips[0];

async function receive(opened) {
  const response = await request(`clips/${encodeURIComponent(opened.name)}/play`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    if (clip !== opened) return reader.cancel();
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const item of lines.map((line) => JSON.parse(line))) {
      if (item.type === "error") throw new Error(item.error);
      if (item.type === "imu") opened.rows = opened.rows.concat(item.rows);
      else opened[item.type === "frame" ? "frames" : "decisions"].push(item);
      opened.loadedS = Math.max(opened.loadedS, item.t ?? 0);
    }
    traces = null;
  }
  opened.loadedS = Infinity;
}

function describe() {
  const view = clip.state === "trashed" ? "trash" : clip.label && clip.state === "active" ? "labelled" : "new";
  const subject = { ...clip, names: [clip.name], view };
  // Once a clip is dealt with, the next one comes up.
  const thenNext = (action) => action && (async () => (await action()) && advance());
  actions = Object.fromEntries(Object.entries(actionsFor(subject)).map(([key, action]) => [key, thenNext(action)]));
  $("player-actions").replaceChildren(...actionButtons(subject, actions));
  $("player-title").textContent = clip.label ?? (clip.reason === "novel" ? "Something new" : "Unlabelled clip");
  $("player-note").textContent = `${place + 1} of ${names.length.toLocaleString()} · ${when(clip.wall_clock)}`;
  $("player-back").disabled = place === 0;
  $("player-next").disabled = place === names.length - 1;
  $("downloads").replaceChildren("Download:", ...["mp4", "csv", "mcap"].map(downloadLink));
}

function downloadLink(kind) {
  const file = `${clip.name}.${kind}`;
  return el("a", { id: `download-${kind}`, href: `api/clips/${encodeURIComponent(file)}`, download: file }, kind.toUpperCase());
}

const advance = () => (place + 1 < names.length ? load(place + 1) : $("player").close());

function setPlaying(on) {
  playing = on;
  $("play").querySelector("use").setAttribute("href", on ? "#i-pause" : "#i-play");
}

function seek(to) {
  setPlaying(false);
  t = Math.min(Math.max(to, 0), clip.duration_s);
}

async function trim(span) {
  try {
    await edit("trim", { clip: clip.name, span }, `Trimmed to ${(span[1] - span[0]).toFixed(1)} s.`);
  } finally {
    await reread();
  }
}

async function reread() {
  const shown = clip;
  if (!shown) return;
  Object.assign(shown, await description(shown.name));
  if (clip === shown) describe();
}

function animate(now) {
  if (!$("player").open) return;
  if (playing && t < clip.loadedS) t += Math.min(now - drawnAt, 100) / 1000;
  if (t > clip.duration_s) t = 0;
  drawnAt = now;
  const frame = clip.frames.findLast((candidate) => candidate.t <= t) ?? clip.frames[0];
  if (frame && $("frame").getAttribute("src") !== frame.url) $("frame").src = frame.url;
  const loaded = clip.loadedS === Infinity;
  $("frame").hidden = !frame;
  say("no-frame", !frame && (loaded ? "This clip has no video" : "Loading…"));
  say("clock", `${t.toFixed(1)} / ${clip.duration_s.toFixed(1)} s`);
  $("download-mp4").hidden = loaded && !frame;
  $("download-csv").hidden = loaded && !clip.rows.length;
  drawTimeline();
  requestAnimationFrame(animate);
}

function drawTraces() {
  chart = new Chart($("timeline"), 0, clip.duration_s, HANDLE_PX);
  const lanes = [
    clip.rows.length && ["acceleration", (top, height) => chart.axes(clip.rows, 1, top, height, 2)],
    clip.rows.length && ["rotation", (top, height) => chart.axes(clip.rows, 4, top, height, 0.5)],
    clip.decisions.some(({ score }) => score !== null) && ["familiarity", (...lane) => chart.scores(clip.decisions, ...lane)],
  ].filter(Boolean);
  const height = chart.height / lanes.length;
  lanes.forEach(([title, draw], at) => {
    draw(at * height, height);
    if (at) chart.box(0, at * height, chart.width, 1, "line");
    chart.text(title, HANDLE_PX + 4, at * height + 12);
  });
  traces = el("canvas", { width: $("timeline").width, height: $("timeline").height });
  traces.getContext("2d").drawImage($("timeline"), 0, 0);
}

function drawTimeline() {
  if (!traces || chart.width !== $("timeline").clientWidth) drawTraces();
  const [start, end] = clip.span.map(chart.x);
  const { width, height } = chart;
  chart.pen.clearRect(0, 0, width, height);
  chart.pen.drawImage(traces, 0, 0, width, height);
  chart.box(0, 0, start, height, "muted", 0.22);
  chart.box(end, 0, width - end, height, "muted", 0.22);
  for (const [edge, grip] of [[start, start - HANDLE_PX], [end, end]]) {
    chart.box(edge - 1, 0, 2, height, "accent");
    chart.box(grip, height / 2 - 20, HANDLE_PX, 40, "accent");
  }
  chart.box(chart.x(t) - 1, 0, 2, height, "text");
}

$("timeline").onpointerdown = (down) => {
  const timeline = $("timeline");
  const handle = clip.span.findIndex((edge) => Math.abs(chart.x(edge) - down.offsetX) < GRAB_PX);
  const before = clip.span;
  timeline.setPointerCapture(down.pointerId);
  seek(chart.t(down.offsetX));
  timeline.onpointermove = ({ offsetX }) => {
    seek(chart.t(offsetX));
    if (handle >= 0 && Math.abs(offsetX - down.offsetX) > 2) clip.span = handle ? [before[0], t] : [t, before[1]];
  };
  timeline.onpointerup = timeline.onpointercancel = ({ type }) => {
    timeline.onpointermove = timeline.onpointerup = timeline.onpointercancel = null;
    if (type === "pointercancel") clip.span = before;
    return clip.span !== before && trim(clip.span);
  };
};

const controls = {
  " ": ($("play").onclick = $("frame").onclick = () => setPlaying(!playing)),
  "[": ($("trim-start").onclick = () => trim([t, clip.span[1]])),
  "]": ($("trim-end").onclick = () => trim([clip.span[0], t])),
  j: ($("player-next").onclick = () => load(place + 1)),
  k: ($("player-back").onclick = () => load(place - 1)),
  arrowleft: () => seek(t - SEEK_S),
  arrowright: () => seek(t + SEEK_S),
};
export const playerKeys = () => ({ ...controls, ...actionKeys(actions) });

$("player-close").onclick = () => $("player").close();
$("player").addEventListener("close", () => {
  if (!$("player").open) clip = null;
  placeDock();
});
shared.addEventListener("undone", reread);
