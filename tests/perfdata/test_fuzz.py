"""A short run of each fuzzer, under the sanitizers."""

import pytest

import seeds
from support import ROOT, run

FUZZ = ROOT / "build-asan/tests/fuzz/fuzz"


@pytest.mark.parametrize("target", seeds.SEEDS)
def test_seeded_mutations(tmp_path, target):
    files = seeds.write(target, tmp_path / "seeds")
    target = target.split("/")[0]
    rounds = (1000 if target in ("recording", "events", "archive") else 10000) // len(files)
    env = {"FUZZ_TARGET": target, "PERCH_THREADS": "1"}
    assert run(FUZZ, rounds, *files, home=tmp_path, env=env).stdout.endswith(
        f"{rounds * len(files)}\n"
    )


def test_every_reader_has_a_seed() -> None:
    chosen = {seed[-1] for seed in seeds.special_recordings()}
    assert chosen == set(range(seeds.GENERAL_READERS, len(seeds.READERS)))


def test_thousands_of_names_are_no_leak(tmp_path):
    (tmp_path / "names").write_text(",".join(f"software/name=n{i}/" for i in range(2100)))
    assert run(FUZZ, 0, "names", home=tmp_path, env={"FUZZ_TARGET": "events"}).stdout == "0\n"
