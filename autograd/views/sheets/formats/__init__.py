"""One document, written three ways: as HTML, as PDF and as LaTeX."""
