"""Naming in a large program, and the cache of what is derived from it."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

import large_binary
from support import run, x86_only

pytestmark = x86_only
CACHE = Path(".cache/perch")
SCRIPT = "script", "-F", "ip,sym,srcline"
NAMES = [
    name
    for n in large_binary.HIT
    for name in (f"inner_{n}", f"large.c:{n + 5001}", f"function_{n}", f"large.c:{n + 1}")
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return large_binary.build(tmp_path_factory.mktemp("large"))


@pytest.fixture
def large(perch, built):
    large_binary.record(built)
    return built


def names_in(result):
    assert result.stderr == ""
    return re.findall(r"\w+_\d+|large\.c:\d+", result.stdout)


def names(perch, *words, **env):
    return names_in(perch.run(*SCRIPT, *words, env=env))


def items(folder=CACHE):
    """By kind."""
    return {re.search(r"\.([a-z]+)", path.name)[1]: path for path in folder.glob("*.derived")}


@pytest.mark.threaded
@pytest.mark.parametrize("command", ["script -F ip,sym,srcline", "report -s sym,srcline"])
def test_any_number_of_threads_cold_or_warm(perch, large, command):
    outputs = set()
    for threads, size in ("1", "0"), ("7", ""), ("2", ""), ("64", ""):
        result = perch.run(
            *command.split(), env=dict(PERCH_THREADS=threads, PERCH_DERIVED_LIMIT=size)
        )
        assert set(names_in(result)) == set(NAMES)
        assert CACHE.exists() == (size != "0")
        outputs.add(result.stdout)
    assert len(outputs) == 1


def test_each_item_is_kept_and_then_used(perch, large):
    assert names(perch, XDG_CACHE_HOME=str(perch.home / "elsewhere")) == NAMES
    kept = items(Path("elsewhere/perch"))
    assert set(kept) == {"section", "symbols", "units"} and not CACHE.exists()
    for path in kept.values():
        path.write_bytes(path.read_bytes().replace(b"inner_", b"other_").replace(b"func", b"junc"))
    inodes = [path.stat().st_ino for path in kept.values()]
    changed = [name.replace("inner", "other").replace("func", "junc") for name in NAMES]
    assert names(perch, XDG_CACHE_HOME=str(perch.home / "elsewhere")) == changed
    assert [path.stat().st_ino for path in kept.values()] == inodes


def test_a_cut_item_is_made_anew(perch, large):
    names(perch)
    sizes = {path: path.stat().st_size for path in items().values()}
    for cut in (lambda size: 0), (lambda size: size // 2), (lambda size: size - 8):
        for path, size in sizes.items():
            os.truncate(path, cut(size))
        assert names(perch) == NAMES
        assert {path: path.stat().st_size for path in items().values()} == sizes


@pytest.mark.parametrize("kind", ["section", "symbols", "units"])
def test_a_garbled_item_loses_no_sample(perch, large, kind):
    names(perch)
    path, generator = items()[kind], random.Random(kind)
    whole = path.read_bytes()
    for reach in 40, 40_000, len(whole):
        data = bytearray(whole)
        for _ in range(min(reach // 40, 20000)):
            at = generator.randrange(min(reach, len(data) - 40))
            data[-1 - at if reach == 40 else at] = generator.choice([0, 1, 0x7F, 0x80, 0xFF])
        path.write_bytes(data)
        assert perch(*SCRIPT).count("\n\n") == len(large_binary.HIT)


def test_a_file_that_changes_but_keeps_its_build_id_and_size(perch, built):
    large_binary.record(Path(shutil.copy(built, "app")).absolute())
    assert names(perch) == NAMES
    Path("app").write_bytes(built.read_bytes().replace(b"\0function_", b"\0replaced_"))
    assert names(perch) == [name.replace("function", "replaced") for name in NAMES]


def test_the_least_recently_used_makes_room(perch, built):
    def use(copy, limit=""):
        before = set(CACHE.glob("*"))
        assert names(perch, "-i", f"{copy}.data", PERCH_DERIVED_LIMIT=limit) == NAMES
        return set(CACHE.glob("*")) - before

    for copy in "abc":
        large_binary.record(Path(shutil.copy(built, copy)).absolute(), f"{copy}.data")
    first, second = use("a"), use("b")
    room = sum(path.stat().st_size for path in first | second)
    (CACHE / "notes").write_text("not an item")
    os.utime(CACHE / "notes", (0, 0))
    assert not use("a")
    third = use("c", f"{room}B")
    assert len(third) == 3 and set(CACHE.glob("*")) == first | third | {CACHE / "notes"}


def test_an_item_over_the_limit_is_left_out(perch, large):
    assert names(perch, PERCH_DERIVED_LIMIT="1M") == NAMES
    assert set(items()) == {"units"}


@pytest.mark.parametrize("size", ["much", "-1", "1X"])
def test_a_bad_size_is_refused(perch, large, size):
    said = perch.run(*SCRIPT, env={"PERCH_DERIVED_LIMIT": size}, status=1).stderr
    assert "PERCH_DERIVED_LIMIT" in said and size in said


@pytest.mark.parametrize(
    "obstacle",
    [
        "touch .cache",
        "mkdir .cache && chown 12345 .cache",
        "mkdir -p .cache/perch && mount -t tmpfs -o ro none .cache/perch",
        "mkdir -p .cache/perch && mount -t tmpfs -o size=16k none .cache/perch",
        "ulimit -f 100",
    ],
)
def test_a_cache_that_cannot_be_written_is_harmless(perch, large, obstacle):
    script = f'{obstacle} && "$@" && ! find .cache -type f -size +50k 2>/dev/null | grep .'
    assert names_in(run("unshare", "-m", "sh", "-c", script, "-", perch.path, *SCRIPT)) == NAMES
