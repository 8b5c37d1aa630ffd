// Draws a Plotly figure in place, so that new data neither flickers nor resets the zoom.
function loadPlotly(url) {
  return (window.weakcorePlotly ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: url })
    script.onload = () => resolve(window.Plotly)
    script.onerror = () => {
      window.weakcorePlotly = undefined
      reject(new Error("Plotly did not load"))
    }
    document.head.append(script)
  }))
}

function outline({ lassoPoints, range }) {
  if (lassoPoints) return [lassoPoints.x, lassoPoints.y]
  const { x, y } = range
  return [[x[0], x[1], x[1], x[0]], [y[0], y[0], y[1], y[1]]]
}

export default function ({ data, parentElement, setTriggerValue }) {
  const plot = parentElement.querySelector(".weakcore-chart")
  const figure = JSON.parse(data.figure)
  const style = getComputedStyle(plot)
  const [text, background, font] = ["text-color", "background-color", "font"].map((name) =>
    style.getPropertyValue(`--st-${name}`).trim()
  )
  const layout = { uirevision: "kept", ...figure.layout, autosize: true }
  layout.font = { color: text, family: font, ...layout.font }
  layout.hoverlabel = { bgcolor: background, font: { color: text }, ...layout.hoverlabel }
  layout.modebar = { bgcolor: "rgba(0,0,0,0)", color: "#8B93A1", activecolor: text, orientation: "v" }
  const tools = ["zoom2d", "pan2d", "resetScale2d", "toImage"]
  const config = { displaylogo: false, modeBarButtons: [data.lasso ? ["lasso2d", "select2d", ...tools] : tools] }
  plot.style.height = `${layout.height ?? 320}px`
  plot.setAttribute("aria-label", data.alt)

  const turn = (plot.turn = (plot.turn ?? 0) + 1)
  loadPlotly(data.library).then(async (Plotly) => {
    if (turn !== plot.turn) return
    const look = [data.figure, text, background, font].join()
    if (look !== plot.drawn) {
      plot.drawnWidth ??= plot.offsetWidth
      await Plotly.react(plot, { data: figure.data, layout, config, frames: figure.frames })
      plot.drawn = look
    }
    plot.removeAllListeners("plotly_selected")
    plot.on("plotly_selected", (event) => {
      if (event?.lassoPoints || event?.range) setTriggerValue("outline", outline(event))
    })
    if (!plot.resizer) {
      plot.resizer = new ResizeObserver(() => {
        if (plot.offsetWidth && plot.offsetWidth !== plot.drawnWidth) Plotly.Plots.resize(plot)
        plot.drawnWidth = plot.offsetWidth
      })
      plot.resizer.observe(plot)
    }
  })

  return () => {
    plot.turn += 1
    plot.resizer?.disconnect()
    plot.resizer = undefined
  }
}
