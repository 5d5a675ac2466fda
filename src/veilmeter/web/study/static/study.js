// The rater's page. Text is only ever set as text, and the server alone knows what a trial shows.
const POSITIONS = "ABC";
const TOP_SCORE = 5;
const main = document.querySelector("main");
const trouble = document.querySelector("#trouble");
const link = new URLSearchParams(location.search);
// A placeholder that nobody filled in, such as {{%PROLIFIC_PID%}}, would make all raters one.
const isId = (text) => text && text !== "ID" && !/[{}]/.test(text);
const participant =
  ["participant", "PROLIFIC_PID", "workerId", "pid"].map((name) => link.get(name)?.trim()).find(isId) ?? null;
let wording;
let onKey = () => {};

// A browser may forbid storage; the study then runs, and resumes only by participant id.
function remembered(token) {
  try {
    if (token !== undefined) localStorage.setItem(location.pathname, token);
    return localStorage.getItem(location.pathname) ?? "";
  } catch {
    return "";
  }
}

async function post(route, body) {
  const response = await fetch(route, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(20000),
  });
  if (!response.ok) throw new Error(response.status < 500 ? (await response.json()).detail : "");
  return response.json();
}

function report(error) {
  const refusal = error.name === "Error" && error.message;
  trouble.textContent = refusal || (wording?.words.offline ?? "The study cannot be reached.");
}

function copy(template) {
  const element = document.getElementById(template).content.firstElementChild.cloneNode(true);
  for (const slot of element.querySelectorAll("[data-text]")) {
    slot.textContent = slot.dataset.text.split(".").reduce((part, key) => part[key], wording).trim();
  }
  return element;
}

// Show a template. Its form keeps its answers if `submit` fails, so that it can be sent again.
function open(template, submit) {
  main.replaceChildren(copy(template));
  onKey = () => {};
  const form = main.querySelector("form");
  let sending = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = true;
    trouble.textContent = "";
    await submit(form).catch(report);
    sending = false;
  });
  main.querySelector("h1")?.focus();
  scrollTo(0, 0);
  return form;
}

function choice(name, value, text) {
  const label = copy("choice");
  Object.assign(label.querySelector("input"), { name, value });
  label.querySelector("span").textContent = text;
  return label;
}

function load(element, state, index) {
  element.addEventListener("error", () => {
    if (element.isConnected) trouble.textContent = wording.words.unplayable;
  });
  element.src = `media/${state.token}/${state.done}/${index}`;
}

function answer(state, answers) {
  return post("answer", { token: state.token, trial: state.done, ...answers }).then(show);
}

function welcome() {
  open("welcome", (form) =>
    post("join", {
      consent: form.elements.consent.checked,
      skill: form.elements.skill.value,
      participant,
      scripted: navigator.webdriver === true,
    }).then(show),
  );
}

function scale(question, positions) {
  const fieldset = copy("question");
  const [lowest, highest] = fieldset.querySelectorAll(".ends span");
  fieldset.querySelector("legend").textContent = wording[question].question;
  lowest.textContent = `0 = ${wording[question].lowest}`;
  highest.textContent = `${TOP_SCORE} = ${wording[question].highest}`;
  for (const position of positions) {
    const row = Object.assign(document.createElement("div"), { className: "row", role: "radiogroup", ariaLabel: position });
    row.append(position);
    for (let score = 0; score <= TOP_SCORE; score++) row.append(choice(question + position, score, score));
    fieldset.querySelector(".rows").append(row);
  }
  return fieldset;
}

