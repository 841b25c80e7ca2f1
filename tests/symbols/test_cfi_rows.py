"""The unit test that compares CFI rows with libdw's, on other files than its own C library."""

from pathlib import Path

import pytest

import seeds
from support import ROOT, run, x86_only

pytestmark = x86_only


def agrees_with_libdw(path):
    words = ROOT / "build-asan/tests/unit/unit-tests", "-p", "/cfi"
    return "\nok 1 /cfi/" in run(*words, env={"LIBRARY": str(path)}).stdout


@pytest.mark.parametrize("flag", seeds.CFI_FLAGS)
def test_each_instruction_wherever_it_is_kept(tmp_path, flag):
    (tmp_path / "app").write_bytes(seeds.cfi_binary(flag))
    assert agrees_with_libdw(tmp_path / "app")


def test_the_32_bit_c_library():
    path = Path(run("gcc", "-m32", "-print-file-name=libc.so.6").stdout.strip())
    if not path.is_absolute():
        pytest.skip("needs the 32-bit C library")
    assert agrees_with_libdw(path)
