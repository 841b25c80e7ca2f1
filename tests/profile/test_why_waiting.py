"""report's keys of waits, idle threads, --critical-path and --locks."""

import json
import re
import shutil
import struct

import pytest

import synthetic
from synthetic import CLOCK, SLEEPS
from support import PROGRAMS, heading, marked_line, run

pytestmark = pytest.mark.alone


@pytest.fixture(scope="module")
def planted(recorder):
    return recorder.compile("planted", PROGRAMS / "planted.c")


def at(function, mark):
    return f"{function} ({marked_line('planted.c', mark)})"


def milliseconds_by(perch, keys, *words):
    rows = perch.rows("--wall", "--no-children", "-g", "none", "-s", keys, *words)
    return {tuple(row["keys"].values()): row["counts"][0]["period"] / 1e6 for row in rows}


@pytest.mark.threaded
@pytest.mark.parametrize("options", ["", "--call-graph dwarf", "-z"])
def test_each_sleep_has_its_call_its_kernel_function_and_its_waker(perch, planted, options):
    perch("record", "--off-cpu", *options.split(), planted, "handoff", "400")
    time = milliseconds_by(perch, "syscall,wchan,waker", "--no-idle")
    longest = sorted(sorted(time, key=time.get)[-2:])
    assert longest[0] == (
        "clock_nanosleep",
        "hrtimer_nanosleep",
        "[timer, device or other program]",
    )
    assert longest[1][::2] == ("read", f"producer in {at('produce', 'produce')}")
    assert longest[1][1].endswith("pipe_read")
    assert time[longest[1]] == pytest.approx(400, rel=0.1)


def test_a_waker_in_another_process_has_its_own_names(perch, planted):
    perch("record", "--off-cpu", "sh", "-c", f"{planted} nap 300 | cat")
    time = milliseconds_by(perch, "comm,waker")
    woke_cat = max((key for key in time if key[0] == "cat"), key=time.get)
    assert re.fullmatch(r"planted in .*(write|exit|main).*", woke_cat[1])
    assert sum(time[key] for key in time if key[0] == "sh" and "by its exit" in key[1]) > 280


def test_a_sleep_is_not_ended_by_a_child_that_exits_during_it(perch, planted):
    perch("record", "--off-cpu", "sh", "-c", f"sleep 0.29 & exec {planted} nap 300")
    time = milliseconds_by(perch, "syscall,waker", "--comms", "planted")
    assert time["clock_nanosleep", "[timer, device or other program]"] > 290


@pytest.mark.optimised_only
def test_a_join_keeps_its_waker_if_another_thread_exits_before_the_joiner_runs(perch):
    (perch.home / "app.c").write_text(
        """#define _GNU_SOURCE
        #include <pthread.h>
        #include <sched.h>
        #include <unistd.h>
        #include "spin.h"
        static void *nap(void *ms) { usleep(1000 * (long)ms); return NULL; }
        static void *hog(void *unused) {
            if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0) _exit(1);
            usleep(190000);
            SPIN(200);
            return unused;
        }
        int main(void) {
            cpu_set_t one = {0};
            CPU_SET(sched_getcpu(), &one);
            sched_setaffinity(0, sizeof one, &one);
            if (fork() == 0) return hog(NULL) != NULL;
            pthread_t threads[2];
            for (long i = 0; i < 2; i++) {
                pthread_create(&threads[i], NULL, nap, (void *)(200 + 150 * i));
                pthread_setschedparam(threads[i], SCHED_FIFO, &(struct sched_param){2});
            }
            return pthread_join(threads[0], NULL);
        }"""
    )
    perch("record", "--off-cpu", perch.compile("app", "app.c"))
    assert milliseconds_by(perch, "syscall,waker")["futex", "app, by its exit"] > 150


