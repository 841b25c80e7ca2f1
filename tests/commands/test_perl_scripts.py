"""script -s and -g, for Perl."""

import os
import re
import signal
from pathlib import Path

import pytest

from perfdata import Event, Recording
from support import PROGRAMS, background, run, wait_until
from tracepoints import CLIENT, FORMATS, SERVER, Traced, conversation, machines

DEBIANS = Path("/usr/lib/perf-core/scripts/perl")
# Hashes are in one order, and no alarm goes off, however slow the run.
REPEATABLE = {
    "PERL_HASH_SEED": "1",
    "PERL_PERTURB_KEYS": "0",
    "PERL5OPT": "-Mstrict();BEGIN{*CORE::GLOBAL::alarm=sub{}}",
}
MODULES = """use lib "$ENV{'PERF_EXEC_PATH'}/scripts/perl/Perf-Trace-Util/lib";
use Perf::Trace::Core; use Perf::Trace::Context; use Perf::Trace::Util;
"""


def script(perch, code, *words, **options):
    Path("it.pl").write_text(code)
    return perch.run("script", "-s", "it.pl", *words, **options)


@pytest.fixture
def perfs(tmp_path):
    return lambda *words: run("unshare", "-m", "perf", *words, home=tmp_path, env=REPEATABLE).stdout


@pytest.fixture(scope="module")
def calls(recorder):
    events = "syscalls:sys_e*_read,syscalls:sys_e*_write,raw_syscalls:sys_exit,kmem:kmalloc"
    command = "cat /etc/passwd / /absent >/dev/null 2>&1; true"
    recorder("record", "-e", events, "-o", "calls", "sh", "-c", command)
    return recorder.home / "calls"


@pytest.mark.parametrize(
    "name, wanted",
    [
        ("check-perf-trace", r"common_lock_depth=0, .*gfp_flags=\w*GFP"),
        ("rw-by-file", r"for cat:\n\n.*\n.*\n +3 "),
        ("rw-by-pid", r"cat +-21 +1\n"),
        ("rwtop", r"\d  cat +\d"),
    ],
)
def test_perfs_scripts_print_what_they_do_in_perf(perch, perfs, calls, name, wanted):
    words = ["script", "-i", calls, "-s", DEBIANS / f"{name}.pl", *["cat"] * ("file" in name)]
    # Perl's %p prints where the variable is.
    ours, theirs = (
        re.sub(r"call_site=\w+, ptr=\w+", "", text)
        for text in (perch(*words, env=REPEATABLE), perfs(*words))
    )
    assert ours == theirs and re.search(wanted, ours)


def test_perfs_script_of_failed_calls(perch, perfs):
    """On a recording with other events too, perf 6.1 can crash in this script."""
    perch("record", "-e", "raw_syscalls:sys_exit", "cat", "/absent", status=(0, 1))
    words = ["script", "-s", DEBIANS / "failed-syscalls.pl"]
    assert perch(*words) == perfs(*words) and re.search(r"\ncat +[1-9]", perch(*words))


def test_perfs_scripts_with_known_answers(perch, monkeypatch):
    """wakeup-latency.pl needs a field that Linux has dropped."""
    fields = "comm comm, int pid, int prio, int success, int target_cpu"
    monkeypatch.setitem(FORMATS, "sched:sched_wakeup", (fields,))
    recording = Traced(["sched:sched_wakeup", "sched:sched_switch", "raw_syscalls:sys_exit"])
    recording.comm(b"app")
    for start, wait in (100, 10), (200, 50):
        recording.hit("sched_wakeup", start, 100, target_cpu=1)
        recording.hit("sched_switch", start + wait, 100, cpu=1)
    for time, result in enumerate([-2, 0, 2**40, -4], 300):
        recording.hit("sys_exit", time, 100, ret=result)
    recording.write()
    for name, wanted in [
        ("wakeup-latency", r"avg.*: 30000\nmin.*: 10000\nmax.*: 50000\n"),
        ("failed-syscalls", r"\napp +2\n"),
    ]:
        assert re.search(wanted, perch("script", "-s", DEBIANS / f"{name}.pl"))


