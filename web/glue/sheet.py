"""A page for the frame, when it shows a picture or a report in place of the stepper."""

from __future__ import annotations

from importlib.resources import files

from autograd.views.step.page.builder import palette


def sheet(markup: str) -> str:
    style = palette() + files("glue").joinpath("sheet.css").read_text("utf-8")
    return (
        f'<!DOCTYPE html><html lang="en" class="buthow-palette"><head><style>{style}</style></head>{markup}'
    )