@pytest.mark.parametrize("then", ["pause()", "pthread_exit(0)"])
def test_a_join_is_ended_by_its_thread_however_long_that_takes_to_exit(perch, then):
    """An exit releases robust locks before it ends a join, and here that starts a hog."""
    (perch.home / "app.c").write_text(
        """#define _GNU_SOURCE
        #include <pthread.h>
        #include <sched.h>
        #include <unistd.h>
        #include "spin.h"
        static pthread_mutex_t lock;
        static void *hog(void *unused) {
            pthread_setname_np(pthread_self(), "hog");
            if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}) != 0) _exit(1);
            pthread_mutex_lock(&lock);
            SPIN(60);
            THEN;
            return unused;
        }
        static void *work(void *unused) {
            pthread_mutex_lock(&lock);
            pthread_create(&(pthread_t){0}, NULL, hog, NULL);
            pthread_setname_np(pthread_self(), "worker");
            usleep(200000);
            return unused;
        }
        int main(void) {
            cpu_set_t one = {0};
            CPU_SET(sched_getcpu(), &one);
            sched_setaffinity(0, sizeof one, &one);
            pthread_mutexattr_t robust;
            pthread_mutexattr_init(&robust);
            pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
            pthread_mutex_init(&lock, &robust);
            pthread_t worker;
            pthread_create(&worker, NULL, work, NULL);
            return pthread_join(worker, NULL);
        }"""
    )
    perch("record", "--off-cpu", perch.compile("app", "app.c", f"-DTHEN={then}"))
    time = milliseconds_by(perch, "comm,syscall,waker")
    longest = sorted(key for key in time if key[1] == "futex" and time[key] > 20)
    assert longest == [(comm, "futex", "worker, by its exit") for comm in ("app", "hog")]


@pytest.mark.parametrize(
    "milliseconds, waker",
    [(5000, "second, by its exit"), (500, "[timer, device or other program]")],
)
def test_a_lock_that_changes_hands_is_not_blamed_on_its_first_holder(perch, milliseconds, waker):
    (perch.home / "app.c").write_text(
        """#define _GNU_SOURCE
        #include <pthread.h>
        #include <time.h>
        #include <unistd.h>
        static pthread_mutex_t lock;
        static void *second(void *unused) {
            pthread_setname_np(pthread_self(), "second");
            pthread_mutex_lock(&lock);
            usleep(600000);
            return unused;
        }
        static void *first(void *unused) {
            pthread_setname_np(pthread_self(), "first");
            pthread_mutex_lock(&lock);
            pthread_create(&(pthread_t){0}, NULL, second, NULL);
            usleep(200000);
            pthread_mutex_unlock(&lock);
            usleep(20000);
            return unused;
        }
        int main(void) {
            pthread_mutexattr_t robust;
            pthread_mutexattr_init(&robust);
            pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
            pthread_mutex_init(&lock, &robust);
            pthread_create(&(pthread_t){0}, NULL, first, NULL);
            usleep(100000);
            struct timespec end;
            clock_gettime(CLOCK_REALTIME, &end);
            const long ns = end.tv_nsec + TIMEOUT * 1000000L;
            end = (struct timespec){end.tv_sec + ns / 1000000000, ns % 1000000000};
            pthread_mutex_timedlock(&lock, &end);
        }"""
    )
    perch("record", "--off-cpu", perch.compile("app", "app.c", f"-DTIMEOUT={milliseconds}"))
    assert milliseconds_by(perch, "syscall,waker", "--comms", "app")["futex", waker] > 450


def test_a_futex_that_holds_the_tid_of_a_thread_long_gone_is_no_join(perch):
    (perch.home / "app.c").write_text(
        """#define _GNU_SOURCE
        #include <linux/futex.h>
        #include <pthread.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        static int word;
        static void *work(void *unused) { word = gettid(); return unused; }
        int main(void) {
            pthread_t worker;
            pthread_create(&worker, NULL, work, NULL);
            pthread_join(worker, NULL);
            usleep(200000);
            syscall(SYS_futex, &word, FUTEX_WAIT, word, &(struct timespec){0, 300000000});
        }"""
    )
    perch("record", "--off-cpu", perch.compile("app", "app.c"))
    assert (
        milliseconds_by(perch, "syscall,waker")["futex", "[timer, device or other program]"] > 250
    )


