// What differs by kind of label: how a row is drawn in each panel, the key, and the charts that follow one row.
// `dot` gets the row's values for the panel (face value, belief or truth). `look` is { film, stills, index, row, ink }.
const rowOf = (film, values, row) =>
  Array.from(values.subarray(row * film.classes.length, (row + 1) * film.classes.length))
const beliefs = ({ film, stills }, row, k = 0) => stills.map((still) => still.belief[row * film.classes.length + k])
const bagOf = (film, row) => film.bag.flatMap((bag, other) => (bag === film.bag[row] ? [other] : []))
const yesNo = (p, ink) => blend(ink.grey, ink.classes[p > 0.5 ? 0 : 1], Math.min(1, 2.4 * Math.abs(p - 0.5)))
const classKey = ({ film, ink }, word) =>
  film.classes.map((name, k) => swatch("dot", ink.classes[k], `${word} ${name}`))
const yesNoKey = (ink) => [swatch("dot", ink.classes[0], "Positive"), swatch("dot", ink.classes[1], "Negative")]

function riskChart({ stills, ink }) {
  const term = (name, key, colour, sign = 1, width = 1.5) => ({
    name,
    colour,
    width,
    values: stills.map((s) => sign * s.terms[key]),
  })
  const series = [
    term("Marked as +", "positive", ink.classes[0]),
    term("All as −", "unlabelled", ink.classes[1]),
    term("Correction", "correction", ink.classes[2], -1),
    term("Sum", "risk", ink.text, 1, 2.5),
  ]
  const sunk = stills.at(-1).terms.risk < -0.2,
    since = stills.findLastIndex((still) => still.terms.risk >= 0) + 2
  return {
    title: sunk ? `Risk: below zero from round ${since}` : "Risk and its three terms",
    series,
    level: { value: 0 },
  }
}

function cascadeCharts({ film, stills, index, row, ink }) {
  const width = film.classes.length,
    cells = film.face.length,
    layers = stills.map((still) => still.layer)
  const [face, truth] = [rowOf(film, film.face, row), rowOf(film, film.truth, row)]
  const tag = [truth.findIndex((has, k) => has && !face[k]), face.indexOf(0), 0].find((k) => k >= 0),
    cell = row * width + tag
  const layer = layers[index],
    forests = layer.votes.length / cells,
    flag = layers.findIndex((one) => one.flagged[tag])
  const earlier = layers.slice(0, index).some((one) => one.added[cell])
  const state = face[tag] ? "recorded" : layer.added[cell] ? "added" : earlier ? "withdrawn" : "not added"
  const votes = Array.from({ length: forests }, (_, forest) => ({
    name: forest ? "" : "Each forest",
    colour: ink.grey,
    width: 1,
    bare: true,
    values: layers.map((one) => one.votes[forest * cells + cell]),
  }))
  const lowest = layers.map((_, i) => Math.min(...votes.map((vote) => vote.values[i])))
  votes.push({ name: "Lowest", colour: ink.classes[tag], width: 3, values: lowest })
  const counts = film.classes.map((name, k) => ({
    name: `${name} ${layer.counts[k]}/${Math.ceil(layer.bound[k] - 1e-6)}${layer.flagged[k] ? " ⚑" : ""}`,
    colour: ink.classes[k],
    width: k === tag ? 2.5 : 1.2,
    bare: true,
    values: layers.map((one) => one.counts[k] / Math.max(one.bound[k], 1)),
  }))
  return [
    {
      title: `Votes for tag ${film.classes[tag]}: ${state}`,
      series: votes,
      range: [0, 1],
      level: { value: film.theta, name: `θ = ${film.theta}` },
      note: `All cells added: ${layer.right} right, ${layer.wrong} wrong`,
    },
    {
      title:
        flag >= 0 && flag <= index
          ? `Tag ${film.classes[tag]}: flag set at layer ${flag + 1}`
          : "Tags against their bounds",
      series: counts,
      level: { value: 1, name: "Bound" },
    },
  ]
}

