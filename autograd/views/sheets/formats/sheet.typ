// Worksheets or keys. Each `doc` is a Document of document.py. Its strings are shown, never evaluated.
#let data = json(bytes(sys.inputs.document))

#set document(title: data.documents.first().title, date: none)
#set text(font: ("Libertinus Serif", "New Computer Modern Math"), size: 11pt, ligatures: false, hyphenate: false)
#set page(paper: data.paper, margin: (x: 2cm, top: 1.8cm, bottom: 2cm))
#set par(spacing: 0.9em)
#show heading: set text(12pt)
#show heading: set block(above: 1.3em, below: 0.75em)
#set sub(typographic: false, size: 0.7em, baseline: 0.22em)
#set super(typographic: false, size: 0.7em, baseline: -0.42em)
#show emph: it => { show "J": set text(font: "New Computer Modern"); it } // Libertinus gives it a swash.

#let run((body, italic, low, high)) = {
  if italic { emph(body) + h(0.04em) } else { body }
  if low != "" and high != "" {
    sym.wj
    context box(width: calc.max(measure(sub(low)).width, measure(super(high)).width), {
      set align(left)
      box(width: 0pt, box(width: 5em, sub(low)))
      super(high)
    })
  } else if low != "" { sub(low) } else if high != "" { super(high) }
}
#let runs(line) = line.map(run).join()
#let blank(width) = box(width: width, height: 1em, baseline: 0.25em, stroke: (bottom: 0.5pt))
#let equals(line) = if line.len() > 0 { par(hanging-indent: 0.8em, "= " + runs(line)) }

#let header(doc) = [
  #text(17pt, weight: "bold", doc.title)

  #if doc.student != none [Name: #if doc.student == "" { blank(7cm) } else { doc.student }]
  #h(1fr) #doc.note
  #v(-0.4em)
  #line(length: 100%, stroke: 0.7pt)
]

#let parts(doc) = for part in doc.blocks {
  if part.kind == "Heading" {
    heading(part.text)
  } else if part.kind == "Paragraph" {
    block(sticky: part != doc.blocks.last(), par(justify: true, runs(part.line)))
  } else if part.kind == "Figure" {
    align(center, image(bytes(part.svg), format: "svg", width: part.width * 1pt, alt: "The graph"))
  } else if part.kind == "Grid" {
    let has-blanks = part.blanks.len() > 0
    let cells = part.cells.map(cell => runs(cell) + if has-blanks [~#blank(2.2cm)])
    block(breakable: cells.len() > 8 * part.columns, above: 1.1em, grid(
      columns: (1fr,) * part.columns, column-gutter: 0.8em, row-gutter: if has-blanks { 1.1em } else { 0.95em },
      align: if has-blanks and part.columns > 1 { right } else { left },
      ..cells,
    ))
  } else {
    set text(10pt)
    set grid.cell(breakable: false)
    grid(
      columns: 4, column-gutter: (0.4em, 1.2em), row-gutter: 0.9em,
      align: (right, left, left, left),
      ..part.rows.map(((name, formula, numbers, result)) => (
        runs(name), equals(formula), equals(numbers), box("=\u{a0}" + strong(runs(result))),
      )).flatten(),
    )
  }
}

#for (number, doc) in data.documents.enumerate() {
  let end = label("end-" + str(number))
  let footer = context {
    set text(9pt)
    if doc.student == "" { doc.note } else { doc.student } // Loose pages can be told apart.
    h(1fr)
    [#counter(page).display() / #counter(page).at(end).first()]
  }
  page(footer: footer, {
    counter(page).update(1)
    let content = header(doc) + parts(doc)
    // A class's sheets in one file are for printing. Tags for screen readers would make it much larger.
    if data.documents.len() > 1 { pdf.artifact(content) } else { content }
    [#metadata(none)#end]
  })
}
