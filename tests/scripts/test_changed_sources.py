"""scripts/changed-sources, which chooses the files for clang-tidy."""

import pytest

from machines import write_tree
from support import ROOT, run

ALL = ["src/a.c", "src/b.c", "src/c.c"]


class Repository:
    def __init__(self, folder):
        self.folder = folder

    def git(self, *words, **options):
        run("git", "-c", "user.name=x", "-c", "user.email=x", *words, home=self.folder, **options)

    def commit(self, files, day, hour):
        write_tree(self.folder, files)
        self.git("add", ".")
        self.git("commit", "-m", "x", env={"GIT_COMMITTER_DATE": f"2024-01-{day}T{hour}:00:00"})

    def clone(self, *options):
        self.git("clone", *options, self.folder.as_uri(), "../clone")
        return Repository(self.folder.with_name("clone"))

    def changed(self, *words):
        return run(ROOT / "scripts/changed-sources", *words, home=self.folder).stdout.split()


@pytest.fixture
def origin(tmp_path):
    """a.c is ten days old, and the other two changed in the last two hours."""
    repository = Repository(tmp_path / "origin")
    folders = "python examples jvmti tests/unit tests/fuzz".split()
    files = {name: "" for name in (*ALL, "src/a.h", "src/types.h", ".clang-tidy")}
    write_tree(repository.folder, files | {f"{folder}/README": "" for folder in folders})
    repository.git("init")
    repository.commit({}, 10, 10)
    repository.commit({"src/b.c": '#include "types.h"'}, 20, 10)
    repository.commit({"src/c.c": "int c;"}, 20, 12)
    return repository


def test_a_fresh_clone_has_the_latest_commits(origin):
    clone = origin.clone()
    assert clone.changed() == ["src/b.c", "src/c.c"]
    assert clone.changed("HEAD~") == ["src/c.c"] and clone.changed("--all") == ALL


def test_without_the_history_it_is_everything(origin):
    assert origin.clone("--depth=1").changed() == ALL


def test_work_that_is_not_pushed(origin):
    clone = origin.clone()
    clone.commit({"src/a.c": "int a;"}, 20, 13)
    assert clone.changed() == ["src/a.c"]
    write_tree(clone.folder, {"src/new.c": "", "src/b.c": "int b;"})
    (clone.folder / "src/c.c").unlink()
    assert clone.changed() == ["src/a.c", "src/b.c", "src/new.c"]


@pytest.mark.parametrize(
    "name, expected", [("src/a.h", ["src/a.c"]), ("src/types.h", ["src/b.c"]), (".clang-tidy", ALL)]
)
def test_a_change_to_what_sources_depend_on(origin, name, expected):
    write_tree(origin.folder, {name: "changed"})
    assert origin.changed() == expected