function rating(state) {
  const positions = [...POSITIONS.slice(0, state.count)];
  const asked = wording.intelligibility.ask ? ["privacy", "intelligibility"] : ["privacy"];
  let watched = false;
  const form = open("rating", async () => {
    form.querySelector(".hint").textContent = obstacle();
    if (obstacle()) return;
    const scores = (question) => positions.map((at) => Number(form.elements[question + at].value));
    await answer(state, Object.fromEntries(asked.map((question) => [question, scores(question)])));
  });
  form.querySelector(".practice").hidden = state.kind !== "practice";
  form.querySelector(".questions").append(...asked.map((question) => scale(question, positions)));
  main.querySelectorAll(".position").forEach((name, at) => { name.hidden = at >= state.count; });

  const rows = [...form.querySelectorAll(".row")];
  const unanswered = () => rows.find((row) => !row.querySelector(":checked"));
  const obstacle = () => (!watched ? wording.words.watch : unanswered() ? wording.words.incomplete : "");
  const refresh = () => {
    form.querySelector(".primary").ariaDisabled = Boolean(obstacle());
    form.querySelector(".hint").textContent = unanswered() ? "" : obstacle();
  };
  form.addEventListener("change", refresh);
  refresh();

  const video = main.querySelector("video");
  const replay = () => {
    video.currentTime = 0;
    video.play().catch(() => {});
  };
  video.muted = true;
  video.addEventListener("loadedmetadata", () => {
    video.parentElement.style.setProperty("--aspect", video.videoWidth / video.videoHeight);
  });
  video.addEventListener("ended", () => {
    watched = true;
    refresh();
  });
  video.addEventListener("click", replay);
  form.querySelector(".replay").addEventListener("click", replay);
  load(video, state, 0);

  onKey = (key) => {
    if (key === "r") replay();
    const row = document.activeElement.closest(".row") ?? unanswered();
    const input = /^\d$/.test(key) && row?.querySelectorAll("input")[key];
    if (!input) return;
    input.click();
    const next = rows[rows.indexOf(row) + 1];
    (next ? next.querySelector(":checked") ?? next.querySelector("input") : input).focus();
  };
}

function recognition(state) {
  const form = open("recognition", async () => {
    const place = form.elements.place.value;
    const seen = [...form.querySelectorAll("img")].every((picture) => picture.naturalWidth);
    if (place && seen) await answer(state, { recognition: [Number(place)] });
  });
  const lineUp = form.querySelector(".line-up");
  lineUp.style.setProperty("--count", state.count);
  load(form.querySelector(".sought"), state, 0);
  for (let place = 1; place <= state.count; place++) {
    const picture = Object.assign(new Image(), { alt: "" });
    load(picture, state, place);
    lineUp.appendChild(choice("place", place, place)).prepend(picture);
  }
  lineUp.append(choice("place", 0, wording.recognition.cannot_tell));
  const next = form.querySelector(".primary");
  next.ariaDisabled = true;
  form.addEventListener("change", () => { next.ariaDisabled = false; });
  onKey = (key) => {
    const input = [...form.elements.place].find((place) => place.value === key);
    input?.click();
    input?.focus();
  };
}

function finished(state) {
  const form = open("finished", async () => {
    await post("comment", { token: state.token, text: form.elements.comment.value });
    form.querySelector(".hint").textContent = wording.words.sent;
  });
  form.querySelector(".code").textContent = state.code;
  // For a computer that raters share. With an id in the link, the next rater has another link.
  const another = form.querySelector(".another");
  another.hidden = participant !== null;
  another.addEventListener("click", () => {
    remembered("");
    location.reload();
  });
}

function show(state) {
  if (!participant) remembered(state.token);
  document.querySelector("header").hidden = state.kind === "finished";
  Object.assign(document.querySelector("progress"), { max: state.total, value: state.done });
  document.querySelector("#step").textContent = `${state.done + 1} / ${state.total}`;
  ({ practice: rating, rating, recognition, finished })[state.kind](state);
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.key === "Enter" && event.target === document.body) main.querySelector("form")?.requestSubmit();
  else onKey(event.key.toLowerCase());
});

post("resume", { token: remembered(), participant })
  .then((reply) => {
    wording = reply.wording;
    document.title = wording.title;
    document.documentElement.lang = wording.language;
    if (reply.state) show(reply.state);
    else welcome();
  })
  .catch(report);
