#include "cli/examples.h"

static const struct {
    const char *words, *purpose;
} examples[] = {
    {"record -g ./program", "whole stacks, with no rebuild"},
    {"record -g -p 1234 sleep 10", "a running process, for ten seconds"},
    {"record --off-cpu ./program", "waiting too, for report --wall"},
    {"record -a -e sched:sched_switch sleep 1", "a tracepoint, in the whole system"},
    {"report", "where the time went"},
    {"report --html profile.html", "the same, as a page with a flame graph"},
    {"report --no-children -s srcline", "the hottest lines"},
    {"report --wall", "running and waiting together"},
    {"top", "the whole system"},
    {"top -g -p 1234", "one process, with stacks"},
    {"annotate", "every hot function"},
    {"annotate --stdio parse", "one function, as text"},
    {"script", "each sample, with its stack"},
    {"script -F comm,time,ip,sym", "only these fields"},
    {"script -g python", "write a Python script to start from"},
    {"script -s perf-script.py", "run one"},
    {"diff", "perf.data.old against perf.data"},
    {"diff --html change.html old new", "a differential flame graph"},
    {"diff --fail-above 20 old new", "for CI"},
    {"data convert --to-svg flame.svg", "a flame graph"},
    {"data convert --to-pprof cpu.pb.gz", "for go tool pprof"},
    {"data convert --to-folded -", "folded stacks"},
    {"stat ./program", "the usual counts"},
    {"stat -r 5 -e task-clock,faults ./program", "five runs, and their spread"},
    {"stat -I 1000 -p 1234", "each second of a running process"},
    {"stat record ./program", "store the counts"},
    {"stat report", "show stored counts"},
    {"trace ./program", "every system call"},
    {"trace -p 1234 -e 'open*' --failure", "the files that it fails to open"},
    {"trace -s ./program", "only a summary"},
    {"probe -x ./server 'parse size'", "an event for each call, with an argument"},
    {"probe -x ./server --vars parse", "the variables that it could have"},
    {"probe -d 'probe_server:*'", "remove them"},
    {"sched record ./program", "the whole system, while that runs"},
    {"sched latency", "who waited for a CPU, and how long"},
    {"sched timehist -w", "each turn, and who woke whom"},
    {"sched map", "a column for each CPU"},
    {"sched script", "every event"},
    {"sched replay", "act it out again"},
    {"lock record -a sleep 5", "five seconds of the whole system"},
    {"lock contention", "by the function that took the lock"},
    {"lock contention -ab sleep 5", "both at once, with no file"},
    {"lock report", "by lock"},
    {"lock info", "the threads and the locks"},
    {"lock script", "every event"},
    {"kmem record sleep 5", "five seconds of the whole system"},
    {"kmem stat --caller --live", "who allocated what has not been freed"},
    {"kvm stat record -p 1234 sleep 5", "a virtual machine's exits"},
    {"kvm stat report", "why it exited, and for how long"},
    {"kvm stat live -p 1234", "the same, as it happens"},
    {"kvm record -a sleep 5", "sample the guests"},
    {"kvm report", "where their time went"},
    {"kvm top", "the same, live"},
    {"kvm diff old new", "what changed"},
    {"kvm buildid-list", "the build ids"},
    {"mem record ./program", "sample its loads and stores"},
    {"mem report", "which data was slow to reach"},
    {"mem report -s data", "by variable and field alone"},
    {"c2c record ./program", "sample its loads and stores"},
    {"c2c report", "false and true sharing"},
    {"c2c report --html lines.html", "the same, as a page"},
    {"list", "everything"},
    {"list 'sched:*'", "the scheduler's tracepoints"},
    {"list metric", "what stat -M takes"},
    {"test", "try everything"},
    {"test --list", "name the things to try"},
    {"evlist", "the events of perf.data"},
    {"evlist -v", "all that the kernel was asked for"},
    {"buildid-list --with-hits", "the binaries that were sampled"},
    {"buildid-list -i ./program", "one binary's build id"},
    {"buildid-cache --list", "what is in the cache"},
    {"buildid-cache --add ./program", "keep this build"},
    {"archive", "write perf.data.tar.zst, which -i opens anywhere"},
    {"inject --jit -i perf.data -o jit.data", "JIT code, for other tools"},
    {"inject -b -i perf.data -o ids.data", "add build ids"},
    {"config", "every setting"},
    {"config report.children=false", "change one"},
    {"check feature zstd,libtraceevent", "the status is 0 if it has both"},
    {"version", "the version"},
    {"version --build-options", "and the features"},
    {"help record", "one command's options"},
    {"help sched latency", "a subcommand's"},
};

static bool is_of(const char *words, const char *command)
{
    return g_str_has_prefix(words, command) && strchr(" ", words[strlen(command)]);
}

void examples_write(const char *command, GString *out)
{
    int width = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        if (is_of(examples[i].words, command))
            width = MAX(width, (int)strlen(examples[i].words));
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        if (is_of(examples[i].words, command))
            g_string_append_printf(out, "  perch %-*s  # %s\n", width, examples[i].words,
                                   examples[i].purpose);
}
