"""Running pdfLaTeX and Poppler. Without them a test skips, or with BUTHOW_REQUIRE_LATEX=1 it fails."""

import os
import shutil
import subprocess

import pytest


def run(*command, folder):
    """Return what a program prints, and fail if it does."""
    if not shutil.which(command[0]) and os.environ.get("BUTHOW_REQUIRE_LATEX") != "1":
        pytest.skip(f"needs {command[0]}")
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout
