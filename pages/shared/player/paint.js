// Drawing on canvases: decision surfaces, dots and line charts. `theme` holds the page's and the charts' colours.
const TAU = 2 * Math.PI
const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16))
const fade = (hex, opacity) => `rgba(${rgb(hex)}, ${opacity})`
const blend = (from, to, share) => `rgb(${rgb(from).map((value, i) => value + share * (rgb(to)[i] - value))})`

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties)
  made.append(...children)
  return made
}

function swatch(shape, colour, text = "", dash = "solid") {
  const style = `--colour: ${colour}; --dash: ${{ solid: "solid", dash: "dashed" }[dash] ?? "dotted"}`
  return element("span", {}, element("i", { className: shape, style }), text)
}

// A cleared canvas that is sharp on any screen, with its size in CSS pixels.
function blank(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight]
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio })
  const pen = canvas.getContext("2d")
  pen.scale(devicePixelRatio, devicePixelRatio)
  return [pen, width, height]
}

// Tints each region that the model would give a class or tag, more strongly where it is surer, and outlines it.
// Where it would give several tags, their colours take turns in stripes.
function paintSurface(canvas, values, grid, colours, threshold, exclusive) {
  const size = grid * 7,
    width = values.length / grid ** 2,
    tints = colours.map(rgb),
    count = tints.length
  if (canvas.width !== size) canvas.width = canvas.height = size
  const image = new ImageData(size, size),
    pixels = image.data,
    regions = new Uint8Array(size * size)
  const p = new Float32Array(count),
    given = new Uint8Array(count),
    outline = [128, 128, 128]
  const place = Float32Array.from({ length: size }, (_, i) => Math.min(Math.max((i + 0.5) / 7 - 0.5, 0), grid - 1.001))
  for (let y = 0, at = 0; y < size; y++) {
    const top = place[y] | 0,
      v = place[y] - top
    for (let x = 0; x < size; x++, at++) {
      const left = place[x] | 0,
        u = place[x] - left
      for (let k = 0; k < width; k++) {
        const a = (top * grid + left) * width + k,
          b = a + grid * width
        p[k] =
          (values[a] * (1 - u) + values[a + width] * u) * (1 - v) + (values[b] * (1 - u) + values[b + width] * u) * v
      }
      if (width === 1) p[1] = 1 - p[0]
      let best = 0,
        found = 0
      for (let k = 1; k < count; k++) if (p[k] > p[best]) best = k
      for (let k = 0; k < count; k++) {
        if (exclusive ? k !== best : p[k] <= threshold) continue
        regions[at] |= 1 << k
        given[found++] = k
      }
      const edge = (x > 0 && regions[at - 1] !== regions[at]) || (y > 0 && regions[at - size] !== regions[at])
      if (!edge && !found) continue
      const tint = edge ? outline : tints[given[((x + y) >> 3) % found]]
      for (let channel = 0; channel < 3; channel++) pixels[4 * at + channel] = tint[channel]
      pixels[4 * at + 3] = edge ? 210 : 34 + 56 * (exclusive ? (p[best] * count - 1) / (count - 1) : p[best])
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0)
}

// A dot is a pie of [share, colour] slices, with a scale and perhaps a rim.
function paintDot(pen, x, y, radius, { slices, scale = 1, rim }, theme) {
  pen.beginPath()
  pen.arc(x, y, radius * scale + (rim ? 1.1 : 0.6), 0, TAU)
  pen.fillStyle = rim ? theme.text : theme.page
  pen.fill()
  let angle = -TAU / 4
  for (const [share, colour] of slices) {
    if (share < 0.02) continue
    pen.beginPath()
    if (share < 1) pen.moveTo(x, y)
    pen.arc(x, y, radius * scale, angle, (angle += share * TAU))
    pen.fillStyle = colour
    pen.fill()
  }
}

const DASHES = { solid: [], dash: [6, 4], dashdot: [8, 3, 2, 3], dot: [2, 3] }

// Lines over the steps, strong up to the playhead `at` and faint beyond. `level` is a horizontal rule.
function paintLines(canvas, { series, level, range }, { setup, snapshots, at, theme }) {
  const steps = Math.max(setup.steps, snapshots.length),
    end = snapshots.at(-1).finished ? snapshots.length : Infinity
  const [pen, width, height] = blank(canvas)
  const all = [...series.flatMap((line) => line.values), ...(level ? [level.value] : [])]
  const top = Math.max(...all, 0.1),
    [least, most] = range ?? [Math.min(...all, top - 0.1), top]
  const tick =
    [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 25, 50, 100, 250].find((step) => (most - least) / step <= 4) ?? most - least
  const [low, high] = [Math.floor(least / tick) * tick, Math.ceil(most / tick - 1e-6) * tick]
  const em = parseFloat(getComputedStyle(canvas).fontSize),
    margin = 2.8 * em // for the labels on the left
  const x = (index) => margin + (index / Math.max(steps - 1, 1)) * (width - margin - em)
  const y = (value) => height - 1.6 * em - ((value - low) / (high - low)) * (height - 2.2 * em)
  const stroke = (points, colour, thickness = 1, dash = "solid") => {
    pen.beginPath()
    points.forEach((point) => pen.lineTo(...point))
    Object.assign(pen, { strokeStyle: colour, lineWidth: thickness, lineJoin: "round" }).setLineDash(DASHES[dash])
    pen.stroke()
  }
  const write = (text, left, top, textAlign) =>
    Object.assign(pen, {
      textAlign,
      fillStyle: fade(theme.text, 0.7),
      font: `${em}px ${theme.font}`,
      textBaseline: "middle",
    }).fillText(text, left, top)
  for (let value = low; value <= high + 1e-6; value += tick) {
    stroke(
      [
        [margin, y(value)],
        [width - em, y(value)],
      ],
      fade(theme.grey, 0.25),
    )
    write(+value.toFixed(2), margin - em / 2, y(value), "right")
  }
  for (let step = 1; step <= Math.min(steps, end); step++) {
    const room = steps < 10 || (step % 10 === 0 && step < end - 5)
    if (room || step === end) write(step === end ? "end" : step, x(step - 1), height - em / 2, "center")
  }
  stroke(
    [
      [x(at), y(low)],
      [x(at), y(high)],
    ],
    theme.grey,
  )
  if (level)
    stroke(
      [
        [margin, y(level.value)],
        [width - em, y(level.value)],
      ],
      theme.text,
      1.2,
      "dot",
    )
  for (const right of [width, x(at)]) {
    pen.save()
    pen.globalAlpha = right === width ? 0.3 : 1
    pen.beginPath()
    pen.rect(0, 0, right, height)
    pen.clip()
    for (const line of series)
      stroke(
        line.values.map((value, i) => [x(i), y(value)]),
        line.colour,
        line.width ?? 2,
        line.dash,
      )
    pen.restore()
  }
  for (const { values, colour } of series.filter((line) => line.values.length > at)) {
    const [from, to] = [values[Math.floor(at)], values[Math.ceil(at)] ?? values.at(-1)]
    paintDot(pen, x(at), y(from + (at % 1) * (to - from)), 3, { slices: [[1, colour]] }, theme)
  }
}
