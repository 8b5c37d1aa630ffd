// What differs by kind of label: how a row is drawn in each panel, the key, and the charts that follow one row.
// `dot` gets the row's values for the panel (face value, belief or truth). `view` is { setup, snapshots, index, row, theme }.
const rowOf = (setup, values, row) =>
  Array.from(values.subarray(row * setup.classes.length, (row + 1) * setup.classes.length))
const beliefs = ({ setup, snapshots }, row, k = 0) => snapshots.map((snapshot) => snapshot.belief[row * setup.classes.length + k])
const bagOf = (setup, row) => setup.bag.flatMap((bag, other) => (bag === setup.bag[row] ? [other] : []))
const yesNo = (p, theme) => blend(theme.grey, theme.classes[p > 0.5 ? 0 : 1], Math.min(1, 2.4 * Math.abs(p - 0.5)))
const classKey = ({ setup, theme }, word) =>
  setup.classes.map((name, k) => swatch("dot", theme.classes[k], `${word} ${name}`))
const yesNoKey = (theme) => [swatch("dot", theme.classes[0], "Positive"), swatch("dot", theme.classes[1], "Negative")]

function classSlices(values, role, { theme }) {
  const total = values.reduce((a, b) => a + b)
  return { slices: values.map((value, k) => [value / total, theme.classes[k]]), scale: 1.1 }
}

function classBeliefs(view) {
  const { setup, row, theme } = view
  return setup.classes.map((name, k) => ({
    name: setup.truth[row * setup.classes.length + k] ? `${name} (true)` : name,
    colour: theme.classes[k],
    values: beliefs(view, row, k),
  }))
}

function riskChart({ snapshots, theme }) {
  const term = (name, key, colour, sign = 1, width = 1.5) => ({
    name,
    colour,
    width,
    values: snapshots.map((s) => sign * s.terms[key]),
  })
  const series = [
    term("Marked as +", "positive", theme.classes[0]),
    term("All as −", "unlabelled", theme.classes[1]),
    term("Correction", "correction", theme.classes[2], -1),
    term("Sum", "risk", theme.text, 1, 2.5),
  ]
  const sunk = snapshots.at(-1).terms.risk < -0.2,
    since = snapshots.findLastIndex((snapshot) => snapshot.terms.risk >= 0) + 2
  return {
    title: sunk ? `Risk: below zero from round ${since}` : "Risk and its three terms",
    series,
    level: { value: 0 },
  }
}

function cascadeCharts({ setup, snapshots, index, row, theme }) {
  const width = setup.classes.length,
    cells = setup.observed.length,
    layers = snapshots.map((snapshot) => snapshot.layer)
  const [observed, truth] = [rowOf(setup, setup.observed, row), rowOf(setup, setup.truth, row)]
  const tag = [truth.findIndex((has, k) => has && !observed[k]), observed.indexOf(0), 0].find((k) => k >= 0),
    cell = row * width + tag
  const layer = layers[index],
    forests = layer.votes.length / cells,
    flag = layers.findIndex((one) => one.flagged[tag])
  const earlier = layers.slice(0, index).some((one) => one.added[cell])
  const state = observed[tag] ? "recorded" : layer.added[cell] ? "added" : earlier ? "withdrawn" : "not added"
  const votes = Array.from({ length: forests }, (_, forest) => ({
    name: forest ? "" : "Each forest",
    colour: theme.grey,
    width: 1,
    bare: true,
    values: layers.map((one) => one.votes[forest * cells + cell]),
  }))
  const lowest = layers.map((_, i) => Math.min(...votes.map((vote) => vote.values[i])))
  votes.push({ name: "Lowest", colour: theme.classes[tag], width: 3, values: lowest })
  const counts = setup.classes.map((name, k) => ({
    name: `${name} ${layer.counts[k]}/${Math.ceil(layer.bound[k] - 1e-6)}${layer.flagged[k] ? " ⚑" : ""}`,
    colour: theme.classes[k],
    width: k === tag ? 2.5 : 1.2,
    bare: true,
    values: layers.map((one) => one.counts[k] / Math.max(one.bound[k], 1)),
  }))
  return [
    {
      title: `Votes for tag ${setup.classes[tag]}: ${state}`,
      series: votes,
      range: [0, 1],
      level: { value: setup.theta, name: `θ = ${setup.theta}` },
      note: `All cells added: ${layer.right} right, ${layer.wrong} wrong`,
    },
    {
      title:
        flag >= 0 && flag <= index
          ? `Tag ${setup.classes[tag]}: flag set at layer ${flag + 1}`
          : "Tags against their bounds",
      series: counts,
      level: { value: 1, name: "Bound" },
    },
  ]
}