def test_a_thread_that_never_wakes_has_no_waker(perch, planted):
    perch("record", "--off-cpu", "-D", "1-300", planted, "nap", "600")
    assert milliseconds_by(perch, "syscall,waker")["clock_nanosleep", "[still asleep]"] > 200


def test_frame_pointers_too_give_a_lock_its_name(perch):
    program = perch.compile("app", PROGRAMS / "planted.c", "-fno-omit-frame-pointer")
    perch("record", "--off-cpu", "--call-graph", "fp", program, "lock", "300")
    assert json.loads(perch("report", "--locks", "--json"))["locks"][0]["name"] == "ledger.lock"


def test_idle_threads_fold_into_one_line(perch, planted):
    perch("record", "--off-cpu", planted, "burn", "500")
    text = perch("report", "--wall")
    idle = re.search(r"Left out: 6 idle threads \(pool\), for ([\d.]+) s", heading(text))
    assert float(idle[1]) >= 6 * 0.45 and "sit_idle" not in text
    assert re.search(r"0\.\d\d% sleeping", text)
    for words in ["--idle", "--json", "--csv", "-q", "-t ,", "--comms pool-1"]:
        assert "sit_idle" in perch("report", "--wall", *words.split())


def test_the_keys_of_waits_need_waits(perch):
    synthetic.write([(["work"], {})])
    for words in ["--sort waker", "--sort syscall", "--critical-path", "--locks"]:
        assert "--off-cpu" in perch.refusal("report", *words.split())


def test_a_recording_without_causes_has_them_unknown(perch):
    synthetic.write([(["work"], {}), (["nap"], {"event": 1, "period": 1000})], (CLOCK, SLEEPS))
    assert set(milliseconds_by(perch, "syscall,wchan,waker")) == {("-",) * 3, ("[unknown]",) * 3}
    assert "No thread" in perch("report", "--locks")


def test_a_damaged_cause_is_unknown(perch, planted):
    perch("record", "--off-cpu", planted, "handoff", "200")
    data = (perch.home / "perf.data").read_bytes()
    magic = struct.pack("I", 0x57414954)
    for damage in [b"\xff\0\0\0", b"\1\xff\0\0", b"\1\1\xff\xff"]:
        damaged = re.sub(magic + b"....", lambda _, new=magic + damage: new, data, flags=re.S)
        (perch.home / "perf.data").write_bytes(damaged)
        assert set(milliseconds_by(perch, "waker")) == {("-",), ("[unknown]",)}


def test_perf_reads_a_recording_with_causes_and_command_lines(perch, perf, planted):
    perch("run", "sh", "-c", f"{planted} lock 200; sleep 0.1; {planted} nap 100")
    assert "out of order" not in run("perf", "script").stderr
    words = ["script", "-G", "-F", "comm,tid,period,event"]
    assert sorted(perf(*words).split()) == sorted(perch(*words).split())


def critical_path(perch, *words):
    return json.loads(perch("report", "--critical-path", "--json", *words))


@pytest.mark.threaded
def test_a_parallel_make_is_held_up_by_its_longest_chain(perch, planted):
    shutil.copy(planted, "step")
    (perch.home / "Makefile").write_text(
        "link: second quick1 quick2 quick3\n\t./step nap 200\n"
        "second: first\n\t./step nap 500\n"
        "first:\n\t./step nap 400\n"
        "quick1 quick2 quick3:\n\t./step nap 250\n"
    )
    slept = [float(word) for word in perch("run", "make", "-s", "-j3").split()]
    path = critical_path(perch, "--percent-limit", "5")
    assert [(step["depth"], step["command"]) for step in path["steps"]] == [
        (0, "make -s -j3"),
        (1, "./step nap 400"),
        (1, "./step nap 500"),
        (1, "./step nap 200"),
    ]
    for step in path["steps"][1:]:
        asked = float(step["command"].split()[-1])
        took = min(time for time in slept if time >= asked)
        assert step["time_ns"] / 1e6 == pytest.approx(took, rel=0.1, abs=40)
    assert sum(path["time_ns"].values()) == path["elapsed_ns"] == path["steps"][0]["time_ns"]
    text = perch("report", "--critical-path")
    assert re.search(r"%.* ./step nap 500\n +- [\d.]+ ms sleeping in nap", text)
    assert "nap 250" not in text


