// A form that gathers captures and sends them. It is ready or working, and keeps all that it holds while out of view.
import { complain, detailFields, DETAILS, notify } from "./desk.js";
import { isEnrolled, refreshDirectory, suggestNames } from "./directory.js";
import { button, byId, element, fill, showState } from "./dom.js";
import { refuseChanged } from "./files.js";
import { capture } from "./recorder.js";
import { busy, failure, placeholder } from "./result.js";

export class CaptureForm {
  #files = [];
  #request = null; // what cancels it, while the form is working

  // The task's `send` resolves with the elements to show.
  constructor(view, task) {
    view.append(byId("capture-form").content.cloneNode(true));
    const [form, result] = view.children;
    Object.assign(this, { view, task, form, result, name: form.elements.person });
    this.#describe();
    this.#listen();
    this.#render();
    fill(result, placeholder());
  }

  async show(name) {
    if (name && !this.#request && !this.#files.length) this.name.value = name;
    history.replaceState(null, "");
    const { require_consent } = await refreshDirectory();
    if (this.task.enrols && require_consent) this.#part("details").open = true;
    this.#render();
  }

  // The last answer must not stand beside the next person's captures.
  add(files) {
    if (!this.#request) fill(this.result, placeholder());
    this.#files.push(...files);
    this.#render();
  }

  #part(selector) {
    return this.form.querySelector(selector);
  }

  #describe() {
    const { title, hint, action, named, enrols } = this.task;
    for (const [selector, text] of Object.entries({ h2: title, ".hint": hint, ".send": action })) this.#part(selector).textContent = text;
    if (named) suggestNames(this.name);
    else this.#part(".name").remove();
    if (enrols) this.#part("details").append(detailFields());
    else this.#part("details").remove();
  }

  #listen() {
    this.form.onsubmit = (event) => {
      event.preventDefault();
      if (!this.#request && this.#files.length) this.#send();
    };
    this.name.addEventListener("input", () => this.#render());
    this.#part(".cancel").onclick = () => this.#request.abort(new Error(this.task.cancelled));
    this.#part("[type=file]").onchange = ({ target }) => {
      this.add(target.files);
      target.value = "";
    };
    for (const each of this.form.querySelectorAll("[data-record]")) each.onclick = () => this.#record(each.dataset.record).catch(complain);
  }

  #render() {
    const item = (file) => element("li", {}, element("span", {}, file.name), button("Discard", () => this.#drop([file]), `Discard ${file.name}`));
    fill(this.#part(".files"), ...this.#files.map(item));
    showState(this.form, this.#request ? "working" : "ready");
    this.#part(".send").disabled = !this.#files.length || Boolean(this.#request);
    this.#part(".known").hidden = !(this.task.enrols && isEnrolled(this.name.value));
  }

  #drop(files) {
    this.#files = this.#files.filter((file) => !files.includes(file));
    this.#render();
  }

  async #record(kind) {
    notify("");
    const file = await capture(kind, this.task.enrols ? 3 : 1);
    if (!file) return;
    this.add([file]);
    this.#part(".send").focus();
  }

  #typed() {
    const { person, ...details } = Object.fromEntries(["person", ...DETAILS].map((field) => [field, this.form.elements[field]?.value]));
    return { name: person, details };
  }

  async #send() {
    const [files, typed, { signal }] = [[...this.#files], this.#typed(), (this.#request = new AbortController())];
    notify("");
    fill(this.result, busy());
    this.#render();
    try {
      await refuseChanged(files);
      fill(this.result, ...(await this.task.send({ ...typed, files, signal })));
      this.#clear(files, typed);
    } catch (error) {
      fill(this.result, ...failure(error));
    }
    this.#request = null;
    this.#render();
    this.#announce();
  }

  // Only what was sent: whatever was added or typed meanwhile is for the next request.
  #clear(files, typed) {
    this.#drop(files);
    if (!this.#files.length && JSON.stringify(typed) === JSON.stringify(this.#typed())) this.form.reset();
  }

  #announce() {
    const headline = this.result.querySelector("h2").textContent;
    if (!this.view.hidden) this.result.focus();
    else if (byId("sign-in").hidden) notify(`${headline}. Go back to ${this.task.action} to read the answer.`, true);
  }
}