const KINDS = {
  pu: {
    naive: "Takes every grey row as negative",
    dot: ([p], role, { film, ink }, row) =>
      film.face[row]
        ? { slices: [[1, ink.classes[0]]], rim: true }
        : { slices: [[1, role === "naive" ? ink.grey : yesNo(p, ink)]], scale: 0.75 },
    key: ({ ink }) => [...yesNoKey(ink), swatch("dot", ink.grey, "Unlabelled, or unsure"), "Marked rows have a rim."],
    charts: (look) => [
      ...("correction" in look.stills[0].terms ? [riskChart(look)] : []),
      {
        title: `Belief in ${look.film.face[look.row] ? "a marked" : "an unlabelled"} row`,
        range: [0, 1],
        series: [{ name: "Chance that it is positive", colour: look.ink.classes[0], values: beliefs(look, look.row) }],
        note: `It is truly ${look.film.truth[look.row] ? "positive" : "negative"}.`,
      },
    ],
    weakLabel: (film, row) => (film.face[row] ? "odd" : "?"),
    settled: "So a marked digit's bar is always full.",
  },
  pll: {
    naive: "Takes all candidates as equally true",
    dot: (values, role, { ink }) => {
      const total = values.reduce((a, b) => a + b)
      return { slices: values.map((value, k) => [value / total, ink.classes[k]]), scale: 1.1 }
    },
    key: (look) => [...classKey(look, "Class"), "Slices are candidates, sized by weight."],
    charts: (look) => {
      const { film, row, ink } = look
      const line = (name, k) => ({
        name: film.truth[row * film.classes.length + k] ? `${name} (true)` : name,
        colour: ink.classes[k],
        values: beliefs(look, row, k),
      })
      const series = film.classes.map(line).filter((_, k) => rowOf(film, film.face, row)[k])
      return [{ title: "Weights of this row's candidates", range: [0, 1], series }]
    },
    settled: "So only its candidates get any weight.",
  },
  mil: {
    naive: "Gives every row its bag's label",
    dot: ([p], role, { ink }) => ({ slices: [[1, yesNo(p, ink)]], scale: 0.7 + 0.3 * p }),
    key: ({ ink }) => [...yesNoKey(ink), swatch("dot", ink.grey, "Unsure"), "Lines join the rows of one bag."],
    charts: (look) => {
      const { film, row, ink } = look,
        rows = bagOf(film, row)
      const lines = (truth, name, colour, width) =>
        rows
          .filter((r) => film.truth[r] === truth)
          .map((r, i) => ({ name: i ? "" : name, colour, width, bare: true, values: beliefs(look, r) }))
      const series = [
        ...lines(0, "Truly negative rows", ink.classes[1], 1.5),
        ...lines(1, "Truly positive rows", ink.classes[0], 2.5),
      ]
      return [
        { title: `Belief in each row of this ${film.face[row] ? "positive" : "negative"} bag`, range: [0, 1], series },
      ]
    },
    weakLabel: (film, row) => (film.face[row] ? "9 in bag" : "no 9"),
    settled: "So a “no 9” bar is always empty.",
  },
  lcforest: {
    naive: "Takes a missing tag as absent",
    overlapping: true,
    dot: (values, role, { film, stills, index, ink }, row) => {
      const added = role === "weak" && stills.length ? rowOf(film, stills[index].layer.added, row) : []
      const tags = values.flatMap((p, k) =>
        p === 1 || added[k] ? [ink.classes[k]] : p > 0.3 ? [blend(ink.page, ink.classes[k], 0.7 * p)] : [],
      )
      return tags.length
        ? { slices: tags.map((colour) => [1 / tags.length, colour]) }
        : { slices: [[1, ink.grey]], scale: 0.65 }
    },
    key: (look) => [
      ...classKey(look, "Tag"),
      swatch("dot", look.ink.grey, "None"),
      "Solid if recorded or added, pale if suspected.",
    ],
    charts: cascadeCharts,
  },
}
