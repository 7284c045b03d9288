
// Takes ratings, on the rating page and beside the hits of other pages. Users' text is only ever
// set as `textContent`.

const ROUND = 25;
const MARKS = { forbidden: "Forbidden", gone: "Gone" };

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

let rater = localStorage.getItem("rater");

function askForName() {
  const typed = prompt("Your name, which is stored with your ratings:", rater ?? "");
  if (typed?.trim()) localStorage.setItem("rater", (rater = typed.trim().slice(0, 100)));
  return (rater ??= "anonymous");
}

// A refusal will not pass if it is sent again, as other failures may.
async function call(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const signal = AbortSignal.timeout(70000);
  const reply = await fetch(location.origin + path, { ...options, signal });
  const content = await reply.json().catch(() => null);
  if (reply.ok && content) return content;
  const refused = [400, 403, 404, 413].includes(reply.status) && content !== null;
  throw Object.assign(new Error(content?.error ?? `HTTP ${reply.status}`), { refused });
}

// Sends ratings in order, each until it is acknowledged. Those that wait outlast a reload.
class Outbox extends EventTarget {
  constructor(status) {
    super();
    this.status = status;
    this.waiting = JSON.parse(sessionStorage.getItem("ratings")) ?? [];
    addEventListener("beforeunload", (event) => this.waiting.length && event.preventDefault());
    if (this.waiting.length) this.sendAll();
  }

  add(rating) {
    const { monitor } = this.status.dataset;
    this.waiting.push({ monitor, rater: rater ?? askForName(), ...rating });
    const added = this.waiting.at(-1);
    sessionStorage.setItem("ratings", JSON.stringify(this.waiting));
    if (this.waiting.length === 1) this.sendAll();
    return added;
  }

  say(text, failed = false) {
    this.status.textContent = text;
    this.status.classList.toggle("failed", failed);
  }

  async sendAll() {
    let refusal = "";
    this.say("Saving…");
    while (this.waiting.length) {
      try {
        await call(this.status.dataset.address, this.waiting[0]);
      } catch (error) {
        if (!error.refused) {
          this.say(`${this.waiting.length} not saved yet. Trying again: ${error.message}`, true);
          await new Promise((resolve) => setTimeout(resolve, 1000));
          continue;
        }
        refusal = `Not saved: ${error.message}`;
        this.dispatchEvent(new CustomEvent("refused", { detail: this.waiting[0] }));
      }
      this.waiting.shift();
      sessionStorage.setItem("ratings", JSON.stringify(this.waiting));
    }
    this.say(refusal || "Saved", Boolean(refusal));
    this.dispatchEvent(new Event("saved"));
  }
}

// A second press of a grade takes it back.
function rateInPlace(row, { scale, given }, outbox) {
  const { query: query_id, doc, text = "" } = row.dataset;
  const group = Object.assign(element("span", "levels"), { role: "group", ariaLabel: "Rate" });
  let [grade, sent] = [given[query_id]?.[doc], null];
  const choose = (chosen) => {
    grade = chosen;
    scale.forEach((level, at) => (group.children[at].ariaPressed = level.grade === grade));
  };
  for (const level of scale) {
    const button = element("button", level.relevant ? "relevant" : "", level.grade);
    button.title = button.ariaLabel = level.words;
    button.addEventListener("click", () => {
      choose(level.grade === grade ? null : level.grade);
      sent = outbox.add({ query_id, doc, text, grade });
    });
    group.append(button);
  }
  outbox.addEventListener("refused", ({ detail }) => detail === sent && choose(null));
  choose(grade);
  row.append(group);
}

