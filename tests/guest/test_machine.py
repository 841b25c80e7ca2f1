"""What the other tests rely on the guests for."""

import pytest

pytestmark = pytest.mark.optimised_only


def test_a_command_gets_its_input_and_gives_its_output(x86_64):
    script = 'cat; echo "$1" "$WORD" >&2; exit 3'
    result = x86_64.execute(
        "sh", "-c", script, "sh", "it's", input=b"in\n", env={"WORD": "a b"}, status=3
    )
    assert (result.stdout, result.stderr) == ("in\n", "it's a b\n")


def test_the_host_and_an_ordinary_user_share_the_folder(x86_64):
    for text in ("first\n", "the second\n"):
        (x86_64.home / "question").write_text(text)
        x86_64.shell("umask 077; cat question >answer; id -un >>answer", user="alice")
        assert (x86_64.home / "answer").read_text() == f"{text}alice\n"
    assert "Permission denied" in x86_64.execute("cat", "answer", user="bob", status=1).stderr


def test_there_are_two_cpus_cgroups_kprobes_and_modules(x86_64):
    script = """
        nproc
        mkdir /sys/fs/cgroup/box
        sh -c 'echo $$ >/sys/fs/cgroup/box/cgroup.procs; cat /proc/self/cgroup'
        rmdir /sys/fs/cgroup/box
        unshare -m sh -c 'mount -t tracefs none /tmp; ls /tmp/kprobe_events'
        modprobe kvm-amd
        ls /dev/kvm
    """
    assert x86_64.shell(script).split() == ["2", "0::/box", "/tmp/kprobe_events", "/dev/kvm"]


def test_processes_and_sysctls_last_until_the_machine_is_tidied(x86_64):
    pid = x86_64.shell("sysctl -qw kernel.perf_event_paranoid=-1; sleep 1000 & echo $!").strip()
    state = f"sysctl -n kernel.perf_event_paranoid; [ ! -e /proc/{pid} ] || echo running"
    assert x86_64.shell(state) == "-1\nrunning\n"
    x86_64.machine.tidy()
    assert x86_64.shell(state) == "3\n"


def test_a_hang_or_a_crash_fails_with_the_console_and_the_guest_boots_again(arm64):
    with pytest.raises(pytest.fail.Exception, match="still running sleep 1000 after 1 seconds"):
        arm64.execute("sleep", "1000", timeout=1)
    arm64.machine.start()
    with pytest.raises(pytest.fail.Exception, match="(?s)died while running.*Kernel panic"):
        arm64.shell("echo c >/proc/sysrq-trigger")
