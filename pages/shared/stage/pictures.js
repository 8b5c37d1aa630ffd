// The upper half of the stage: three maps of a toy, or a gallery of digits. Each builder returns its `draw(look)`.
const PANELS = ["naive", "weak", "supervised"]

// The values at the playhead, part of the way from one still to the next.
function between({ stills, at, index }, pick) {
  const [from, to] = [pick(stills[index]), pick(stills[index + 1] ?? stills[index])]
  return from.map((value, i) => value + (at - index) * (to[i] - value))
}

function maps(parent, film, ink, point) {
  const kind = KINDS[film.method]
  const about = {
    naive: kind.naive,
    weak: "Dots: its belief about each true label",
    supervised: "Dots: the true labels, for comparison",
  }
  const panels = PANELS.map((role) => {
    const [surface, dots, marks] = [0, 1, 2].map(() => element("canvas"))
    const { title, colour, dash } = ink.roles[role],
      score = element("b", { className: "score" })
    const map = element(
      "div",
      { className: "map", style: `--colour: ${colour}`, role: "img", ariaLabel: `Decision surface: ${title}` },
      surface,
      dots,
      marks,
    )
    const caption = element("figcaption", {}, swatch("line", colour, "", dash), element("b", {}, title), score)
    parent.append(element("figure", { className: role }, caption, element("small", {}, about[role]), map))
    const nearest = ({ offsetX, offsetY }) => {
      const gaps = film.xy.map(([x, y]) =>
        Math.hypot(x + 1 - (2 * offsetX) / map.clientWidth, 1 - y - (2 * offsetY) / map.clientHeight),
      )
      return gaps.indexOf(Math.min(...gaps))
    }
    map.onpointermove = (event) => point(nearest(event), false)
    map.onpointerleave = () => point(null, false)
    map.onclick = (event) => point(nearest(event), true)
    return { role, surface, dots, marks, score }
  })

  return (look) => {
    const { stills, index, ink } = look
    for (const panel of panels) {
      const { role } = panel,
        size = panel.dots.clientWidth,
        radius = 1.2 + size / 110
      const place = (row) => [((film.xy[row][0] + 1) * size) / 2, ((1 - film.xy[row][1]) * size) / 2]
      const live = role === "weak" && stills.length
      const values = live ? between(look, (still) => still.belief) : role === "supervised" ? film.truth : film.face
      const dot = (row) =>
        kind.dot(rowOf(film, values, row), stills.length || role !== "weak" ? role : "naive", look, row)
      const moment = stills.length ? look.at : null,
        picture = [size, ink.text, live ? moment : "fixed"].join()
      if (stills.length && panel.moment !== moment) {
        const colours = ink.classes.slice(0, Math.max(film.classes.length, 2)),
          surface = between(look, (still) => still.views[role].surface)
        paintSurface(panel.surface, surface, film.grid, colours, stills[index].views[role].threshold, !kind.overlapping)
      }
      if (panel.picture !== picture) {
        const [pen] = blank(panel.dots),
          dots = film.xy.map((_, row) => dot(row))
        for (const rim of [undefined, true])
          dots.forEach((one, row) => one.rim === rim && paintDot(pen, ...place(row), radius, one, ink))
      }
      Object.assign(panel, { moment, picture })
      panel.score.textContent = stills[index]?.views[role].scores[look.metric].toFixed(2) ?? ""

      const [pen] = blank(panel.marks),
        rows = bagOf(film, look.row)
      const centre = [0, 1].map((axis) => rows.reduce((sum, row) => sum + place(row)[axis], 0) / rows.length)
      rows.forEach((row) => (pen.moveTo(...centre), pen.lineTo(...place(row))))
      Object.assign(pen, { strokeStyle: fade(ink.text, 0.75), lineWidth: 1.2 }).stroke()
      rows.forEach((row) => {
        const large = rows.length > 1 ? 1.6 : 2.8
        paintDot(pen, ...place(row), radius * large + 1, { slices: [[1, ink.page]], rim: true }, ink)
        paintDot(pen, ...place(row), radius * large, { ...dot(row), scale: 1, rim: false }, ink)
      })
    }
  }
}

function gallery(parent, film, ink, point) {
  const kind = KINDS[film.method],
    wall = parent.appendChild(element("div", { className: "gallery" }))
  const cards = Array.from({ length: film.images.length / 64 }, (_, row) => {
    if (row % 4 === 0) {
      const bagged = film.bag[row] === film.bag[row + 1]
      wall.append(
        element("div", {
          className: "four",
          style: bagged ? `--colour: ${film.face[row] ? ink.classes[0] : fade(ink.grey, 0.4)}` : "",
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

  return (look) => {
    const { ink, stills } = look,
      belief = stills.length ? between(look, (still) => still.belief) : film.face
    cards.forEach(({ card, canvas, label, meter }, row) => {
      const image = new ImageData(8, 8),
        values = rowOf(film, belief, row),
        face = rowOf(film, film.face, row)
      film.images
        .subarray(64 * row, 64 * row + 64)
        .forEach((dark, i) => image.data.set([...rgb(ink.text), 255 * dark], 4 * i))
      canvas.getContext("2d").putImageData(image, 0, 0)
      card.ariaPressed = film.bag[row] === film.bag[look.row]
      meter.style.background = `linear-gradient(90deg, ${ink.classes[0]} ${100 * values[0]}%, ${fade(ink.grey, 0.3)} 0)`
      const candidate = (name, k) =>
        face[k]
          ? element("i", { style: `background: ${fade(ink.classes[0], stills.length && 0.6 * values[k])}` }, name)
          : ""
      label.replaceChildren(...(kind.weakLabel ? [kind.weakLabel(film, row)] : film.classes.map(candidate)))
    })
  }
}
