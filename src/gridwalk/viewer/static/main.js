// The viewer. A change of the state or the camera asks the server again, and a reply redraws the page.

import { Camera } from "./camera.js";
import { CaveScene } from "./cave.js";
import { Controls } from "./controls.js";
import { all, byId, holdHeight, write } from "./dom.js";
import { HillScene } from "./hill.js";
import { Input } from "./input.js";
import { drawCursor, drawMarkers, drawRoute, drawSymbol, routeIn, stepAt } from "./marks.js";
import { enableCopying, showActions, showAnswer, showLegend, showPlaces } from "./panel.js";
import { lengthInWords, Profile } from "./profile.js";
import { freshContext, ROUTE } from "./raster.js";
import { isSame, Store, valueOf } from "./store.js";
import { TerrainScene } from "./terrain.js";
import { download, Lane, request } from "./transport.js";

/** @import { RequestError } from "./transport.js" */
/** @typedef {{state: State, view?: number[], moving?: string | null, bands?: Scale, baseline?: State | null, strokes?: Stroke[], pointer?: Cell}} Message */

const SCENES = { terrain: TerrainScene, cave: CaveScene, hill: HillScene };
// In milliseconds: how long the pointer rests before a preview is replaced by the command's own
// route, how long the camera rests before the ground is fetched, and how long work goes unremarked.
const DELAYS = { settle: 120, view: 60, working: 200 };
const REFUSED_SETTING = 422;

class Viewer {
  /** The answer on the screen, and the state that it belongs to. @type {Answer | null} */
  answer = null;
  /** @type {State | null} */
  answered = null;
  toolName = "point";
  /** A failure or a refused value. It stays until the user changes something. */
  trouble = "";
  /** The name of the box whose value was refused. @type {string | null} */
  refused = null;
  isServerGone = false;
  isMapDirty = true;
  downloads = 0;
  /** The animation frame that has been requested, or 0. */
  frame = 0;
  /** What waits for the answer to catch up with the state. @type {(() => void)[]} */
  waiting = [];
  /** @type {Record<string, number>} */
  timers = {};

  /** @param {Description} description */
  constructor(description) {
    this.description = description;
    const store = (this.store = new Store(description));
    const camera = (this.camera = new Camera(description));
    /** @type {Scene} */
    this.scene = new SCENES[description.kind](description, store, camera, () =>
      Number(byId("brush-size").value),
    );
    this.controls = new Controls(description, store);
    this.input = new Input(byId("map"), camera, () => this.tool);
    this.profile = new Profile(byId("profile"), description.inCells === false, () => this.redraw());
    /** The view that was last asked for. It lags behind a camera that is moving. @type {number[]} */
    this.view = [];
    /** @type {Record<string, Lane<Message>>} */
    this.lanes = {
      answer: this.lane("answer", (answer, message) => this.receive(answer, message)),
      detail: this.lane("picture", (picture) => this.receivePicture(picture, false)),
      overview: this.lane("picture", (picture) => this.receivePicture(picture, true)),
      probe: this.lane("probe", ({ facts }) =>
        write(byId("readout"), this.input.spot?.isInside ? facts.join("  ·  ") : ""),
      ),
    };
  }

  get tool() {
    return this.scene.tool(this.toolName);
  }

  start() {
    const { store, camera, input, description } = this;
    document.title = `${description.title} · gridwalk`;
    document.body.dataset.kind = description.kind;
    write(byId("title"), description.title);
    const [columns, rows] = description.size.map((count) => count.toLocaleString("en"));
    const metres = description.cellMetres ?? 0;
    const sides = [1, Math.abs(description.cellShape?.[1] ?? 1)].map((share) =>
      lengthInWords(share * metres, true),
    );
    const side = metres ? ` of ${[...new Set(sides)].join(" × ")}` : "";
    write(
      byId("subtitle"),
      `${columns} × ${rows} ${description.kind === "cave" ? "tiles" : "cells"}${side}`,
    );

    const stage = byId("stage");
    const resize = () => {
      const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = byId("frame");
      const frame = new DOMRect(offsetLeft, offsetTop, offsetWidth, offsetHeight);
      camera.resize(stage.clientWidth, stage.clientHeight, frame);
    };
    resize();
    if (store.view) camera.moveTo(store.view[0], store.view[1], store.view[2]);
    this.view = camera.view;
    let committed = store.state;
    store.onChange = () => {
      if (store.state !== committed && !this.isServerGone) this.trouble = "";
      if (!store.isUntouched) byId("offer").hidden = true;
      committed = store.state;
      this.ask();
    };
    camera.onChange = () => this.follow();
    input.onChange = () => this.point();
    new ResizeObserver(resize).observe(stage);

    for (const button of all("[data-tool]"))
      button.onclick = () => this.chooseTool(String(button.dataset.tool));
    for (const button of all("[data-mode]"))
      button.addEventListener("click", () => this.chooseTool("point"));
    byId("zoom-in").onclick = () => camera.zoomBy(1.6);
    byId("zoom-out").onclick = () => camera.zoomBy(1 / 1.6);
    byId("fit").onclick = () => camera.fit();
    enableCopying(() => this.whenSettled());
    this.offerEarlierWork();
    this.ask();
  }

