// Requests to the server. No other module knows that they travel over HTTP.

const ARRAY_TYPES = {
  uint8: Uint8Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};
const ALIGNMENT = 8;
// A request that has run for this many milliseconds gives way to a newer one. Quicker ones are left
// to finish, since a drag would otherwise show nothing until it paused.
const PATIENCE = 250;

/** The server has refused a request. `status` is 0 if it did not answer at all. */
export class RequestError extends Error {
  /** @param {string} message @param {number} status @param {string | null} setting The box at fault. */
  constructor(message, status, setting = null) {
    super(message);
    this.status = status;
    this.setting = setting;
  }
}

/**
 * @param {string} kind @param {object} message
 * @returns {Promise<{content: Blob | ArrayBuffer, headers: Headers} | null>} null if it was superseded.
 */
async function post(kind, message) {
  try {
    const response = await fetch(`api/${kind}`, { method: "POST", body: JSON.stringify(message) });
    if (!response.ok)
      throw new RequestError(
        await response.text(),
        response.status,
        response.headers.get("Refused-Setting"),
      );
    if (response.status === 204) return null;
    const content = await (kind === "download" ? response.blob() : response.arrayBuffer());
    return { content, headers: response.headers };
  } catch (error) {
    throw error instanceof RequestError ? error : new RequestError("The server has stopped.", 0);
  }
}

/** The reverse of `pack` in messages.py. @param {ArrayBuffer} buffer */
function unpack(buffer) {
  const padded = (/** @type {number} */ size) => Math.ceil(size / ALIGNMENT) * ALIGNMENT;
  const length = new DataView(buffer).getUint32(0, true);
  /** @type {{values: any, arrays: [string, keyof ARRAY_TYPES, number][]}} */
  const { values, arrays } = JSON.parse(
    new TextDecoder().decode(buffer.slice(ALIGNMENT, ALIGNMENT + length)),
  );
  let offset = ALIGNMENT + padded(length);
  for (const [name, type, count] of arrays) {
    values[name] = new ARRAY_TYPES[type](buffer, offset, count);
    offset += padded(values[name].byteLength);
  }
  return values;
}

/** @param {string} kind @param {object} message @returns {Promise<any>} */
export async function request(kind, message) {
  const reply = await post(kind, message);
  return reply && unpack(/** @type {ArrayBuffer} */ (reply.content));
}

/** Have the browser save a file from the server. @param {object} message */
export async function download(message) {
  const reply = await post("download", { ...message, lane: crypto.randomUUID(), serial: 0 });
  if (!reply) return;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(/** @type {Blob} */ (reply.content));
  link.download = /filename="(.+)"/.exec(reply.headers.get("Content-Disposition") ?? "")?.[1] ?? "";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Requests of one kind, of which only the newest matters. It always ends on that one's reply.
 * @template {object} Message
 */
export class Lane {
  #id = crypto.randomUUID();
  #sent = 0;
  #settled = 0;
  #sentAt = 0;
  #latestText = "";
  /** @type {Message | null} */
  #waiting = null;
  #timer = 0;

  /**
   * @param {string} kind
   * @param {(reply: any, message: Message) => void} onReply
   * @param {(error: RequestError) => void} onError
   */
  constructor(kind, onReply, onError) {
    this.kind = kind;
    this.onReply = onReply;
    this.onError = onError;
  }

  get isBusy() {
    return this.#waiting !== null || this.#settled < this.#sent;
  }

  /**
   * Ask, unless `topic` is that of the latest request.
   * @param {Message} message @param {unknown} topic
   */
  ask(message, topic = message) {
    const text = JSON.stringify(topic);
    if (text === this.#latestText) return;
    this.#latestText = text;
    this.#waiting = message;
    this.#sendWhenFree();
  }

  #sendWhenFree() {
    clearTimeout(this.#timer);
    if (this.#waiting === null) return;
    const wait = this.#settled < this.#sent ? this.#sentAt + PATIENCE - performance.now() : 0;
    if (wait > 0) this.#timer = setTimeout(() => this.#sendWhenFree(), wait);
    else this.#send(this.#waiting);
  }

  /** @param {Message} message */
  async #send(message) {
    const serial = ++this.#sent;
    this.#waiting = null;
    this.#sentAt = performance.now();
    const outcome = await request(this.kind, { ...message, lane: this.#id, serial }).catch(
      (error) => error,
    );
    if (outcome === null || serial < this.#settled) return;
    this.#settled = serial;
    this.#sendWhenFree();
    if (!(outcome instanceof Error)) {
      this.onReply(outcome, message);
    } else if (!this.isBusy) {
      this.onError(
        outcome instanceof RequestError ? outcome : new RequestError(outcome.message, 500),
      );
    }
  }

  /** Let the latest request be made again. */
  forget() {
    this.#latestText = "";
  }
}
