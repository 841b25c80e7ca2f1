"""`perch bench sched pipe -G`, which needs cgroups of its own."""

import pytest


@pytest.mark.optimised_only
def test_each_task_runs_in_one_of_the_cgroups(recent):
    script = """cd /sys/fs/cgroup; mkdir one two
        perch bench sched pipe -l 100 -G one,two >/dev/null
        grep -h usage_usec one/cpu.stat two/cpu.stat; rmdir one two"""
    assert [int(line.split()[1]) > 0 for line in recent.shell(script).splitlines()] == [True, True]