  offerEarlierWork() {
    const { store } = this;
    const works = store.storage.others();
    /** @type {Record<string, () => void>} */
    const actions = {};
    for (const work of works) {
      const time = new Date(work.time).toLocaleString([], {
        dateStyle: "medium",
        timeStyle: "medium",
      });
      actions[works.length > 1 ? `Restore ${time}` : "Restore it"] ??= () => store.restore(work);
    }
    actions.Dismiss = () => (byId("offer").hidden = true);
    showActions(byId("offers"), actions);
    byId("offer").hidden = works.length === 0 || !store.isUntouched;
  }

  /** @param {string} name */
  chooseTool(name) {
    this.toolName = name;
    for (const button of all("[data-tool]"))
      button.ariaPressed = String(button.dataset.tool === name);
    byId("brush").hidden = name === "point";
    this.redraw();
  }

  /** @param {string} kind @param {(reply: any, message: Message) => void} onReply @returns {Lane<Message>} */
  lane(kind, onReply) {
    /** @type {Lane<Message>} */
    const lane = new Lane(
      kind,
      (reply, message) => {
        if (this.isServerGone) {
          this.isServerGone = false;
          this.trouble = "";
          this.ask();
        }
        for (const stroke of message.strokes ?? []) this.store.unsent.delete(stroke);
        onReply(reply, message);
        this.redraw();
      },
      (error) => {
        // A picture meets the same refused setting as the answer, which deals with it.
        if (error.status === REFUSED_SETTING && kind !== "answer") return;
        lane.forget();
        this.fail(error);
      },
    );
    return lane;
  }

  /** Run a function after a while, in place of an earlier one of the same name. @param {keyof DELAYS} name @param {() => void} action */
  later(name, action) {
    clearTimeout(this.timers[name]);
    this.timers[name] = setTimeout(() => {
      this.timers[name] = 0;
      action();
    }, DELAYS[name]);
  }

  /** Ask for whatever the state and the view need. A lane passes over what it has asked already. */
  ask(moving = this.store.moving) {
    const { lanes, view } = this;
    const { shown: state, baseline, scale } = this.store;
    const strokes = [...this.store.unsent];
    const ground = [
      state.settings.cost,
      state.settings.speeds,
      state.settings.max_ground_slope,
      state.paint,
      state.tiles,
    ];
    // A field that follows the pointer need not be sharper than the page's own pixels.
    const coarse = view.with(-1, Math.max(view[view.length - 1], Math.round(1 / this.camera.zoom)));
    const question = {
      state,
      baseline,
      moving,
      view: this.scene.needsView() ? (moving ? coarse : view) : undefined,
    };
    lanes.answer.ask({ ...question, bands: scale, strokes }, [question, this.store.rescales]);
    lanes.detail.ask({ state, view, strokes }, [ground, view]);
    if (!this.camera.isFitted)
      lanes.overview.ask({ state, view: this.camera.overview, strokes }, ground);
    this.redraw();
  }

  /** The camera has moved. */
  follow() {
    const { camera, store } = this;
    this.isMapDirty = true;
    this.later("view", () => {
      this.view = camera.view;
      store.view = camera.isFitted ? undefined : [camera.x, camera.y, camera.zoom];
      store.save();
      this.ask();
    });
    this.redraw();
  }

  /** The pointer has moved, or what is under it has changed. */
  point() {
    const { spot } = this.input;
    const route = routeIn(this.answer);
    if (spot)
      this.profile.step = route && !this.store.draft ? stepAt(route, spot, this.camera) : -1;
    if (spot?.isInside) {
      if (this.answered) this.lanes.probe.ask({ state: this.answered, pointer: spot.cell });
    } else {
      this.lanes.probe.forget();
      write(byId("readout"), "");
    }
    this.redraw();
  }

  /** @param {Answer} answer @param {Message} message */
  receive(answer, { state, bands }) {
    const { store } = this;
    if (answer.scale && bands === store.scale && !isSame(answer.scale, bands)) {
      store.scale = answer.scale;
      store.save();
    }
    this.isMapDirty ||= [answer, this.answer].some((each) => each?.extent);
    this.answer = answer;
    this.answered = state;
    this.scene.setAnswer(answer);
    this.profile.route = routeIn(answer);
    if (answer.isPreview) {
      this.later("settle", () => (this.lanes.answer.isBusy ? this.redraw() : this.ask(null)));
    }
    this.point();
  }

  /** @param {GroundPicture & CavePicture} picture @param {boolean} isOverview */
  receivePicture(picture, isOverview) {
    this.scene.setPicture(picture, isOverview);
    this.isMapDirty = true;
  }

