// The Live view: what the running loop sees and decides.

import { call, overview, repeat, sleep } from "./api.js";
import { Chart } from "./chart.js";
import { askName, toast } from "./dialogs.js";
import { $, el, meter, percent, quoted, say } from "./dom.js";

const POLL_MS = 400;
const HISTORY_S = 60;
const STALE_S = 2;
const COUNTDOWN_S = 3;
const CAPTION_PX = 110;
const MODALITIES = { rgb: "Camera", acc: "Accelerometer", gyro: "Gyroscope" };

let decisions = [];
let pid = null;
let countdown = null;

async function update() {
  if ($("live").hidden) return;
  // A failure shows in the notice that the overview keeps up.
  const live = await call(`live?after=${decisions.at(-1)?.t ?? -1}`).catch(() => null);
  $("running").hidden = !live?.running;
  $("stopped").hidden = !live || live.running;
  if (!live?.running) return;
  const newest = decisions.at(-1)?.t ?? -1;
  const restarted = newest >= 0 && (live.pid !== pid || live.t + STALE_S < newest);
  const all = restarted ? [] : [...decisions, ...live.decisions.filter(({ t }) => t > newest)];
  decisions = all.filter(({ t }) => t > live.t - HISTORY_S);
  pid = live.pid;
  const latest = decisions.findLast(({ t }) => t > live.t - STALE_S);
  showPicture(live);
  showVerdict(latest);
  showScores(live.t, latest);
  showHealth(live);
}

function showPicture({ picture, paused, example, saving_clip }) {
  $("preview").hidden = !picture;
  if (picture) $("preview").src = picture;
  say("no-preview", !picture && (paused ? "Paused" : "No picture"));
  const recording = example && `Recording ${quoted(example.label)} · ${Math.round(example.seconds)} s`;
  say("saving", countdown ?? recording ?? (saving_clip && "Saving a clip"));
  $("record").disabled = Boolean(paused || example || countdown);
}

function verdictOf(decision) {
  if (!decision) return ["Waiting for the sensors", "A decision needs a few seconds of input."];
  if (decision.label === null && overview.known.length) return ["No decision", "No sensor that it has learned from is usable."];
  if (decision.label === null) return ["Knows nothing yet", "It is collecting clips. Name them, or record an example."];
  if (decision.novel) return ["Something new", `Nearest known: ${decision.label}`, "New", "warn"];
  return [decision.label, "It knows this activity.", "Recognised", "good"];
}

function showVerdict(decision) {
  const [title, note, kind, tone] = verdictOf(decision);
  say("activity", title);
  say("verdict-note", note);
  say("verdict-kind", kind);
  $("verdict-kind").className = `pill ${tone}`;
}

function showScores(now, latest) {
  $("score-card").hidden = $("weights-card").hidden = decisions.every(({ score }) => score === null);
  const scored = latest && latest.score !== null;
  say("score-now", scored && `${latest.score.toFixed(2)} against ${latest.threshold.toFixed(2)}`);
  const chart = new Chart($("live-chart"), now - HISTORY_S, now);
  chart.box(0, chart.height - 1, chart.width, 1, "line");
  const thresholdY = chart.scores(decisions, 0, chart.height);
  if (thresholdY !== null) {
    const x = Math.min(chart.x(decisions[0].t), chart.width - CAPTION_PX); // where the line starts
    chart.text("new below this line", x, Math.min(thresholdY + 13, chart.height - 3), "warn");
  }
  const rows = Object.entries(MODALITIES).flatMap(([key, name]) => {
    const weight = latest?.weights[key];
    return [el("span", name), meter(weight ?? 0), el("span.muted", weight === undefined ? "unused" : percent(weight))];
  });
  $("weights").replaceChildren(...rows);
}

function showHealth(live) {
  const sensor = (key, unit) => {
    if (live.sensor_troubles[key]) return [live.sensor_troubles[key], "bad"];
    return live.inputs[key] ? [`${Math.round(live.inputs[key] / live.inputs.seconds)} ${unit}`, "good"] : ["no input", "muted"];
  };
  const problems = Object.entries(live.saving_problems).map(([what, why]) => `${what} stopped: ${why}`).join("; ");
  const model = live.version ? `version ${live.version}` : live.model;
  const rows = [
    ["Camera", ...sensor("camera", "fps")],
    ["IMU", ...sensor("imu", "Hz")],
    ["Saving", ...(problems ? [problems, "bad"] : live.paused ? ["paused", "warn"] : ["on", "good"])],
    ["Model", ...(live.model_problem ? [live.model_problem, "bad"] : [live.follows_home ? model : `${model}, fixed by --model`, "muted"])],
    ["Runs on", live.backend, "muted"],
  ];
  $("health").replaceChildren(...rows.flatMap(([name, state, tone]) => [el("span", name), el(`span.${tone}`, state)]));
}

$("record").onclick = async () => {
  const label = await askName("What are you about to do?", "Record", { withLength: true });
  if (label === null) return;
  for (let left = COUNTDOWN_S; left > 0; left--) {
    say("saving", (countdown = `Recording starts in ${left}`));
    await sleep(1000);
  }
  countdown = null;
  const seconds = Number($("length").value);
  const started = await call("record", { label, seconds });
  toast([`Recording ${seconds} s of ${quoted(started.label)}. Then press Teach.`]);
};

repeat(POLL_MS, update);

export const liveView = { show: update };