class RatingPage {
  constructor(root, outbox) {
    this.part = (name) => root.querySelector(`[data-part=${name}]`);
    this.outbox = outbox;
    this.addresses = root.dataset;
    this.latest = JSON.parse(root.dataset.queue);
    this.verdicts = new Map(); // in words, by result
    this.steps = []; // to undo
    this.results = []; // of the query that is shown
    this.current = null;

    const buttons = [...root.querySelectorAll("button[data-key]")];
    for (const button of buttons) button.addEventListener("click", () => this.press(button));
    addEventListener("keydown", (event) => {
      if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target.matches("input, select")) return;
      buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
    });
    // A tap on a button would otherwise clear the selected passage before it is read.
    this.part("bar").addEventListener("pointerdown", () => (this.tapped = this.selected()));
    this.part("add").addEventListener("submit", (event) => this.addQuery(event));
    this.part("name").addEventListener("click", () => askForName() && this.draw());
    outbox.addEventListener("saved", () => this.refresh());
    outbox.addEventListener("refused", ({ detail }) => {
      const at = this.steps.findIndex((step) => step.rating === detail);
      if (at >= 0) this.returnTo(...this.steps.splice(at, 1));
    });
    // The queue came with the page, before the ratings that outlasted a reload were stored.
    for (const { query_id, doc, grade } of outbox.waiting) {
      const result = this.latest.queue.find((one) => one.query_id === query_id && one.doc === doc);
      if (result && grade !== null) this.verdicts.set(this.key(result), "Rated");
    }
    this.moveOn();
  }

  key({ query_id, doc, takes_passage, text }) {
    return JSON.stringify([query_id, doc, takes_passage && text]);
  }

  selected() {
    const [selection, text] = [getSelection(), this.part("text")];
    const inside = text.contains(selection.anchorNode) && text.contains(selection.focusNode);
    return inside && this.current?.takes_passage ? selection.toString().trim() : "";
  }

  press(button) {
    const { action, grade, words } = button.dataset;
    const passage = this.selected() || this.tapped || "";
    this.tapped = "";
    if (action === "undo") return this.undo();
    const { query_id, doc, text } = this.current;
    const said = action ? { kind: action, grade: 1 } : { grade: Number(grade), passage };
    const rating = action === "skip" ? null : this.outbox.add({ query_id, doc, text, ...said });
    this.steps.push({ results: this.results, current: this.current, rating });
    this.verdicts.set(this.key(this.current), words ?? MARKS[action] ?? "Skipped");
    this.moveOn();
  }

  undo() {
    const step = this.steps.pop();
    const grade = step.rating?.kind ? null : (step.current.earlier ?? null);
    if (step.rating) this.outbox.add({ ...step.rating, grade });
    this.returnTo(step);
  }

  returnTo({ results, current }) {
    this.verdicts.delete(this.key(current));
    Object.assign(this, { results, current });
    this.draw();
  }

  // A query is shown with those of its results that are near the head of the queue.
  moveOn() {
    const isOpen = (result) => !this.verdicts.has(this.key(result));
    if (!this.results.some(isOpen)) {
      const head = this.latest.queue.filter(isOpen).slice(0, ROUND);
      this.results = head.filter((result) => result.query_id === head[0].query_id);
    }
    this.current = this.results.find(isOpen) ?? null;
    this.draw();
  }

  async refresh() {
    this.isStale = true;
    if (this.isRefreshing) return;
    this.isRefreshing = true;
    while (this.isStale) {
      this.isStale = false;
      const skipped = this.steps.filter((step) => !step.rating).length;
      const address = `${this.addresses.queueAddress}?limit=${Math.min(2 * ROUND + skipped, 1000)}`;
      // After a failure, the queue at hand serves until the next rating is saved.
      this.latest = await call(address).catch(() => this.latest);
      this.current ? this.drawProgress() : this.moveOn();
    }
    this.isRefreshing = false;
  }

  async addQuery(event) {
    event.preventDefault();
    const [form, notice] = [event.target, this.part("added")];
    const chosen = [...form.querySelectorAll("select")].filter((select) => select.value);
    const fields = Object.fromEntries(chosen.map((one) => [one.dataset.field, one.value]));
    notice.textContent = "Asking the retriever…";
    try {
      const asked = { query: form.elements.query.value, fields, rater: rater ?? askForName() };
      const { results, added, earlier } = await call(this.addresses.queryAddress, asked);
      const outcome = added ? "The query was added." : "The set already has this query.";
      notice.textContent = results.length ? outcome : `${outcome} It has no results.`;
      results.forEach((result) => this.verdicts.delete(this.key(result)));
      this.results = results.map((result) => ({ ...result, earlier: earlier[result.doc] }));
      form.elements.query.value = "";
      document.activeElement.blur();
      this.moveOn();
      if (results.length) scrollTo(0, 0);
    } catch (error) {
      notice.textContent = error.message;
    }
  }

  drawProgress() {
    const given = this.steps.filter((step) => step.rating).length;
    this.part("sentence").textContent = this.latest.sentence;
    this.part("progress").classList.toggle("calm", this.latest.settled);
    this.part("count").textContent = given ? `You have rated ${given}.` : "";
    this.part("name").textContent = rater ? `Rating as ${rater}` : "Give your name";
  }

  draw() {
    const { current, part } = this;
    this.drawProgress();
    part("work").hidden = !current;
    part("done").hidden = Boolean(current);
    for (const button of part("bar").querySelectorAll("button")) {
      button.disabled = !(button.dataset.action === "undo" ? this.steps.length : current);
    }
    if (!current) return;
    const place = this.results.indexOf(current);
    const facts = [["Rank", current.rank], ["Id", current.doc], ...Object.entries(current.fields)];
    const image = Object.assign(new Image(), { alt: "" });
    part("query").textContent = current.query;
    const sent = Object.entries(current.query_fields).map((pair) => pair.join(": "));
    const position = `Result ${place + 1} of ${this.results.length} for this query`;
    part("place").textContent = [position, ...sent].join(" · ");
    part("title").textContent = current.title || current.doc;
    part("text").textContent = current.text;
    part("text").scrollTop = 0;
    part("hint").hidden = !current.takes_passage;
    part("link").hidden = !current.link;
    part("link").href = current.link;
    part("image").replaceChildren(...(current.image ? [image] : []));
    if (current.image) image.src = current.image;
    part("fields").replaceChildren(...facts.map((pair) => element("li", "tag", pair.join(": "))));
    part("results").hidden = this.results.length < 2;
    part("results").replaceChildren(...this.results.map((result) => this.row(result)));
  }

  row(result) {
    const row = element("li", result === this.current ? "current" : "");
    const verdict = element("span", "move", this.verdicts.get(this.key(result)));
    const title = element("span", "what", result.title || result.text.slice(0, 80) || result.doc);
    row.append(element("span", "rank", result.rank), title, verdict);
    return row;
  }
}

for (const status of document.querySelectorAll(".saving")) {
  const [outbox, setup] = [new Outbox(status), JSON.parse(status.dataset.setup)];
  document.querySelectorAll("[data-doc]").forEach((row) => rateInPlace(row, setup, outbox));
  document.querySelectorAll("[data-queue]").forEach((root) => new RatingPage(root, outbox));
  for (const button of document.querySelectorAll("[data-take-back]")) {
    const rating = JSON.parse(button.dataset.takeBack);
    button.hidden = rating.rater !== rater && rating.kind !== "query";
    button.addEventListener("click", () => {
      outbox.add({ ...rating, grade: null });
      button.replaceWith("Taken back");
    });
  }
}
