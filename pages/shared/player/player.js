// Plays an animation in the browser. Snapshots are fetched as the engine makes them; playing and scrubbing need no server.
const unpack = (text) => {
  const bytes = atob(text),
    values = new Float32Array(bytes.length)
  for (let i = 0; i < values.length; i++) values[i] = bytes.charCodeAt(i) / 255
  return values
}
const PACKED = ["observed", "truth", "images", "surface", "belief", "votes", "added"]
const decode = (json) => JSON.parse(json, (name, value) => (PACKED.includes(name) && value ? unpack(value) : value))
const RETRY_MILLISECONDS = 1000
const CARRIED_OVER = ["method", "playId", "paused", "target", "metric", "before"]

class Player {
  snapshots = []
  target = 0 // where the playhead would be if every snapshot had arrived
  paused = false // by the visitor, so that the next scene opens at the same step
  hover = null

  // Streamlit may put a new element in the place of ours, as when reruns overtake each other. So a player takes over
  // what the visitor chose from the `last` one, if that was on the same page.
  constructor(root, last) {
    Object.assign(this, { root, page: location.pathname })
    if (last?.page === this.page) for (const name of CARRIED_OVER) this[name] = last[name]
    this.find = (selector) => root.querySelector(selector)
    this.find(".play").onclick = () => {
      if (!this.playing && this.done && this.at >= this.snapshots.length - 1) this.target = 0
      this.play(!this.playing)
    }
    this.find("input").oninput = ({ target }) => ((this.target = target.value - 1), this.play(false))
    this.find(".back").onclick = () => ((this.row = this.suggested.row), this.share())
    this.watchers = [
      new ResizeObserver(() => this.redraw()),
      // A lesson's player waits until it has been scrolled well into view.
      new IntersectionObserver((seen) => ((this.visible = seen.at(-1).isIntersecting), this.redraw()), {
        rootMargin: "0px 0px -35% 0px",
      }),
    ]
    this.watchers.forEach((watcher) => watcher.observe(root))
    this.relink = () => this.linked && this.seekTo(location.hash)
    addEventListener("hashchange", this.relink)
  }

  get at() {
    return Math.max(0, Math.min(this.target, this.snapshots.length - 1))
  }

  receive(data) {
    const style = getComputedStyle(this.root)
    const [text, page, font] = ["text-color", "background-color", "font"].map((name) =>
      style.getPropertyValue(`--st-${name}`).trim(),
    )
    this.theme = { ...data.colours, text, page, font }
    const replay = data.playId !== this.playId
    Object.assign(this, { playId: data.playId, suggested: { row: data.row, metric: data.metric } })
    this.rowIsDescribed = data.rowIsDescribed
    if (data.id !== this.id) this.open(data, replay)
    else if (replay) (this.seekTo(""), this.share())
    if (data.url !== this.url) this.follow(data.url)
    this.redraw()
  }

