// Shows the rows that the server has sent, with the actions that it has not yet received applied on top.
// An action is {number, row, words}. One without words takes the row's answer back.
const TYPING = "textarea, select, canvas, [contenteditable], input:not([type=radio], [type=checkbox])"

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text })
}

// The answered rows, oldest first, the waiting ones, and how many answers the table has.
function replay(data, actions) {
  let answered = data.rows.filter((one) => one.words.length)
  let waiting = data.rows.filter((one) => !one.words.length)
  const notSent = data.answered - answered.length
  for (const { row, words } of actions) {
    const found = data.rows.find((one) => one.row === row)
    if (!found) continue
    answered = answered.filter((one) => one.row !== row)
    waiting = waiting.filter((one) => one.row !== row)
    if (words.length) answered.push({ ...found, words })
    else waiting.unshift(found)
  }
  return { answered, waiting, count: notSent + answered.length }
}

function describeLast({ row, words, guess, hidden }) {
  const labels = hidden.map(([name, value]) => ` · ${name}: ${value || "blank"}`).join("")
  return `Row ${(row + 1).toLocaleString("en")}: you said ${words.join(", ")}. The model says ${guess}${labels}`
}

export default function ({ data, parentElement, setStateValue }) {
  const part = (name) => parentElement.querySelector(`.${name}`)
  const kept = (part("card").kept ??= { actions: [], tags: new Set(), row: null })
  kept.actions = kept.actions.filter((action) => action.number > data.received)
  let controls = []

  function act(row, words) {
    const number = Math.max(Date.now(), data.received + 1, ...kept.actions.map((action) => action.number + 1))
    kept.actions = [...kept.actions, { number, row, words }]
    kept.tags.clear()
    kept.row = words.length ? null : row
    draw()
    setStateValue("actions", kept.actions)
  }

  function toggle(word) {
    if (!kept.tags.delete(word)) kept.tags.add(word)
    draw()
  }

  function controlsFor(current, last) {
    const answer = (words) => current && (() => act(current.row, words))
    const choices = data.choices.map(({ word, key }) =>
      data.several && !data.noTags.includes(word)
        ? { word, key, pressed: kept.tags.has(word), action: current && (() => toggle(word)) }
        : { word, key, action: answer([word]) }
    )
    const done = { word: "done", key: "enter", action: answer(kept.tags.size ? [...kept.tags] : data.noTags) }
    return [
      ...choices,
      ...(data.several ? [done] : []),
      { ...data.cantTell, action: answer([data.cantTell.word]) },
      { word: "undo", key: data.undoKey, action: last && (() => act(last.row, [])) },
    ]
  }

  // The buttons are made once and then updated, so that the focus stays where it is.
  function drawButtons() {
    controls.forEach(({ word, key, pressed, action }, place) => {
      const button = part("buttons").children[place] ?? part("buttons").appendChild(element("button", word))
      if (key && !button.firstElementChild) button.append(element("kbd", key))
      Object.assign(button, { onclick: action ?? null, disabled: !action, ariaPressed: pressed ?? null })
    })
  }

  function draw() {
    const { answered, waiting, count } = replay(data, kept.actions)
    // The row on show stays until it is answered, unless the server no longer asks for it.
    const current = waiting.find((one) => one.row === kept.row) ?? waiting[0]
    const last = answered.at(-1)
    kept.row = current?.row
    if (kept.drawn !== kept.row) {
      const cells = (current?.cells ?? []).flatMap(([name, value]) => [element("dt", name), element("dd", value)])
      part("cells").replaceChildren(...cells)
      part("cells").scrollTop = 0
      kept.drawn = kept.row
    }
    const none = kept.actions.length ? "Fetching more rows" : "No row is left to check"
    part("title").textContent = current ? `Row ${(current.row + 1).toLocaleString("en")}` : none
    part("count").textContent = `${count.toLocaleString("en")} answered`
    part("question").textContent = data.question
    part("last").textContent = last ? describeLast(last) : "The model's guess is shown once you have answered."
    controls = controlsFor(current, last)
    drawButtons()
  }

  function onKey(event) {
    if (!parentElement.isConnected) return kept.listening.abort()
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest?.(TYPING)) return
    if (event.key === "Enter" && event.target.closest?.("a, button")) return
    const control = controls.find(({ key }) => key === event.key.toLowerCase())
    if (!control) return
    event.preventDefault()
    event.stopPropagation() // Streamlit has shortcuts of its own
    part("cells").focus({ preventScroll: true }) // or the next Enter would press whichever button was clicked last
    if (!event.repeat) control.action?.()
  }

  draw()
  // The listener removes itself once the card is gone. No clean-up is returned, because Streamlit also runs that when
  // new data overtake a drawing, and a key pressed before the next drawing would be lost.
  kept.listening?.abort()
  kept.listening = new AbortController()
  window.addEventListener("keydown", onKey, { capture: true, signal: kept.listening.signal })
}