def test_the_script_that_perf_generates(perch, perfs):
    perch("record", "-e", "syscalls:sys_e*_read,raw_syscalls:sys_enter", "true")
    perfs("script", "-g", "perl")
    ours = perch("script", "-s", "perf-script.pl")
    assert ours == perfs("script", "-s", "perf-script.pl") and "args=0" in ours and "$VAR4" in ours


@machines
def test_handlers(perch, machine):
    conversation(machine)
    code = """my @seen;
sub trace_begin { print "begin\\n" }
sub sched::sched_switch {
    push @seen, "@_[0, 2 .. 6, 8 .. $#_] " . flag_str($_[0], 'prev_state', 3);
}
sub trace_unhandled { push @seen, "@_[0, 2 .. 6, 8 .. $#_] " . @{ $_[7] } }
sub trace_end { print join("\\n", 0 + @seen, @seen[0, 5]) }"""
    assert script(perch, MODULES + code).stdout.splitlines() == [
        "begin",
        "600",
        f"sched::sched_waking 0 1 9995000 0 swapper client {CLIENT} 0 0 0",
        f"sched::sched_switch 1 1 14010000 {SERVER} :{SERVER} "
        f"server {SERVER} 120 2 swapper 0 0 S | D",
    ]
    assert script(perch, MODULES + code, "--cpu", "1").stdout.startswith("begin\n200\n")


def test_fields_of_every_kind(perch, monkeypatch):
    fields = "int small, long low, ulong high, args words, bytes address, comm task, text path"
    monkeypatch.setitem(FORMATS, "all:kinds", (fields,))
    recording = Traced(["all:kinds"])
    recording.comm(b"a\xfe")
    numbers = dict(small=-1, low=-(2**63), high=2**64 - 1, words=[1, 2, -1])
    texts = dict(address=b"\x7f\0\0\1", task=b"\xff\x1b@{[exit]}", path="/é".encode())
    recording.hit("kinds", 1, 100, common_flags=9, common_preempt_count=2, **numbers, **texts)
    recording.write()
    code = """sub all::kinds {
    my ($context, $small, $low, $high, $words, $address, @texts) = @_[1, 8 .. $#_, 6];
    print join "\\n", $small, $low, $high, $words, join(',', unpack 'q*', $words->bytes),
      join('.', unpack 'C*', $address), @texts, common_pc($context),
      trace_flag_str(common_flags($context));
}"""
    assert script(perch, MODULES + code).stdout.splitlines() == [
        *map(str, (-1, -(2**63), 2**64 - 1, 0)),
        "1,2,-1,0,0,0",
        "127.0.0.1",
        "\\xff\\x1b@{[exit]}",
        "/é",
        "a\\xfe",
        "2",
        "IRQS_OFF | HARDIRQ",
    ]


def test_the_modules(perch):
    recording = Traced(["kvm:kvm_exit"])
    for time, reason in enumerate([12, 30, 99]):
        recording.hit("kvm_exit", time, 100, exit_reason=reason)
    recording.write()
    code = """$, = ' '; $\\ = "\\n";
sub kvm::kvm_exit { print symbol_str($_[0], 'exit_reason', $_[8]) // 'none' }
sub trace_end {
    define_flag_field('e', 'f', '+');
    define_flag_value('e', 'f', @$_) for [1 << 63, 'top'], [3, 'both'], [2, 'two'], [0, 'no'];
    print map { flag_str('e', 'f', $_) } 0, 3, 1 << 63 | 2;
    print avg(9, 2), nsecs(9e9, 5), nsecs_nsecs(2e9 + 7), nsecs_str(9000000000999999999);
}"""
    assert script(perch, MODULES + code).stdout.splitlines() == [
        "HLT",
        "IO",
        "none",
        "no two two + top",
        "4.5 9000000000000000005 7 9000000000.999999999",
    ]


