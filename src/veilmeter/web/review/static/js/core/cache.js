/**
 * Remembers the answers that were used last. A failure is forgotten, so that it is tried again.
 * @template Value
 */
export class Cache {
  /** @type {Map<string, Promise<Value>>} */
  #answers = new Map();
  #capacity;

  /** @param {number} capacity */
  constructor(capacity) {
    this.#capacity = capacity;
  }

  /** @param {string} key */
  has(key) {
    return this.#answers.has(key);
  }

  /**
   * @param {string} key
   * @param {() => Promise<Value>} load
   */
  get(key, load) {
    const answer = this.#answers.get(key) ?? load();
    answer.catch(() => this.#answers.delete(key));
    // A Map keeps its order of insertion, so its first key is the one longest unused.
    this.#answers.delete(key);
    this.#answers.set(key, answer);
    const [oldest] = this.#answers.keys();
    if (this.#answers.size > this.#capacity) this.#answers.delete(oldest);
    return answer;
  }
}