def test_the_path_goes_through_the_thread_that_was_waited_for(perch, planted):
    perch("run", planted, "handoff", "400")
    path = critical_path(perch, "--percent-limit", "10")
    assert [step["thread"] for step in path["steps"]] == [None, "producer"]
    assert path["hotspots"][0]["function"] == "nap"
    assert path["hotspots"][0]["critical_path_ns"] == pytest.approx(400e6, rel=0.1)

    producer = path["steps"][1]["tid"]
    assert critical_path(perch, "--tid", producer)["last_tid"] == producer
    assert "no such thread" in perch.refusal("report", "--critical-path", "--tid", "1")


def test_in_a_stream_the_slower_side_has_the_path(perch):
    (perch.home / "app.c").write_text(
        """#include <stdlib.h>
        #include <unistd.h>
        #include "spin.h"
        int main(int count, char **words) {
            for (int turn = 0; turn < 40; turn++) {
                if (count > 2) usleep(20000);
                else if (read(0, &(char){0}, 1) != 1) return 1;
                else SPIN(2);
                if (count > 2 && write(1, "", 1) != 1) return 1;
            }
        }"""
    )
    perch.compile("app", "app.c")
    perch("run", "sh", "-c", "./app slow writer | ./app reader")
    shares = {step["command"]: step["percent"] for step in critical_path(perch)["steps"]}
    assert shares["./app slow writer"] > 90


def test_a_lock_has_its_time_its_waiters_and_its_holders(perch, planted):
    waited = float(perch("run", planted, "lock", "600"))
    (lock,) = json.loads(perch("report", "--locks", "--json"))["locks"]
    assert (lock["name"], lock["waiting_threads"]) == ("ledger.lock", 4)
    assert lock["time_ns"] / 1e6 == pytest.approx(waited, rel=0.1)
    for side, mark in [("waiters", "lock"), ("holders", "unlock")]:
        stack = [f"{at['file'].split('/')[-1]}:{at['line']}" for at in lock[side][0]["stack"]]
        assert stack == [marked_line("planted.c", name) for name in (mark, "post")]
    assert re.search(
        rf"Held by.*\n.*%  {re.escape(at('post', 'unlock'))}\n +< clerk", perch("report", "--locks")
    )


def test_locks_on_the_heap_are_apart_and_conditions_are_not_locks(perch):
    (perch.home / "app.cc").write_text(
        """#include <chrono>
        #include <future>
        #include <mutex>
        #include <shared_mutex>
        #include <thread>
        using namespace std::chrono_literals;
        template <class Lock> void contend(std::chrono::milliseconds time) {
            static Lock *lock = new Lock;
            lock->lock();
            auto other = std::async([] { std::lock_guard<Lock> guard(*lock); });
            std::this_thread::sleep_for(time);
            lock->unlock();
        }
        int main() {
            contend<std::mutex>(400ms);
            contend<std::shared_mutex>(200ms);
            std::async([] { std::this_thread::sleep_for(300ms); }).wait();
        }"""
    )
    perch("run", perch.compile("app", "app.cc", "-std=c++17", compiler="g++"))
    locks = json.loads(perch("report", "--locks", "--json"))["locks"]
    assert [lock["name"] for lock in locks] == [None, None]
    assert [lock["time_ns"] for lock in locks] == pytest.approx([400e6, 200e6], rel=0.25)
    assert "The lock at 0x" in perch("report", "--locks")