@pytest.mark.parametrize("order", "<>")
def test_what_process_event_unpacks(perch, order):
    fields = "ip tid time addr id stream_id cpu period raw weight"
    recording = Recording([Event("cycles:u", fields, type=0, config=3, id=6)], order)
    values = dict(time=5, addr=7, stream_id=8, cpu=1, period=9, weight=3, raw=b"\0\xffab")
    recording.sample(ip=2**64 - 1, **values)
    recording.write()
    code = """sub trace_unhandled { die }
sub process_event {
    my ($event, $attr, $sample, $raw) = @_;
    print join ' ', unpack('LSS', $event), length $event, unpack('L x4 Q', $attr),
      unpack('QLLQ9LL', $sample), unpack('H*', $raw);
}"""
    assert script(perch, code).stdout == (
        f"9 2 88 88 0 3 {2**64 - 1} 100 100 5 7 6 8 9 3 0 0 0 1 4 00ff6162"
    )


@pytest.mark.threaded
def test_call_chains(perch, perfs):
    app = perch.compile("app", PROGRAMS / "known.c", "-O0")
    perch("record", "-g", "-e", "syscalls:sys_enter_getppid", app, "3")
    code = """sub trace_unhandled {
    for (@{ $_[7] }) {
        next if $_->{dso} !~ /app$/;
        print "@$_{qw(ip dso)} @{ $_->{sym} }{qw(name start end binding)}\\n";
        %{ $_->{sym} } = ();
    }
}"""
    ours = script(perch, code).stdout
    assert ours == perfs("script", "-s", "it.pl") and ours.count("/app ") >= 3


def test_a_script_is_the_main_program(perch):
    conversation()
    Path("it").write_text(
        """#!/usr/bin/perl -l
print "$0 @ARGV ", <DATA> unless caller;
sub trace_end { system 'false'; print 'trace_end' }
END { print 'END' }
fork or do { close STDOUT; exit }; wait;
__END__
data"""
    )
    for prefix in "perl", "pl", "Perl":
        assert perch("script", "-s", f"{prefix}:it", "--", "-a", "b c") == (
            "it -a b c data\ntrace_end\nEND\n"
        )
    assert re.findall(r"  (\w+) +\[", perch("script", "-s", "lang")) == "Perl pl Python py".split()


def test_only_perl_base_is_needed(perch):
    conversation()
    code = MODULES + 'sub trace_end { print "$_\\n" for grep { m{^/} } values %INC }'
    loaded = script(perch, code).stdout.split()
    assert loaded and all("/perl-base/" in path or path == "/proc/self/fd/4" for path in loaded)


def test_a_recording_cannot_call_perls_own_functions(perch, monkeypatch):
    names = ["POSIX:abort", "main:helper", "utf8:encode", "a'.die.':b", "Perch:Host::_run"]
    for name in names:
        monkeypatch.setitem(FORMATS, name, ("int a",))
    recording = Traced(names)
    for name in names:
        recording.hit(name.split(":")[1], 1, 100)
    recording.write()
    code = "use POSIX; POSIX::abort() if 0; sub helper { die } sub trace_unhandled { print 1 }"
    assert script(perch, code).stdout == "11111"
    perch("script", "-g", "perl")
    assert len(perch.lines("script", "perf-script.pl")) == 5


def test_nor_those_of_a_module_that_is_loaded_late(perch, monkeypatch):
    monkeypatch.setitem(FORMATS, "POSIX:abort", ("int a",))
    recording = Traced(["POSIX:abort"])
    for time in 1, 2:
        recording.hit("abort", time, 100)
    recording.write()
    assert script(perch, "sub trace_unhandled { require POSIX; print 1 }").stdout == "11"


@pytest.mark.parametrize(
    "name, endless, own_pipe",
    [
        ("it.pl", 'print "y\\n" while 1', "pipe R, W; close R; syswrite W, 1"),
        (
            "it.py",
            "while 1: print('y')",
            "import os; r, w = os.pipe(); os.close(r); os.write(w, b'1')",
        ),
    ],
)
def test_only_a_closed_output_is_no_failure(perch, name, endless, own_pipe):
    conversation()
    Path(name).write_text(endless)
    result = run("bash", "-o", "pipefail", "-c", '"$0" script "$1" | head -1', perch.path, name)
    assert (result.stdout, result.stderr) == ("y\n", "")
    Path(name).write_text(own_pipe)
    assert "Broken pipe" in perch.run("script", name, status=(1, 141)).stderr


