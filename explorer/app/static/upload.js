// The browser's half of upload.py: a file goes out in small chunks, each after the last has arrived.

const CHUNK_BYTES = 2 ** 20

behaviours.push((sheet) => {
  if (!sheet.all("[data-upload]").length) return
  let newest, arrived
  sheet.watch(() => arrived?.())

  async function upload(control, file) {
    const name = control.dataset.upload
    const turn = (newest = Symbol())
    const [progress, problem] = [control.querySelector("progress"), control.querySelector(".failed")]
    // Of a file that is too large only the size is sent, which the server refuses in its own words.
    const end = file.size > sheet.values[`${name}_limit`] ? 0 : file.size
    Object.assign(progress, {hidden: false, value: 0})
    problem.textContent = ""
    try {
      for (let start = 0; start === 0 || start < end; start += CHUNK_BYTES) {
        const content = await file.slice(start, Math.min(start + CHUNK_BYTES, end)).arrayBuffer()
        if (turn !== newest) return
        sheet.send(name, {filename: file.name, size: file.size, start, content})
        await new Promise((resolve) => (arrived = () => sheet.isAhead(name) || resolve()))
        progress.value = (start + content.byteLength) / (end || 1)
      }
    } catch {
      problem.textContent = `The browser cannot read ${file.name}. Is it a folder?`
    }
    if (turn === newest) for (const bar of sheet.all("[data-upload] progress")) bar.hidden = true
  }

  sheet.on("change", "[data-upload] input", (input) => {
    if (input.files.length) upload(input.closest("[data-upload]"), input.files[0])
    input.value = "" // so that the same file can be chosen again
  })

  // A file dropped anywhere on the page goes to the control that is on show.
  const taker = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return
    const control = sheet.all("[data-upload]").find((x) => x.checkVisibility())
    if (control && event.type !== "dragleave") event.preventDefault()
    control?.classList.toggle("dragging", event.type === "dragover")
    return control
  }
  sheet.onWindow("dragover", taker)
  sheet.onWindow("dragleave", taker)
  sheet.onWindow("drop", (event) => {
    const control = taker(event)
    if (control && event.dataTransfer.files.length) upload(control, event.dataTransfer.files[0])
  })
})
