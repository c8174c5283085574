// Saving a plot for a paper: redrawn as vectors on white, at a fixed size, with title and legend.

const [WIDTH, HEIGHT, TITLE, ROW, PNG_SCALE] = [520, 360, 28, 20, 4]
const FONT = "Helvetica, Arial, sans-serif"

/** A copy of the plot, drawn outside the page so that the page's theme does not reach it. */
async function vectors(view) {
  const {Serializer} = Bokeh.require("core/serialization")
  const roots = [new Serializer().encode(view.model)]
  const paper = Bokeh.require("document").Document.from_json({version: Bokeh.version, roots})
  const [copy] = paper.roots()
  const square = view.model.tags[0]?.square
  copy.setv({output_backend: "svg", sizing_mode: "fixed", width: square ? HEIGHT + 80 : WIDTH, height: HEIGHT})
  window.isingExplorer.resizeMarks(copy, 1 / (view.model.enlarged ?? 1))
  const host = document.body.appendChild(document.createElement("div"))
  host.style = "position: fixed; left: -9999px; top: 0"
  const views = await Bokeh.require("embed/standalone").add_document_standalone(paper, host)
  const [drawn] = views.roots
  await drawn.ready
  const svg = drawn.export("svg").ctx.get_serialized_svg(true)
  views.clear()
  host.remove()
  return {svg, width: copy.width}
}

const escaped = (words) => words.replace(/[&<>]/g, (x) => `&#${x.charCodeAt(0)};`)

function text(markup, x, y, style = "") {
  return `<text x="${x}" y="${y}" font-family="${FONT}" font-size="12" fill="#1f2937" ${style}>${markup}</text>`
}

/** A heading as SVG text, with its italics and subscripts. */
function spans(node) {
  if (!node.localName) return escaped(node.textContent)
  const style = {i: 'font-style="italic"', sub: 'baseline-shift="sub" font-size="9"'}[node.localName]
  return `<tspan ${style ?? ""}>${[...node.childNodes].map(spans).join("")}</tspan>`
}

async function compose(view, title) {
  const {svg, width} = await vectors(view)
  const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), {font: `12px ${FONT}`})
  const entries = view.model.tags[0]?.legend ?? []
  const column = 52 + Math.max(0, ...entries.map(({label}) => ruler.measureText(label).width))
  const columns = Math.max(1, Math.floor((width - 30) / column))
  const legend = entries.map(({label, swatch}, k) => {
    const [x, y] = [24 + (k % columns) * column, TITLE + HEIGHT + 6 + Math.floor(k / columns) * ROW]
    return `<g transform="translate(${x} ${y})">${swatch}${text(escaped(label), 39, 10)}</g>`
  })
  const height = TITLE + HEIGHT + 8 + Math.ceil(entries.length / columns) * ROW
  const markup = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<rect width="100%" height="100%" fill="white"/>${text(title, 12, 18, 'font-weight="bold"')}
<g transform="translate(0 ${TITLE})">${svg}</g>${legend.join("")}</svg>`
  return {blob: new Blob([markup], {type: "image/svg+xml"}), width, height}
}

async function rasterise({blob, width, height}) {
  const image = Object.assign(new Image(), {src: URL.createObjectURL(blob)})
  await image.decode()
  const canvas = new OffscreenCanvas(width * PNG_SCALE, height * PNG_SCALE)
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  URL.revokeObjectURL(image.src)
  return canvas.convertToBlob()
}

behaviours.push((sheet) => {
  sheet.on("click", "[data-save]", async (button) => {
    const card = button.closest(".card")
    const [view] = sheet.plots(card)
    if (!view) return
    const picture = await compose(view, spans(card.querySelector("h3")))
    const format = button.dataset.save
    saveFile(`${view.model.name ?? "plot"}.${format}`, format === "svg" ? picture.blob : await rasterise(picture))
  })
})
