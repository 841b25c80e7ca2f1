import contextlib
import shutil
import signal
import sys
import textwrap

import pytest

import tmux
from support import PROGRAMS, ROOT, Perch, ProgramStore, quick_tests, run

QUICK_TESTS = quick_tests()


def pytest_addoption(parser):
    parser.addoption("--build", help="the one build folder to test, in place of the usual ones")


def pytest_configure():
    """Under nohup, or in a shell's background, what the tests start would ignore these."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_collection_modifyitems(items):
    """The slowest file goes first, so that no worker is left with it at the end."""
    items.sort(key=lambda item: item.path.name != "test_install.py")


def builds_for(test):
    """A test runs once, under ASan and UBSan, unless its marks say otherwise."""
    marks = {mark.name for mark in test.iter_markers()}
    if "optimised_only" in marks:
        builds = ["build"]
    elif "also_optimised" in marks or test.nodeid in QUICK_TESTS:
        builds = ["build", "build-asan"]
    else:
        builds = ["build-asan"]
    return builds + ["build-tsan"] * ("threaded" in marks)


def pytest_generate_tests(metafunc):
    if "perch" in metafunc.fixturenames:
        chosen = metafunc.config.getoption("build")
        builds = [chosen] if chosen else builds_for(metafunc.definition)
        metafunc.parametrize("perch", builds, indirect=True)


@pytest.fixture(scope="session", autouse=True)
def program_store(tmp_path_factory, pytestconfig):
    """A worker's temporary folder is inside that of the whole run."""
    own = tmp_path_factory.getbasetemp()
    whole_run = own.parent if hasattr(pytestconfig, "workerinput") else own
    Perch.programs = ProgramStore(whole_run / "programs")


@pytest.fixture
def perch(request, tmp_path, monkeypatch):
    """perch, in an empty folder that is also its home."""
    monkeypatch.chdir(tmp_path)
    return Perch(request.param, tmp_path)


@pytest.fixture
def perf(tmp_path):
    """perf, as an outside judge. It mounts tracefs by itself, so it gets a namespace of its own."""
    return lambda *words: run("unshare", "-m", "perf", *words, home=tmp_path).stdout


@pytest.fixture
def python(perch):
    """Runs Python code, with the package of the same build."""
    package = perch.home / "site/perch"
    shutil.copytree(ROOT / "python/perch", package)
    (package / "_native.abi3.so").symlink_to(perch.build / "python/_native.abi3.so")
    env = {"PYTHONPATH": str(package.parent), "LD_LIBRARY_PATH": str(perch.build)}
    if perch.build.name == "build-asan":
        runtime = run("gcc", "-print-file-name=libasan.so").stdout.strip()
        env.update(LD_PRELOAD=runtime, PYTHONMALLOC="malloc", LSAN_OPTIONS="detect_leaks=0")

    def execute(code, **options):
        return run(sys.executable, "-c", textwrap.dedent(code), env=env, **options).stdout

    execute.env = env
    return execute


@pytest.fixture
def browse(perch):
    """Starts perch in a terminal. It must still be able to quit when the test is over."""
    panes = []

    def start(arguments, before="", stays=True, **options):
        pane = stack.enter_context(
            tmux.terminal(f"{before} exec {perch.path} {arguments}", **options)
        )
        panes.extend([pane] * stays)
        return pane

    with contextlib.ExitStack() as stack:
        yield start
        for pane in panes:
            assert pane.press("q q q q").status() == 0, pane.text()


@pytest.fixture(scope="module")
def recorder(tmp_path_factory, pytestconfig):
    """The optimised perch, in a folder for what a module's tests share."""
    return Perch(pytestconfig.getoption("build") or "build", tmp_path_factory.mktemp("shared"))


@pytest.fixture(scope="module")
def known(recorder):
    """The program whose counts are known."""
    return recorder.compile("known", PROGRAMS / "known.c", "-no-pie")


@pytest.fixture(scope="module")
def java(recorder):
    run("javac", "-d", recorder.home, PROGRAMS / "Work.java", PROGRAMS / "Mixer.java")
    flags = "-XX:+PreserveFramePointer -XX:-UsePerfData -XX:+UseSerialGC -XX:CompileCommand=quiet"
    flags += " -XX:LoopUnrollLimit=0"  # the JVM is vague about the source of an unrolled loop
    apart = [f"-XX:CompileCommand=dontinline,Work::{name}" for name in ("crunch", "drive")]
    return ["java", *flags.split(), *apart, "-cp", recorder.home]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