const KINDS = {
  pu: {
    naive: "Takes every grey row as negative",
    dot: ([p], role, { setup, theme }, row) =>
      setup.observed[row]
        ? { slices: [[1, theme.classes[0]]], rim: true }
        : { slices: [[1, role === "naive" ? theme.grey : yesNo(p, theme)]], scale: 0.75 },
    key: ({ theme }) => [...yesNoKey(theme), swatch("dot", theme.grey, "Unlabelled, or unsure"), "Marked rows have a rim."],
    charts: (view) => [
      ...("correction" in view.snapshots[0].terms ? [riskChart(view)] : []),
      {
        title: `Belief in ${view.setup.observed[view.row] ? "a marked" : "an unlabelled"} row`,
        range: [0, 1],
        series: [{ name: "Chance that it is positive", colour: view.theme.classes[0], values: beliefs(view, view.row) }],
        note: `It is truly ${view.setup.truth[view.row] ? "positive" : "negative"}.`,
      },
    ],
    weakLabel: (setup, row) => (setup.observed[row] ? "odd" : "?"),
    settled: "So a marked digit's bar is always full.",
  },
  pll: {
    naive: "Takes all candidates as equally true",
    dot: classSlices,
    key: (view) => [...classKey(view, "Class"), "Slices are candidates, sized by weight."],
    charts: (view) => {
      const series = classBeliefs(view).filter((_, k) => rowOf(view.setup, view.setup.observed, view.row)[k])
      return [{ title: "Weights of this row's candidates", range: [0, 1], series }]
    },
    settled: "So only its candidates get any weight.",
  },
  mil: {
    naive: "Gives every row its bag's label",
    dot: ([p], role, { theme }) => ({ slices: [[1, yesNo(p, theme)]], scale: 0.7 + 0.3 * p }),
    key: ({ theme }) => [...yesNoKey(theme), swatch("dot", theme.grey, "Unsure"), "Lines join the rows of one bag."],
    charts: (view) => {
      const { setup, row, theme } = view,
        rows = bagOf(setup, row)
      const lines = (truth, name, colour, width) =>
        rows
          .filter((r) => setup.truth[r] === truth)
          .map((r, i) => ({ name: i ? "" : name, colour, width, bare: true, values: beliefs(view, r) }))
      const series = [
        ...lines(0, "Truly negative rows", theme.classes[1], 1.5),
        ...lines(1, "Truly positive rows", theme.classes[0], 2.5),
      ]
      return [
        { title: `Belief in each row of this ${setup.observed[row] ? "positive" : "negative"} bag`, range: [0, 1], series },
      ]
    },
    weakLabel: (setup, row) => (setup.observed[row] ? "9 in bag" : "no 9"),
    settled: "So a “no 9” bar is always empty.",
  },
  lcforest: {
    naive: "Takes a missing tag as absent",
    overlapping: true,
    dot: (values, role, { setup, snapshots, index, theme }, row) => {
      const added = role === "weak" && snapshots.length ? rowOf(setup, snapshots[index].layer.added, row) : []
      const tags = values.flatMap((p, k) =>
        p === 1 || added[k] ? [theme.classes[k]] : p > 0.3 ? [blend(theme.page, theme.classes[k], 0.7 * p)] : [],
      )
      return tags.length
        ? { slices: tags.map((colour) => [1 / tags.length, colour]) }
        : { slices: [[1, theme.grey]], scale: 0.65 }
    },
    key: (view) => [
      ...classKey(view, "Tag"),
      swatch("dot", view.theme.grey, "None"),
      "Solid if recorded or added, pale if suspected.",
    ],
    charts: cascadeCharts,
  },
  noisy: {
    naive: "Takes the most-voted class as true",
    dot: classSlices,
    key: (view) => [...classKey(view, "Class"), "Slices are tied votes, or a split belief."],
    charts: (view) => {
      const { setup, row } = view
      const mostVoted = setup.classes.filter((_, k) => rowOf(setup, setup.observed, row)[k])
      const note = `Most votes: ${mostVoted.join(" and ")}.`
      return [{ title: "Belief in this row's class", range: [0, 1], series: classBeliefs(view), note }]
    },
  },
}
