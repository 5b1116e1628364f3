// The stepper's slides. `doc` comes from deck.py. Its strings are shown, never evaluated.
#let doc = json(bytes(sys.inputs.document))
#let (width, height, header) = doc.size.map(length => length * 1pt)
#let paint(name) = rgb(doc.colours.at(name))

#set document(title: doc.title, date: none)
#set page(width: width, height: height, margin: 0pt)
#set text(font: ("Liberation Sans", "Arial", "Helvetica", "DejaVu Sans", "Libertinus Serif"), fill: paint("ink"), ligatures: false)
#set text(top-edge: 0.72em) // whichever font a letter comes from
#set block(spacing: 0pt)
// Unicode has no raised square brackets, so a layer's number in them arrives as ^[1].
#show regex("\^\[\d+\]"): it => super(typographic: false, it.text.slice(1))

// What is too large for its place shrinks, so that nothing is cut off.
#let fitted(body) = layout(room => {
  let size = measure(body)
  let factor = calc.min(1, room.width / size.width, room.height / size.height)
  scale(factor * 100%, reflow: true, box(width: size.width + 0.1pt, body))
})

#let label(it) = {
  let (x, y) = it.at.map(length => length * 1pt)
  let words = text(it.size * 1pt, rgb(it.colour), weight: if it.bold { 700 } else { 400 }, top-edge: "baseline", it.words)
  if it.on_link { words = highlight(fill: paint("paper"), top-edge: 0.8em, bottom-edge: -0.1em, words) }
  place(top + left, dx: if it.centred { x - width } else { x }, dy: y, box(width: 2 * width, align(if it.centred { center } else { left }, words)))
}

#let terms(slide) = grid(
  columns: slide.terms.len(), column-gutter: 18pt, row-gutter: 15pt, align: center,
  ..slide.terms.map(term => text(19pt, paint("muted"), term.at(0))),
  ..slide.terms.map(term => text(34pt, paint(term.at(2)), weight: "bold", term.at(1))),
  ..slide.terms.map(term => text(21pt, term.at(3))),
)

#let lines(slide) = {
  set text(if slide.rows == 1 { 30pt } else if slide.rows < 4 { 22pt } else { 19pt })
  let line(runs) = runs.map(((words, colour)) => text(paint(colour), weight: if colour in ("ink", "muted") { 400 } else { 700 }, words)).join()
  let columns = slide.lines.map(line).chunks(slide.rows).map(column => grid(row-gutter: 0.62em, ..column))
  grid(columns: columns.len(), column-gutter: 36pt, align: left + top, ..columns)
}

#for (k, slide) in doc.slides.enumerate() {
  let footer = slide.footer * 1pt
  pagebreak(weak: true)
  block(height: header, inset: (x: 28pt), grid(
    columns: (1fr, auto), rows: header, column-gutter: 24pt, align: horizon,
    fitted(text(30pt, weight: "bold", slide.headline)),
    text(20pt, paint(if slide.back { "grad" } else { "value" }), weight: "bold", slide.counter),
  ))
  block(clip: true, {
    image(bytes(slide.svg), format: "svg", width: width, height: height - header - footer)
    slide.labels.map(label).join()
    place(top, line(length: width, stroke: 2pt + paint("line")))
  })
  if footer > 0pt { block(width: 100%, height: footer, fill: paint("card"), stroke: (top: 1pt + paint("line")), inset: (x: 28pt, y: 8pt), {
    let note = if k == 0 { doc.hidden } else { slide.note }
    set align(center + horizon)
    fitted(grid(
      row-gutter: 12pt, align: center,
      if slide.terms.len() > 0 { terms(slide) } else { lines(slide) },
      ..if note != "" { (box(width: width - 56pt, text(18pt, paint("muted"), note)),) },
    ))
  }) }
}
