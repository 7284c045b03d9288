// Shows a page's age, reloads the overview, and reads charts by pointer, touch and keyboard.
// Pages work without it.
"use strict";

function showAge(notice) {
  const loaded = Date.now();
  const update = () => {
    const minutes = Math.floor((Date.now() - loaded) / 60000);
    notice.hidden = minutes < 1;
    notice.querySelector("b").textContent =
      minutes < 120 ? `${minutes} min` : `${Math.floor(minutes / 60)} hours`;
  };
  notice.querySelector("button").addEventListener("click", () => location.reload());
  // A phone stops the timers of a tab that is not shown.
  document.addEventListener("visibilitychange", update);
  setInterval(update, 5000);
}

// Rows change places between reloads, so a control is known by where it leads.
function reloadKeepingFocus(meta) {
  const key = (control) => control.href ?? `${control.tagName} ${control.form?.action}`;
  const controls = [...document.querySelectorAll("a[href], button, summary, input[type=search]")];
  const alike = (wanted) => controls.filter((control) => key(control) === wanted);
  const search = document.querySelector("input[type=search]");
  const folds = [...document.querySelectorAll("details")];
  if (history.state) {
    const { focused, place, typed, opened } = history.state;
    history.replaceState(null, "");
    if (search) search.value = typed ?? "";
    folds.forEach((fold, at) => (fold.open = opened[at]));
    const control = alike(focused)[place];
    control?.focus({ preventScroll: true });
    control?.setSelectionRange?.(typed.length, typed.length);
  }
  setTimeout(() => {
    const focused = key(document.activeElement);
    const place = alike(focused).indexOf(document.activeElement);
    const opened = folds.map((fold) => fold.open);
    history.replaceState({ focused, place, typed: search?.value, opened }, "");
    location.reload();
  }, 1000 * meta.content);
}

function makeReadable(figure) {
  const plot = figure.querySelector(".plot");
  const readout = figure.querySelector(".readout");
  const [value, when, hint, link] = readout.querySelectorAll("b, .when, .hint, a");
  const readings = [...plot.querySelectorAll(".reading")];
  if (!readings.length) return;
  const labels = readings.map((reading) => reading.textContent.split("\n"));
  const starts = readings.map((reading) => parseFloat(reading.getAttribute("x")));
  readings.forEach((reading) => reading.replaceChildren());
  let chosen = readings.length - 1;

  // The link is always that of the chosen point. Pointing only previews another, as a mouse on
  // its way to the link crosses other points.
  const show = (at) => {
    [value.textContent, when.textContent] = labels[at];
    link.hidden = at !== chosen;
    hint.hidden = at === chosen;
  };
  const choose = (at) => {
    readings[chosen].classList.remove("chosen");
    chosen = Math.min(Math.max(at, 0), readings.length - 1);
    readings[chosen].classList.add("chosen");
    const { run, zoom } = readings[chosen].dataset;
    link.textContent = run ? "Open this run" : "Zoom in";
    link.href = run ? figure.dataset.run.replace("{run}", run) : figure.dataset.zoom + zoom;
    show(chosen);
  };
  const pointedAt = (event) => {
    const left = plot.getBoundingClientRect().right - plot.clientWidth;
    const x = (100 * (event.clientX - left)) / plot.clientWidth;
    return Math.max(starts.findLastIndex((start) => start <= x), 0);
  };
  const press = (event) => {
    const targets = {
      ArrowLeft: chosen - 1,
      ArrowRight: chosen + 1,
      PageDown: chosen - 10,
      PageUp: chosen + 10,
      Home: 0,
      End: readings.length - 1,
    };
    if (event.key === "Enter") link.click();
    if (!(event.key in targets) || event.altKey || event.metaKey) return;
    event.preventDefault();
    choose(targets[event.key]);
  };

  choose(chosen);
  readout.hidden = false;
  plot.tabIndex = 0;
  plot.addEventListener("pointerdown", (event) => choose(pointedAt(event)));
  plot.addEventListener("pointermove", (event) => (event.buttons ? choose : show)(pointedAt(event)));
  plot.addEventListener("pointerleave", () => show(chosen));
  plot.addEventListener("keydown", press);
}

document.querySelectorAll(".age").forEach(showAge);
document.querySelectorAll("meta[name=reload-seconds]").forEach(reloadKeepingFocus);
document.querySelectorAll("figure[data-run]").forEach(makeReadable);