  /** @param {RequestError} error */
  fail({ status, message, setting }) {
    const { store } = this;
    this.refused = setting;
    if (status === REFUSED_SETTING && setting) {
      const good = valueOf(this.answered ?? store.initial, setting);
      if (setting === "levels" && good === store.state.levels) {
        // These limits were accepted before, so it is the cost that has changed.
        store.retract(setting, "");
        this.trouble =
          "The limits of the bands do not suit this cost, so they are automatic again.";
      } else {
        this.controls.refuse(setting);
        store.retract(setting, good);
        this.trouble = `${message}. The map keeps the value from before.`;
      }
    } else if (status === 0 || status === 403) {
      this.isServerGone = true;
      const way = status ? "" : `run the same “gridwalk view” with --port ${location.port}, and `;
      this.trouble =
        `The server has ${status ? "been restarted" : "stopped"}, so the result is no longer updated.` +
        (store.save() ? ` Your work is kept: ${way}open its new address.` : "");
    } else {
      this.trouble = message;
    }
    this.redraw();
  }

  /** A click on a button may have just committed what was typed, whose answer is still to come. @returns {Promise<void>} */
  whenSettled() {
    this.redraw();
    return new Promise((resolve) => this.waiting.push(resolve));
  }

  /** @param {string} wanted */
  async download(wanted) {
    this.downloads++;
    await this.whenSettled();
    await download({ state: this.answered, bands: this.answer?.scale, wanted }).catch((error) =>
      this.fail(error),
    );
    this.downloads--;
    this.redraw();
  }

  get isBusy() {
    const { answer, detail } = this.lanes;
    return answer.isBusy || detail.isBusy || this.downloads > 0;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
    document.body.ariaBusy = "true";
  }

  draw() {
    const { scene, camera, answer, input, profile } = this;
    if (this.isMapDirty) scene.drawMap(freshContext(byId("map")));
    this.isMapDirty = false;

    const context = freshContext(byId("marks"));
    const markers = scene.markers();
    const route = routeIn(answer);
    if (route) drawRoute(context, camera, route);
    if (route && profile.step >= 0 && profile.step < route.xs.length) {
      drawSymbol(
        context,
        camera.centreOf([route.xs[profile.step], route.ys[profile.step]]),
        "disc",
        ROUTE,
        6,
      );
    }
    drawMarkers(context, camera, markers);
    this.tool.draw?.(context);
    if (input.usesKeys && input.spot) drawCursor(context, camera.centreOf(input.spot.unclamped));

    for (const part of all("#outcome, #legend")) holdHeight(part, Boolean(answer?.problem));
    this.controls.update();
    if (answer) {
      const notes = [...this.description.notes, ...answer.notes];
      showAnswer(answer, notes, (wanted) => this.download(wanted));
      this.controls.showLevels(answer);
    }
    profile.draw();
    this.drawComparison();
    showPlaces(markers);
    showActions(byId("actions"), scene.actions());
    showLegend(scene.legend());
    this.drawScale();
    this.drawStatus();
    if (!this.lanes.answer.isBusy) for (const resume of this.waiting.splice(0)) resume();
  }

  drawComparison() {
    const { store } = this;
    const { pinned } = store;
    byId("comparison").hidden = !this.answer?.tables.figures?.length;
    write(byId("compared"), `Changes since ${pinned ? "the pin" : "opening"}`);
    showActions(byId("pins"), {
      "Pin this": () => store.pin(store.state),
      ...(pinned && { Unpin: () => store.pin(null) }),
    });
  }

  drawScale() {
    const metres = this.description.cellMetres;
    const perPixel = (metres ?? 1) / this.camera.zoom;
    const power = 10 ** Math.floor(Math.log10(70 * perPixel));
    const round =
      [1, 2, 5, 10].map((digit) => digit * power).find((length) => length >= 70 * perPixel) ??
      power;
    const length = metres ? round : Math.max(round, 1);
    byId("scale").style.width = `${length / perPixel}px`;
    write(byId("scale"), lengthInWords(length, Boolean(metres)));
  }

  drawStatus() {
    const isHolding = this.input.usesKeys && this.input.drag;
    write(
      byId("hint"),
      isHolding ? "Move with the arrow keys, then press Enter." : this.tool.hint(),
    );
    if (this.trouble) this.controls.showProblem(this.trouble, this.refused);
    else this.controls.showProblem(this.answer?.problem ?? "", this.answer?.culprit);

    const isBehind = !isSame(this.answered, this.store.shown);
    const { isBusy } = this;
    const isWaiting = this.timers.settle || this.timers.view || this.lanes.probe.isBusy;
    document.body.ariaBusy = String(isBusy || Boolean(isWaiting));
    if (isBusy && !this.timers.working && byId("working").hidden) {
      this.later("working", () => {
        byId("working").hidden = !this.isBusy;
        this.redraw();
      });
    } else if (!isBusy) {
      clearTimeout(this.timers.working);
      this.timers.working = 0;
      byId("working").hidden = true;
    }
    document.body.classList.toggle("stale", isBehind && (!isBusy || !byId("working").hidden));
  }
}

request("describe", {}).then(
  (description) => new Viewer(description).start(),
  (error) => write(byId("hint"), error.message),
);
