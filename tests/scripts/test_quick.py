"""tests/quick.txt stays true."""

from support import ROOT, quick_tests


def test_every_command_has_a_quick_test():
    commands = [path.name for path in (ROOT / "src/commands").iterdir() if path.is_dir()]
    assert sorted(commands) == sorted({name.replace("-", "_") for name in quick_tests().values()})


def test_the_quick_tests_exist():
    for test in quick_tests():
        path, name = test.split("::")
        assert f"def {name}(" in (ROOT / path).read_text(), test