  // Fetch batches of snapshots until the last has come, or the player has another `url`.
  async follow(url) {
    this.url = url
    while (this.url === url && !this.done) {
      const text = await fetch(`${url}/${this.snapshots.length}`)
        .then((response) => (response.ok ? response.text() : null))
        .catch(() => null)
      if (this.url !== url) return
      if (text === null) {
        await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS))
        continue
      }
      const { snapshots, done, error } = decode(text)
      this.snapshots.push(...snapshots)
      Object.assign(this, { done, error })
      this.redraw()
    }
  }

  open({ id, setupJson, linked, scene }, replay) {
    const setup = decode(setupJson),
      similar = setup.method === this.method,
      first = !this.setup
    this.before = similar ? (this.done && this.snapshots.length ? this.snapshots : this.before) : null
    if (!similar) this.metric = null
    Object.assign(this, { id, setup, method: setup.method, linked, scene, hover: null })
    Object.assign(this, { snapshots: [], done: false, error: "" })

    this.find(".pictures").replaceChildren()
    this.drawPictures = (setup.images ? gallery : maps)(this.find(".pictures"), setup, this.theme, (row, chosen) => {
      if (!chosen && this.rowIsDescribed) return
      this[chosen ? "row" : "hover"] = row
      chosen ? this.share() : this.redraw()
    })
    const hint = setup.images
      ? [
          "Under each digit are its weak label and, in colour, a belief that combines that label with a model that ",
          `never saw the digit. ${KINDS[setup.method].settled} Click a digit to follow it.`,
        ]
      : [...KINDS[setup.method].key(this), " Shading: the prediction. Click a dot to follow it."]
    this.find(".key").replaceChildren(...hint)
    const options = Object.entries(setup.metrics).map(([name, title]) => new Option(title, name))
    this.picker = element(
      "select",
      { ariaLabel: "Score", onchange: () => ((this.metric = this.picker.value), this.share()) },
      ...options,
    )
    this.find(".charts").replaceChildren()
    const resume = similar && !replay
    this.seekTo(first && linked ? location.hash : "", resume)
    if (!first || resume) this.share()
  }

  // Take the step, row and score from `hash`, or else start afresh. With `resume`, the pause and the score carry over.
  seekTo(hash, resume = false) {
    const { setup, suggested } = this,
      link = new URLSearchParams(hash.slice(1))
    const whole = (name, most) =>
      /^\d+$/.test(link.get(name)) && link.get(name) >= 1 && link.get(name) <= most ? link.get(name) - 1 : null
    const step =
      whole("step", setup.steps + 1) ?? (!resume && matchMedia("(prefers-reduced-motion)").matches ? setup.steps : null)
    this.paused = step !== null || (this.paused && resume)
    this.playing = !this.paused
    this.target = step ?? (this.paused ? this.target : 0)
    this.row = whole("row", setup.bag.length) ?? suggested.row
    const wanted = [link.get("score"), resume && this.metric, suggested.metric, this.metric, ...Object.keys(setup.metrics)]
    this.picker.value = this.metric = wanted.find((name) => Object.hasOwn(setup.metrics, name))
    this.redraw()
  }

  play(playing) {
    Object.assign(this, {
      playing,
      paused: !playing,
      target: playing ? this.at : Math.floor(this.playing ? this.at : this.target),
      clock: null,
    })
    this.share()
  }

  // The player's own controls go in the address too, after the #.
  share() {
    const state = { ...(this.paused && { step: this.target + 1 }), row: this.row + 1, score: this.metric }
    if (this.linked) history.replaceState(history.state, "", `#${new URLSearchParams(state)}`)
    this.redraw()
  }

  redraw() {
    this.request ??= requestAnimationFrame((now) => {
      this.request = null
      const moving = this.playing && this.visible && this.snapshots.length > 0
      if (moving) {
        const stepsPerSecond = this.setup.steps < 10 ? 0.9 : Math.min(3 + this.at, this.setup.steps / 6)
        this.target = Math.min(
          this.at + (Math.min(now - (this.clock ?? now), 200) / 1000) * stepsPerSecond,
          this.snapshots.length - 1,
        )
        this.playing = !(this.done && this.target >= this.snapshots.length - 1)
        this.redraw()
      }
      this.clock = moving ? now : null
      if (this.setup && this.root.clientWidth) this.draw()
    })
  }

  draw() {
    const { setup, snapshots, at, theme, metric } = this,
      index = Math.floor(at)
    const view = { setup, snapshots, at, index, theme, metric, row: this.hover ?? this.row }
    const steps = this.done ? snapshots.length : Math.max(setup.steps, snapshots.length)
    Object.assign(this.find("input"), { max: steps, value: index + 1, ariaLabel: setup.step })
    this.find(".play").ariaLabel = this.playing && steps ? "Pause" : "Play"
    const counted = `${setup.step} ${index + 1} of ${steps - (snapshots.at(-1)?.finished ? 1 : 0)}`
    this.find("output").value = !snapshots.length ? "" : snapshots[index].finished ? "Finished model" : counted
    const status = snapshots[index]?.finished
      ? "The preset's final blend, chosen on weak labels"
      : this.done
        ? setup.summary
        : "Training…"
    if (this.find(".status").textContent !== status) this.find(".status").textContent = status
    if (this.find(".error").textContent !== this.error) this.find(".error").textContent = this.error
    this.find(".back").hidden = !this.rowIsDescribed || this.row === this.suggested.row
    this.drawPictures(view)
    if (snapshots.length)
      [this.scoreChart(), ...KINDS[setup.method].charts(view)].forEach((chart, i) => this.drawChart(chart, i, view))
    Object.assign(this.root.dataset, { scene: this.scene, step: snapshots.length && index + 1, done: this.done })
  }

  scoreChart() {
    const scores = (snapshots, role) => snapshots.map((snapshot) => snapshot.models[role].scores[this.metric])
    const series = PANELS.map((role) => ({
      ...this.theme.roles[role],
      name: this.theme.roles[role].title.replace(" model", ""),
      width: role === "weak" ? 3 : 2,
      values: scores(this.snapshots, role),
    }))
    const before = this.before
      ? [{ name: "Last scene", colour: this.theme.grey, dash: "dot", width: 1.5, values: scores(this.before, "weak") }]
      : []
    return { series: [...series, ...before].map((line) => ({ ...line, bare: !this.setup.images })) }
  }

  drawChart(chart, place, view) {
    const charts = this.find(".charts")
    if (!charts.children[place]) {
      const caption = element(
        "figcaption",
        {},
        place ? element("b") : this.picker,
        place ? "" : element("small", {}, "true, on unseen rows"),
      )
      charts.append(
        element(
          "figure",
          {},
          caption,
          element("div", { className: "plot" }, element("canvas", { role: "img" })),
          element("p", { className: "legend" }),
        ),
      )
    }
    const [caption, plot, legend] = charts.children[place].children
    const entries = chart.series
      .filter((line) => line.name)
      .map((line) => [
        line.colour,
        line.bare ? line.name : `${line.name}: ${line.values[view.index]?.toFixed(2) ?? "–"}`,
        line.dash,
      ])
    if (chart.level?.name) entries.push([view.theme.text, chart.level.name, "dot"])
    if (place) caption.firstChild.textContent = chart.title
    plot.firstChild.ariaLabel = chart.title ?? "True scores, step by step"
    legend.replaceChildren(
      ...entries.flatMap((entry) => [swatch("line", ...entry), " "]),
      element("span", {}, chart.note ?? ""),
    )
    paintLines(plot.firstChild, chart, view)
  }

  close() {
    this.url = null
    cancelAnimationFrame(this.request)
    this.watchers.forEach((watcher) => watcher.disconnect())
    removeEventListener("hashchange", this.relink)
    delete this.root.player
  }
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".player"),
    player = (root.player ??= new Player(root, window.lastWeakcorePlayer))
  window.lastWeakcorePlayer = player
  player.receive(data)
  return () => player.close()
}
