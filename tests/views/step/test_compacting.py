"""What is left of a script or a style sheet when it is embedded."""

from autograd.views.step.page.compacting import compact


def test_a_script_loses_its_comments_and_layout_but_not_the_spaces_in_its_strings(tmp_path):
    script = tmp_path / "a.js"
    script.write_text('// Why.\n//\nif (a - -b)\n  f(x, "a, b = c"); // How.\nelse\n  return /a, b/;\n')
    assert compact(script) == 'if(a - -b)f(x,"a, b = c");else return /a, b/;'


def test_a_style_keeps_the_spaces_that_have_a_meaning(tmp_path):
    style = tmp_path / "a.css"
    style.write_text("/* Two\n lines. */\nnav :hover,\np {\n  top: calc(1px + 2em);\n}\n")
    assert compact(style) == "nav :hover,p{top:calc(1px + 2em);}"
