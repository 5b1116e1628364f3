"""Writing an explanation as LaTeX for a document, where `notation.Latex` writes it for a notebook.

A notebook's renderer takes one formula, and any character in it. pdfLaTeX needs a command for each sign,
and can break sentences into lines, and a long working into pages, by itself.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from autograd.views.names.mathematics import Symbol
from autograd.views.text.notation import LATEX, Latex
from autograd.views.text.runs import prose_runs
from autograd.views.text.runs_as_tex import LETTER_OR_CODE, tex_line, tex_text
from autograd.views.text.sentences import Sentence

# A line that is wider than the text shrinks to fit. The braces around the whole keep all this local.
_OPENING = r"""{% This needs \usepackage{amsmath,amssymb,graphicx}.
\providecommand\lt{<}\providecommand\gt{>}%
\def\fitted#1{\sbox0{$\displaystyle #1$}%
  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}%
\par\raggedright\setlength\parindent{0pt}\setlength\parskip{0.3em}%"""


class _Words(str):
    """A paragraph of sentences, as opposed to a line of mathematics."""


class _Sentences(Latex):
    """What stands in a paragraph: words in text mode, and mathematics between brackets."""

    def words(self, text: str, italic: bool = False) -> str:
        return tex_line(prose_runs(text))

    def mention(self, name: Symbol) -> str:
        return rf"\({super().mention(name)}\)"


class _Document(Latex):
    """Lines and paragraphs that pdfLaTeX breaks for itself."""

    def prose(self, text: str) -> list[str]:
        symbols = text.symbols if isinstance(text, Sentence) else {}
        paragraph = _Sentences(self.times).words_and_symbols(text, symbols, 0, len(text))
        return [_Words(paragraph)] if text else []

    def page(self, paragraphs: Sequence[Sequence[str]]) -> str:
        body = "\\smallskip\n".join("".join(map(_line, lines)) for lines in paragraphs if lines)
        return f"{_OPENING}\n{LETTER_OR_CODE}\n{body}}}\n"


def _line(line: str) -> str:
    source = line if isinstance(line, _Words) else rf"\fitted{{{line}}}"
    return _with_commands(source) + "\\par\n"


def _with_commands(source: str) -> str:
    """Replace each character that pdfLaTeX may not know, unless `tex_text` has already dealt with it."""
    pattern = r"(\\letterorcode\{\w+\}\{.\})|.[\u0300-\u036f\u20d7]|[^\x00-\x7f]"
    return re.sub(pattern, lambda found: found[1] or tex_text(found[0]), source)


DOCUMENT = _Document(LATEX.times)
