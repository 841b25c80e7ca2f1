"""Each way to install, from a repository of the working tree, and used outside the checkout."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, run

USE = f"""
gcc -O2 -g -I {PROGRAMS} {PROGRAMS}/chain.c -o app
perch record -e cpu-clock -g ./app
perch report --stdio --no-children | grep -A 3 ' leaf$' | grep -q core
echo 'def trace_end(): print("script ran")' >it.py
perch script -s it.py
"$PREFIX/libexec/perch/perf" --version
for name in read count watch; do
  gcc "$PREFIX/share/doc/perch/examples/$name.c" $(pkg-config --cflags --libs libperch) -o $name
done
./read | grep -c '< leaf < middle' | sed 's/^/stacks /'
./count
sleep 1 & ./watch cpu-clock $!
unset LD_LIBRARY_PATH
{sys.executable} -c 'import perch; print("python", len(list(perch.open())))'
cd "$PREFIX"
ls share/man/man1/perch-record.1* share/bash-completion/completions/perch share/zsh/*/_perch \\
  share/fish/vendor_completions.d/perch.fish share/doc/perch/start.md lib/*/libperch-jvmti.so
"""
USED = r"(?s)script ran\nperf version .*stacks [1-9]\d+\ntask-clock \d+\n.*python [1-9]\d+\n"
DEBIAN_FLAGS = 'eval "$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)"'


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs a command, which may build. What is compiled once is not compiled again."""
    folder = tmp_path_factory.mktemp("install")
    files = "Makefile LICENSE README.md meson.build meson_options.txt pyproject.toml .gitignore"
    folders = "completion debian docs examples include jvmti perl python scripts src tests web"
    for name in files.split():
        shutil.copy(ROOT / name, folder)
    for name in folders.split():
        shutil.copytree(ROOT / name, folder / name)
    run(
        "sh",
        "-ec",
        "git init -q; git add .; git -c user.name=x -c user.email=x commit -qm x",
        home=folder,
    )
    # With Debian's flags in every build, ccache gives each the objects of the first.
    quick = {
        "CCACHE_DIR": str(tmp_path_factory.mktemp("ccache")),
        "CCACHE_DEPEND": "1",  # or it preprocesses each new file twice
        "CCACHE_SLOPPINESS": "locale",  # debhelper sets its own
        "MESON_OPTIONS": "--buildtype=plain",
        "DEB_CFLAGS_APPEND": "-Og -g0 -fno-lto",  # the least that hardening needs
        "URL": folder.as_uri(),
    }
    return lambda script, home: run("bash", "-ec", script, home=home, env=quick, timeout=900).stdout


def use(shell, home):
    (library,) = home.glob("prefix/lib/**/libperch.so")
    (package,) = home.glob("prefix/lib/python*/*/perch")
    assert (package / "py.typed").exists()
    setup = f"""PREFIX={home}/prefix; export PATH=$PREFIX/bin:$PATH PYTHONPATH={package.parent}
        export PKG_CONFIG_PATH={library.parent}/pkgconfig LD_LIBRARY_PATH={library.parent}"""
    assert re.match(USED, shell(setup + USE, home))


def test_from_a_clone(shell, tmp_path):
    shell(
        f"""{DEBIAN_FLAGS}; git clone -q "$URL" clone
        make -C clone install PREFIX="$PWD/prefix"; rm -r clone""",
        tmp_path,
    )
    use(shell, tmp_path)


def test_from_the_source_archive(shell, tmp_path):
    shell(
        f"""{DEBIAN_FLAGS}; git clone -q "$URL" clone
        make -C clone dist; tar -xf clone/build/meson-dist/*.tar.xz
        make -C perch-*/ install PREFIX="$PWD/prefix"; rm -r clone perch-*/""",
        tmp_path,
    )
    use(shell, tmp_path)


def test_the_debian_package(shell, tmp_path):
    shell(
        """git clone -q "$URL" clone; make -C clone deb
        mv clone/build-deb/perch_*.deb perch.deb; rm -r clone""",
        tmp_path,
    )
    assert "E: " not in shell("lintian --allow-root --fail-on error perch.deb", tmp_path)
    assert "linux-" not in shell("dpkg-deb --field perch.deb Depends", tmp_path)
    # The package is really installed, but into overlays that only this test sees.
    (tmp_path / "use").write_text(
        f"""mkdir layers; mount -t tmpfs none layers
        for top in usr etc var; do
          mkdir layers/$top layers/$top.work
          mount -t overlay none /$top \\
            -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work
        done
        dpkg --path-include='/usr/share/*' --install perch.deb >&2
        PREFIX=/usr {USE}
        readelf --wide --dynamic --syms bin/perch"""
    )
    text = shell("unshare -m bash -e use", tmp_path)
    assert re.match(USED, text)
    assert all(sign in text for sign in ("BIND_NOW", "PIE", "__stack_chk_fail", "printf_chk"))


def test_pip(shell, tmp_path, recorder, known):
    recording = recorder.record(known, "200000")
    (tmp_path / "use.py").write_text(
        f"""import perch
from perch import perf
with perch.count("task-clock") as counts:
    total: int = sum(sample.period for sample in perch.open("{recording}"))
print(total > 0, counts["task-clock"] > 0, perf.cpu_map("1"), perch.__file__)
"""
    )
    text = shell(
        f"""{sys.executable} -m venv --system-site-packages --without-pip venv
        {DEBIAN_FLAGS}
        venv/bin/python -m pip install -q --no-index --no-build-isolation "git+$URL" \\
          --config-settings=builddir=build --config-settings=setup-args=-Doptimization=plain
        venv/bin/python use.py
        venv/bin/python -m mypy --strict use.py
        ldd venv/lib/*/site-packages/perch/_native.abi3.so""",
        tmp_path,
    )
    assert text.startswith(f"True True (1,) {tmp_path}/venv/") and "libperch" not in text


def test_the_package_has_the_projects_version():
    version = re.search(r"version: '(.*)'", (ROOT / "meson.build").read_text())[1]
    assert Path(ROOT / "debian/changelog").read_text().startswith(f"perch ({version})")