def test_a_starter_runs_whatever_the_fields_are_called(perch, monkeypatch):
    monkeypatch.setitem(FORMATS, "odd-one:class", ("int _, int a, int context",))
    recording = Traced(["odd-one:class", "kvm:kvm_exit"])
    recording.hit("class", 1, 100, a=-7)
    recording.hit("kvm_exit", 2, 100, exit_reason=12)
    recording.write()
    assert perch.run("script", "-g", "perl").stderr == "generated Perl script: perf-script.pl\n"
    assert perch.lines("script", "perf-script.pl") == [
        "1.000001000 :100 100 odd-one::class field__=0 a=-7 context=0",
        "1.000002000 :100 100 kvm::kvm_exit exit_reason=HLT guest_rip=0 isa=0 vcpu_id=0",
    ]
    assert "there already" in perch.refusal("script", "-g", "perl")
    perch("script", "-g", "other.pl")
    assert Path("other.pl").read_text() == Path("perf-script.pl").read_text()


def test_a_scripts_failure_is_the_commands(perch):
    conversation()
    end = "sub trace_end { print 'end' }"
    for code, status, printed, told in [
        ("sub trace_unhandled { print 1; die 'no' }", 255, "1", "no at it.pl line 1.\n"),
        ("sub trace_unhandled { print 1; exit 5 }", 5, "1", ""),
        ("sub trace_begin { exit }", 0, "", ""),
        (MODULES + 'die "usage\\n";', 255, "", "usage\n"),
        ("exit 3;", 3, "", ""),
        ("kill KILL => $$;", 137, "", "perch: the script was ended by a signal: Killed\n"),
    ]:
        result = script(perch, code + end, status=status)
        assert (result.stdout, result.stderr) == (printed, told)
    for code, told in [
        ("if (;", "syntax error at it.pl"),
        ("use Absent;", "locate Absent.pm"),
        ("sub trace_unhandled { last }", "outside a loop"),
    ]:
        result = script(perch, end + code, status=range(1, 256))
        assert told in result.stderr and not result.stdout
    without = {"PATH": "/absent"}
    assert "cannot run perl" in script(perch, "", env=without, status=1).stderr
    assert perch("check", "feature", "-q", "libperl", env=without, status=1) == ""
    assert "[ on  ]" in perch("check", "feature", "libperl")
    assert "cannot read absent.pl" in perch.refusal("script", "absent.pl")
    assert "libperl" not in run("ldd", perch.path).stdout


def test_ctrl_c_brings_the_summary(perch):
    conversation()
    Path("it.pl").write_text(
        """sub trace_unhandled {
    $calls++; open my $mark, '>', 'begun'; sleep 1 until $SIG{INT} eq 'DEFAULT';
}
sub trace_end { print "$calls call" }"""
    )
    with perch.background("script", "-s", "it.pl", stdout=-1) as process:
        wait_until(Path("begun").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"1 call" and process.wait() == 0


def test_alarms_and_ctrl_c_on_a_live_pipe(perch):
    """The first Ctrl-C, which the script sends itself, is for the recorder."""
    Path("it.pl").write_text(
        """$SIG{ALRM} = sub { kill INT => $$; $is_alarmed = 1 };
sub syscalls::sys_enter_read {
    alarm 1 if !$reads++;
    open my $mark, '>', 'went on' if $is_alarmed;
}
sub trace_end { print 'summary' }"""
    )
    line = """trap : INT
        "$0" record -q -e syscalls:sys_enter_read -o - perl -e "$1" | "$0" script -s it.pl"""
    reads = "open F, 'it.pl'; sysread F, $_, 1 until select undef, undef, undef, 0.1"
    with background("sh", "-c", line, perch.path, reads, stdout=-1) as process:
        wait_until(Path("went on").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.read() == b"summary" and process.wait() == 0
