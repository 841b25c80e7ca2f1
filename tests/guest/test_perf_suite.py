"""perf 7's own shell tests, run from its package with perch in perf's place."""

import shlex

import pytest

from support import ROOT, run

PERF = ROOT / "build-perf/perf"
# record.sh looks for its workloads' names, and Debian's perf is stripped.
PERF_WITH_SYMBOLS = ROOT / "build-perf/with-symbols/bin/perf"
SUITE = ROOT / "build-perf/root/usr/lib/perf-core/tests/shell"
SECONDS = 900

pytestmark = [pytest.mark.optimised_only, pytest.mark.perf_suite]

# These watch only the processes that they start.
ON_THE_HOST = """buildid data_file_offset_diagnostics data_validation evlist header inject-callchain
kallsyms list perf-report-hierarchy record+zstd_comp_decomp schedstat_snapshots script script_python
test_perf_data_converter_json trace_exit_race trace_record_replay""".split()

IN_THE_GUEST = """daemon ftrace kwork lock_contention perf_sched_stats
probe_vfs_getname record record+probe_libc_inet_pton
record+script_probe_vfs_getname record_bpf_filter
record_sideband sched stat stat+csv_output stat+csv_summary stat+json_output stat+std_output
stat_all_metricgroups stat_all_metrics stat_all_pmu stat_bpf_counters_cgrp test_task_analyzer
test_uprobe_from_different_cu timechart trace+probe_vfs_getname trace_btf_enum trace_btf_general
trace_summary""".split()

# The tests take their workloads from `perf test` and `perf bench`, also in the middle of a command.
STAND_IN = """#!/bin/bash
case $1 in test | bench) exec {perf} "$@" ;; esac
words=("$@")
for i in "${{!words[@]}}"; do
  [[ ${{words[*]:i:2}} != perf\\ @(test|bench) ]] || words[i]={perf}
done
exec {perch} "${{words[@]}}"
"""

# That perf is older, and a fraction of a second would make its workloads endless.
IN_WHOLE_SECONDS = f"""#!/bin/bash
exec {PERF_WITH_SYMBOLS} "${{@/#[01].*/1}}"
"""

# In a mount namespace of the test's own.
PREPARE_GUEST = """
ip link set lo up
mkdir -p /boot /tmp/kernel
ln -sf {debug}/boot/vmlinux-* /boot
mount --bind {debug} /usr/src
mount -t debugfs none /sys/kernel/debug
"""


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def command_for(perch, name, before=""):
    """A test that is skipped exits with 2, which counts as a failure."""
    folder = perch.home / "bin"
    folder.mkdir()
    perf = write_script(folder / "workload", IN_WHOLE_SECONDS) if name == "record" else PERF
    write_script(folder / "perf", STAND_IN.format(perf=perf, perch=perch.path))
    script = f"{before}\nPATH={folder}:$PATH exec bash {shlex.quote(f'{SUITE}/{name}.sh')} >&2"
    return "unshare", "-m", "sh", "-ec", script


@pytest.mark.parametrize("name", ON_THE_HOST)
def test_on_the_host(perch, name):
    run(*command_for(perch, name), home=perch.home, timeout=SECONDS)


@pytest.mark.parametrize("name", IN_THE_GUEST)
def test_in_the_guest(four_cpus, name):
    before = PREPARE_GUEST.format(debug=four_cpus.machine.files / "debug")
    four_cpus.execute(*command_for(four_cpus, name, before), timeout=SECONDS)
