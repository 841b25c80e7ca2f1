import pytest

from guest import Guest
from machine import GUESTS, Machine

OTHER_ARCHITECTURES = ["s390x", "ppc64le", "arm", "riscv64"]


def pytest_generate_tests(metafunc):
    """A test runs each build that its guest has, and gets the mark that picks that guest."""
    sanitized = [] if metafunc.definition.get_closest_marker("optimised_only") else ["build-asan"]
    sanitized += ["build-tsan"] if metafunc.definition.get_closest_marker("threaded") else []
    native = (pytest.mark.x86_64, ["build", *sanitized])
    guests = dict.fromkeys(["x86_64", "recent", "four_cpus", "large"], native)
    guests["arm64"] = (pytest.mark.arm64, ["build-arm64"])
    for guest, (mark, builds) in guests.items():
        if guest in metafunc.fixturenames:
            marked = [pytest.param(build, marks=mark) for build in builds]
            metafunc.parametrize(guest, marked, indirect=True)
    # Some files have a `guest` of their own, which prepares one of those.
    if "guest" in metafunc.fixturenames and guests.keys().isdisjoint(metafunc.fixturenames):
        chosen = metafunc.definition.get_closest_marker("only")
        kinds = chosen.args if chosen else OTHER_ARCHITECTURES
        marked = [pytest.param(kind, marks=getattr(pytest.mark, kind)) for kind in kinds]
        metafunc.parametrize("guest", marked, indirect=True)


@pytest.fixture(scope="session")
def machines(tmp_path_factory):
    """Each boots when a test first needs it, and again if a test has brought it down."""
    shared = tmp_path_factory.getbasetemp()
    shared.chmod(0o755)
    machines = {kind: Machine(kind, shared) for kind in GUESTS.sections()}
    yield machines
    for machine in machines.values():
        machine.stop()


def started(guest, monkeypatch):
    guest.home.chmod(0o777)  # for the guest's ordinary users
    monkeypatch.chdir(guest.home)
    guest.machine.start()
    yield guest
    guest.machine.tidy()


@pytest.fixture
def x86_64(request, machines, tmp_path, monkeypatch):
    """perch in the x86-64 guest, in an empty folder that is also its home."""
    yield from started(Guest(machines["x86-64"], request.param, tmp_path), monkeypatch)


@pytest.fixture
def recent(request, machines, tmp_path, monkeypatch):
    """The same under Linux 6.12, which lays out modules and BPF trampolines in newer ways."""
    yield from started(Guest(machines["x86-64-recent"], request.param, tmp_path), monkeypatch)


@pytest.fixture
def four_cpus(request, machines, tmp_path, monkeypatch):
    """The same under Linux 6.12, with four CPUs."""
    yield from started(Guest(machines["x86-64-four-cpus"], request.param, tmp_path), monkeypatch)


@pytest.fixture
def large(request, machines, tmp_path, monkeypatch):
    """The same with 32 CPUs, in two packages."""
    yield from started(Guest(machines["x86-64-large"], request.param, tmp_path), monkeypatch)


@pytest.fixture
def arm64(request, machines, tmp_path, monkeypatch):
    """perch in the arm64 guest."""
    yield from started(Guest(machines["arm64"], request.param, tmp_path), monkeypatch)


@pytest.fixture
def guest(request, machines, tmp_path, monkeypatch):
    """perch in each of the other architectures' guests, or in those that the mark `only` names."""
    kind = request.param
    yield from started(Guest(machines[kind], f"build-{kind}", tmp_path), monkeypatch)
