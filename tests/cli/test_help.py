"""Examples, manual pages, completion, and what perch says of itself."""

import re
import shlex
from pathlib import Path

import pytest

from support import ROOT, run
from tmux import terminal


def helps(perch, words=()):
    """Each command's and subcommand's name, and its help."""
    text = perch("help", *words)
    if words:
        yield " ".join(words), text
    listed = text.partition("\nSubcommands")[2] if words else text
    for name in re.findall(r"(?m)^  (\w[\w-]+) ", listed):
        yield from helps(perch, (*words, name))


@pytest.mark.optimised_only
def test_every_help_opens_with_examples_whose_options_exist(perch):
    Path("perf-script.py").touch()
    Path("program").touch()
    for name, text in helps(perch):
        examples = text.split("\n\n")[1].splitlines()
        assert examples and all(line.startswith(f"  perch {name}") for line in examples)
        for line in examples:
            words = shlex.split(line, comments=True)[1:]
            # Help is shown only once all the options before it have been accepted.
            command = next(
                (
                    i
                    for i, w in enumerate(words)
                    if w in ("./program", "sleep") and words[i - 1] not in ("-i", "--add")
                ),
                len(words),
            )
            assert perch(*words[:command], "--help").startswith("usage:"), line


def test_manual_pages_have_every_option(perch):
    perch("help", "--man", "pages")
    assert run("mandoc", "-Tlint", "-Wwarning", *Path("pages").iterdir()).stdout == ""
    pages = {
        path.stem: re.sub(".\b", "", run("mandoc", "-Tascii", path).stdout)
        for path in Path("pages").iterdir()
    }
    assert set(pages) == {"perch", *(f"perch-{name}" for name in perch("--list-cmds").split())}
    for name in "record", "sched timehist", "kvm stat live":
        options = re.findall(r"(?m)^  (?:-\w, | {4})(--[\w-]+)", perch("help", *name.split()))
        assert options and all(option in pages[f"perch-{name.split()[0]}"] for option in options)


@pytest.mark.parametrize(
    "line, offers",
    [
        ("re", "record report"),
        ("--no-pager sched ti", "timehist"),
        ("help kvm stat l", "live"),
        ("record --call", "--call-graph"),
        ("report --no-ch", "--no-children"),
        ("record -ge cs,task-c", "cs,task-clock"),
        ("stat --event=sched:sched_swi", "--event=sched:sched_switch"),
        ("sched record -o x -e {cpu-cl", "{cpu-clock"),
        ("report -s comm,srcf", "comm,srcfile"),
        ("script -F +srcl", "+srcline"),
        ("record --call-graph dw", "dwarf"),
        ("record ./program --ca", ""),
        ("report -i re", ""),
        ("nonsense -", ""),
    ],
)
def test_offers(perch, line, offers):
    lines = perch("help", "--complete", "--", *line.split()).splitlines()
    assert [line.split("\t")[0] for line in lines] == offers.split()


@pytest.mark.optimised_only
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_in_a_shell(perch, shell):
    Path("_perch").symlink_to(ROOT / "completion/perch.zsh")
    Path("some.data").touch()
    Path(".zshrc").write_text("fpath=(~ $fpath); autoload compinit; compinit -u; PS1='ready '")
    Path(".bashrc").write_text(f". {ROOT}/completion/perch.bash; PS1='ready '")
    Path(".config/fish").mkdir(parents=True)
    Path(".local/share/fish/generated_completions").mkdir(parents=True)
    Path(".config/fish/config.fish").write_text(
        f"source {ROOT}/completion/perch.fish; function fish_prompt; echo 'ready '; end"
    )
    with terminal(f"PATH={perch.build}:$PATH exec {shell}") as pane:
        pane.shows("ready")
        for typed, completed in [
            ("perch Space reco", "perch record"),
            ("-e Space cs,sched:sched_swi", "-e cs,sched:sched_switch"),
            ("--call-g", "--call-graph"),
            ("dw", "--call-graph dwarf"),
            ("-o Space som", "-o some.data"),
        ]:
            pane.press(f"Space {typed} Tab").shows(completed)


def test_called_as_perf(perch):
    Path("perf").symlink_to(perch.path)
    assert re.match(r"perf version \d+\.\d+\S* \(perch ", run("./perf", "--version").stdout)
    options = run("./perf", "version", "--build-options").stdout
    assert "zstd: [ on  ]" in options and "libtraceevent: [ on  ]" in options
    assert options == run("./perf", "-vv").stdout


def test_features_are_true(perch):
    assert len(perch.lines("check", "feature", "zstd,HAVE_LIBPFM", "debuginfod")) == 3
    assert "libbfd: [ OFF ]" in perch("check", "feature", "zstd,libbfd", status=1)
    assert perch("check", "feature", "-q", "libpython", env={"PATH": "/absent"}, status=1) == ""
    assert "unknown feature 'x'" in perch.refusal("check", "feature", "x")


@pytest.mark.optimised_only
def test_a_library_that_will_not_load_is_off(perch):
    Path("libpfm.so.4").write_text("broken")
    text = perch("check", "feature", "libpfm4", env={"LD_LIBRARY_PATH": "."}, status=1)
    assert "[ OFF ]" in text and "install libpfm.so.4" in text
