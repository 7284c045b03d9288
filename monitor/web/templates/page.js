// Shows a page's age, and reads charts by pointer, touch and keyboard. Pages work without it.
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

function makeReadable(figure) {
  const plot = figure.querySelector(".plot");
  const readout = figure.querySelector(".readout");
  const [value, when, link] = readout.querySelectorAll("b, .when, a");
  const readings = [...plot.querySelectorAll(".reading")];
  if (!readings.length) return;
  const labels = readings.map((reading) => reading.textContent.split("\n"));
  const starts = readings.map((reading) => parseFloat(reading.getAttribute("x")));
  readings.forEach((reading) => reading.replaceChildren());
  let chosen = readings.length - 1;

  const choose = (at) => {
    readings[chosen].classList.remove("chosen");
    chosen = Math.min(Math.max(at, 0), readings.length - 1);
    readings[chosen].classList.add("chosen");
    const { run, zoom } = readings[chosen].dataset;
    [value.textContent, when.textContent] = labels[chosen];
    link.textContent = run ? "Open this run" : "Zoom in";
    link.href = run ? figure.dataset.run + run : figure.dataset.zoom + zoom;
  };
  const point = (event) => {
    const left = plot.getBoundingClientRect().right - plot.clientWidth;
    const x = (100 * (event.clientX - left)) / plot.clientWidth;
    choose(starts.findLastIndex((start) => start <= x));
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
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("keydown", press);
}

document.querySelectorAll(".age").forEach(showAge);
document.querySelectorAll("figure[data-run]").forEach(makeReadable);
