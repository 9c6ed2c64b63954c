import { SIGNALS } from "./manifest.js";

/** @import { Listener, PratfallEvent } from "./api.js" */

export class Events {
  /** Lists are replaced, never changed, so a listener may subscribe or leave as it is called. @type {Map<string, Listener[]>} */
  #listeners = new Map();

  /** @param {readonly PratfallEvent[]} listed */
  constructor(listed) {
    const unlisted = SIGNALS.filter(
      (signal) => !listed.some((event) => event.name === signal && event.signal === signal),
    );
    /** @type {PratfallEvent[]} */
    const own = unlisted.map((signal) => Object.freeze({ name: signal, signal }));
    /** In the order of their times. */
    this.all = [...own, ...listed].sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  }

  /** @param {string} name @param {Listener} listener */
  on(name, listener) {
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
  }

  /** @param {string} name @param {Listener} listener */
  off(name, listener) {
    this.#listeners.set(
      name,
      (this.#listeners.get(name) ?? []).filter((other) => other !== listener),
    );
  }

  /** @param {PratfallEvent} event */
  send(event) {
    const listeners = this.#listeners.get(event.name);
    for (let i = 0; listeners && i < listeners.length; i++) listeners[i](event);
  }
}
