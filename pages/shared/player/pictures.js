// The upper half of the player: three maps of a toy, or a gallery of digits. Each builder returns its `draw(view)`.
const PANELS = ["naive", "weak", "supervised"]

// The values at the playhead, part of the way from one snapshot to the next.
function between({ snapshots, at, index }, pick) {
  const [from, to] = [pick(snapshots[index]), pick(snapshots[index + 1] ?? snapshots[index])]
  return from.map((value, i) => value + (at - index) * (to[i] - value))
}

function maps(parent, setup, theme, point) {
  const kind = KINDS[setup.method]
  const about = {
    naive: kind.naive,
    weak: "Dots: its belief about each true label",
    supervised: "Dots: the true labels, for comparison",
  }
  const panels = PANELS.map((role) => {
    const [surface, dots, marks] = [0, 1, 2].map(() => element("canvas"))
    const { title, colour, dash } = theme.roles[role],
      scoreName = element("span", { className: "score-name" }),
      score = element("b", { className: "score" })
    const map = element(
      "div",
      { className: "map", style: `--colour: ${colour}`, role: "img", ariaLabel: `Decision surface: ${title}` },
      surface,
      dots,
      marks,
    )
    const name = element("b", {}, swatch("line", colour, "", dash), title)
    const caption = element("figcaption", {}, name, element("span", {}, scoreName, " ", score))
    parent.append(element("figure", { className: role }, caption, map, element("small", {}, about[role])))
    const nearest = ({ offsetX, offsetY }) => {
      const gaps = setup.xy.map(([x, y]) =>
        Math.hypot(x + 1 - (2 * offsetX) / map.clientWidth, 1 - y - (2 * offsetY) / map.clientHeight),
      )
      return gaps.indexOf(Math.min(...gaps))
    }
    map.onpointermove = (event) => point(nearest(event), false)
    map.onpointerleave = () => point(null, false)
    map.onclick = (event) => point(nearest(event), true)
    return { role, surface, dots, marks, scoreName, score }
  })

  return (view) => {
    const { snapshots, index, theme } = view
    for (const panel of panels) {
      const { role } = panel,
        size = panel.dots.clientWidth,
        radius = 1.2 + size / 110
      const place = (row) => [((setup.xy[row][0] + 1) * size) / 2, ((1 - setup.xy[row][1]) * size) / 2]
      const live = role === "weak" && snapshots.length
      const values = live ? between(view, (snapshot) => snapshot.belief) : role === "supervised" ? setup.truth : setup.observed
      const dot = (row) =>
        kind.dot(rowOf(setup, values, row), snapshots.length || role !== "weak" ? role : "naive", view, row)
      const moment = snapshots.length ? view.at : null,
        picture = [size, theme.text, live ? moment : "fixed"].join()
      if (snapshots.length && panel.moment !== moment) {
        const colours = theme.classes.slice(0, Math.max(setup.classes.length, 2)),
          surface = between(view, (snapshot) => snapshot.models[role].surface)
        paintSurface(panel.surface, surface, setup.grid, colours, snapshots[index].models[role].threshold, !kind.overlapping)
      }
      if (panel.picture !== picture) {
        const [pen] = blank(panel.dots),
          dots = setup.xy.map((_, row) => dot(row))
        for (const rim of [undefined, true])
          dots.forEach((one, row) => one.rim === rim && paintDot(pen, ...place(row), radius, one, theme))
      }
      Object.assign(panel, { moment, picture })
      panel.scoreName.textContent = setup.metrics[view.metric]
      panel.score.textContent = snapshots[index]?.models[role].scores[view.metric].toFixed(2) ?? ""

      const [pen] = blank(panel.marks),
        rows = bagOf(setup, view.row)
      const centre = [0, 1].map((axis) => rows.reduce((sum, row) => sum + place(row)[axis], 0) / rows.length)
      rows.forEach((row) => (pen.moveTo(...centre), pen.lineTo(...place(row))))
      Object.assign(pen, { strokeStyle: fade(theme.text, 0.75), lineWidth: 1.2 }).stroke()
      rows.forEach((row) => {
        const large = rows.length > 1 ? 1.6 : 2.8
        paintDot(pen, ...place(row), radius * large + 1, { slices: [[1, theme.page]], rim: true }, theme)
        paintDot(pen, ...place(row), radius * large, { ...dot(row), scale: 1, rim: false }, theme)
      })
    }
  }
}

function gallery(parent, setup, theme, point) {
  const kind = KINDS[setup.method],
    wall = parent.appendChild(element("div", { className: "gallery" }))
  const cards = Array.from({ length: setup.images.length / 64 }, (_, row) => {
    if (row % 4 === 0) {
      const bagged = setup.bag[row] === setup.bag[row + 1]
      wall.append(
        element("div", {
          className: "four",
          style: bagged ? `--colour: ${setup.observed[row] ? theme.classes[0] : fade(theme.grey, 0.4)}` : "",
        }),
      )
    }
    const [canvas, label, meter] = [
      element("canvas", { width: 8, height: 8 }),
      element("p"),
      element("div", { className: "meter" }),
    ]
    const card = element(
      "button",
      { className: "digit", onclick: () => point(row, true) },
      canvas,
      label,
      kind.weakLabel ? meter : "",
    )
    wall.lastChild.append(card)
    return { card, canvas, label, meter }
  })

  return (view) => {
    const { theme, snapshots } = view,
      belief = snapshots.length ? between(view, (snapshot) => snapshot.belief) : setup.observed
    cards.forEach(({ card, canvas, label, meter }, row) => {
      const image = new ImageData(8, 8),
        values = rowOf(setup, belief, row),
        observed = rowOf(setup, setup.observed, row)
      setup.images
        .subarray(64 * row, 64 * row + 64)
        .forEach((dark, i) => image.data.set([...rgb(theme.text), 255 * dark], 4 * i))
      canvas.getContext("2d").putImageData(image, 0, 0)
      card.ariaPressed = setup.bag[row] === setup.bag[view.row]
      meter.style.background = `linear-gradient(90deg, ${theme.classes[0]} ${100 * values[0]}%, ${fade(theme.grey, 0.3)} 0)`
      const candidate = (name, k) =>
        observed[k]
          ? element("i", { style: `background: ${fade(theme.classes[0], snapshots.length && 0.6 * values[k])}` }, name)
          : ""
      label.replaceChildren(...(kind.weakLabel ? [kind.weakLabel(setup, row)] : setup.classes.map(candidate)))
    })
  }
}
