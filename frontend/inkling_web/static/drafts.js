// Input that has not reached the server yet. It is kept in the browser's storage, under the name of the tab's user.
import { USER } from "./api.js";
import { Emitter } from "./dom.js";

const KEY_PREFIX = `inkling:draft:${USER}:`; // a user name cannot contain a colon

class DraftStore extends Emitter {
  #storageName;
  /** Values that the storage has refused because it is full or disabled. They last until the page unloads. */
  #unpersisted = new Map();

  constructor(storageName) {
    super();
    this.#storageName = storageName;
    addEventListener("beforeunload", (event) => this.#unpersisted.size && event.preventDefault());
    addEventListener("storage", () => this.emit("change"));
  }

  /** Returns the result of `operation`, or undefined if the browser refuses it. */
  #withStorage(operation) {
    try {
      return operation(globalThis[this.#storageName]);
    } catch {
      return undefined;
    }
  }

  get(key) {
    return this.#unpersisted.get(key) ?? this.#withStorage((storage) => JSON.parse(storage.getItem(KEY_PREFIX + key)));
  }

  set(key, value) {
    this.#unpersisted.set(key, value);
    this.#withStorage((storage) => {
      storage.setItem(KEY_PREFIX + key, JSON.stringify(value));
      this.#unpersisted.delete(key);
    });
    this.emit("change");
  }

  delete(key) {
    this.#unpersisted.delete(key);
    this.#withStorage((storage) => storage.removeItem(KEY_PREFIX + key));
    this.emit("change");
  }

  listEntries() {
    const storedKeys = (this.#withStorage(Object.keys) ?? []).filter((key) => key.startsWith(KEY_PREFIX));
    const keys = new Set([...storedKeys.map((key) => key.slice(KEY_PREFIX.length)), ...this.#unpersisted.keys()]);
    return [...keys].sort().map((key) => [key, this.get(key)]);
  }
}

/** The text of fields, as {text, label, picture}. All tabs of a user share it, so it outlasts a closed tab. */
export const textDrafts = new DraftStore("localStorage");
/** State that belongs to the search in one tab: unapplied marks, and a query that no session holds yet. */
export const tabDrafts = new DraftStore("sessionStorage");

/** Keeps the text of one field until it has been submitted successfully, and restores it in a new field. */
export class FieldDraft {
  #input;
  #key;
  #context;
  #savedText;

  /** With a `context` of {label, picture}, the draft also appears in the list of unsaved text. */
  constructor(input, key, context = {}) {
    [this.#input, this.#key, this.#context, this.#savedText] = [input, key, context, input.value];
    input.value = textDrafts.get(key)?.text ?? input.value;
    input.addEventListener("input", () => this.store());
    if (!this.isDirty) textDrafts.delete(key);
  }

  get isDirty() {
    return this.#input.value !== this.#savedText;
  }

  store() {
    if (this.isDirty) textDrafts.set(this.#key, { text: this.#input.value, ...this.#context });
    else textDrafts.delete(this.#key);
  }

  discard() {
    this.#input.value = this.#savedText;
    this.store();
  }

  /**
   * Calls `save` with the text, and deletes the draft if that succeeds and nothing was typed meanwhile.
   * The field then returns to its initial text, unless `keepText` is set.
   */
  async submit(save, { keepText = false } = {}) {
    const text = this.#input.value;
    const result = await save(text);
    if (keepText) this.#savedText = text;
    if (this.#input.value === text) this.#input.value = this.#savedText;
    // A field that has left the document must not overwrite the draft of the field that replaced it.
    if (textDrafts.get(this.#key)?.text === text) textDrafts.delete(this.#key);
    else if (this.#input.isConnected) this.store();
    return result;
  }
}
