#include "cli/unmoved.h"

#include "cli/shared_options/annotation_options.h"

static const Example record_examples[] = {
    {"record -g ./program", "whole stacks, with no rebuild", .in_overview = true},
    {"record -g -p 1234 sleep 10", "a running process, for ten seconds", .in_overview = true},
    {"record --off-cpu ./program", "waiting too, for report --wall"},
    {"record -a -e sched:sched_switch sleep 1", "a tracepoint, in the whole system"},
    {0},
};

static const Example report_examples[] = {
    {"report", "where the time went", .in_overview = true},
    {"report --html profile.html", "the same, as a page with a flame graph", .in_overview = true},
    {"report --no-children -s srcline", "the hottest lines", .in_overview = true},
    {"report --wall", "running and waiting together", .in_overview = true},
    {0},
};

static const Example top_examples[] = {
    {"top", "the whole system"},
    {"top -g -p 1234", "one process, with stacks"},
    {0},
};

static const Example annotate_examples[] = {
    {"annotate", "every hot function"},
    {"annotate --stdio parse", "one function, as text"},
    {0},
};

static const Example script_examples[] = {
    {"script", "each sample, with its stack"},
    {"script -F comm,time,ip,sym", "only these fields"},
    {"script -g python", "write a Python script to start from"},
    {"script -s perf-script.py", "run one"},
    {0},
};

static const Example diff_examples[] = {
    {"diff", "perf.data.old against perf.data"},
    {"diff --html change.html old new", "a differential flame graph"},
    {"diff --fail-above 20 old new", "for CI"},
    {0},
};

static const Example data_examples[] = {
    {"data convert --to-svg flame.svg", "a flame graph"},
    {"data convert --to-pprof cpu.pb.gz", "for go tool pprof"},
    {"data convert --to-folded -", "folded stacks"},
    {0},
};

static const Example stat_examples[] = {
    {"stat ./program", "the usual counts"},
    {"stat -r 5 -e task-clock,faults ./program", "five runs, and their spread"},
    {"stat -I 1000 -p 1234", "each second of a running process"},
    {"stat record ./program", "store the counts"},
    {"stat report", "show stored counts"},
    {0},
};

static const Example trace_examples[] = {
    {"trace ./program", "every system call"},
    {"trace -p 1234 -e 'open*' --failure", "the files that it fails to open"},
    {"trace -s ./program", "only a summary"},
    {0},
};

static const Example probe_examples[] = {
    {"probe -x ./server 'parse size'", "an event for each call, with an argument"},
    {"probe -x ./server --vars parse", "the variables that it could have"},
    {"probe -d 'probe_server:*'", "remove them"},
    {0},
};

static const Example sched_examples[] = {
    {"sched record ./program", "the whole system, while that runs"},
    {"sched latency", "who waited for a CPU, and how long"},
    {"sched timehist -w", "each time slice, and who woke whom"},
    {"sched map", "a column for each CPU"},
    {"sched script", "every event"},
    {"sched replay", "act it out again"},
    {0},
};

static const Example lock_examples[] = {
    {"lock record -a sleep 5", "five seconds of the whole system"},
    {"lock contention", "by the function that took the lock"},
    {"lock contention -ab sleep 5", "both at once, with no file"},
    {"lock report", "by lock"},
    {"lock info", "the threads and the locks"},
    {"lock script", "every event"},
    {0},
};

static const Example kmem_examples[] = {
    {"kmem record sleep 5", "five seconds of the whole system"},
    {"kmem stat --caller --live", "who allocated what has not been freed"},
    {0},
};

static const Example kvm_examples[] = {
    {"kvm stat record -p 1234 sleep 5", "a virtual machine's exits"},
    {"kvm stat report", "why it exited, and for how long"},
    {"kvm stat live -p 1234", "the same, as it happens"},
    {"kvm record -a sleep 5", "sample the guests"},
    {"kvm report", "where their time went"},
    {"kvm top", "the same, live"},
    {"kvm diff old new", "what changed"},
    {"kvm buildid-list", "the build ids"},
    {0},
};

static const Example mem_examples[] = {
    {"mem record ./program", "sample its loads and stores"},
    {"mem report", "which data was slow to reach"},
    {"mem report -s data", "by variable and field alone"},
    {0},
};

static const Example c2c_examples[] = {
    {"c2c record ./program", "sample its loads and stores"},
    {"c2c report", "false and true sharing"},
    {"c2c report --html lines.html", "the same, as a page"},
    {0},
};

static const Example test_examples[] = {
    {"test", "try everything"},
    {"test --list", "name the things to try"},
    {0},
};

static const Example buildid_list_examples[] = {
    {"buildid-list --with-hits", "the binaries that were sampled"},
    {"buildid-list -i ./program", "one binary's build id"},
    {0},
};

static const Example buildid_cache_examples[] = {
    {"buildid-cache --list", "what is in the cache"},
    {"buildid-cache --add ./program", "keep this build"},
    {0},
};

static const Example archive_examples[] = {
    {"archive", "write perf.data.tar.zst, which -i opens anywhere"},
    {0},
};

static const Example inject_examples[] = {
    {"inject --jit -i perf.data -o jit.data", "JIT code, for other tools"},
    {"inject -b -i perf.data -o ids.data", "add build ids"},
    {0},
};

static const ConfigKey report_config_keys[] = {
    {"report.children", .on = "--children", .off = "--no-children"},
    /* --group would also join events that are in no group. */
    {"report.group", .off = "--no-group"},
    {"report.percent-limit", "--percent-limit="},
    {"report.sort_order", "--sort="},
    {"hist.percentage", "--percentage="},
    {"call-graph.print-type", "--call-graph="},
    {"call-graph.order", "--call-graph="},
    {"call-graph.sort-key", "--call-graph="},
    {"call-graph.print-limit", "--call-graph=0.5,"},
    {"call-graph.threshold", "--call-graph="},
    {.include = annotation_config_keys},
    {"tui.report", .off = "--stdio"},
    {0},
};

static const ConfigKey top_config_keys[] = {
    {"top.children", .on = "--children", .off = "--no-children"},
    {"hist.percentage", "--percentage="},
    {.include = annotation_config_keys},
    {"tui.top", .off = "--stdio"},
    {0},
};

static const ConfigKey annotate_config_keys[] = {
    {.include = annotation_config_keys},
    {"annotate.demangle", .on = "--demangle", .off = "--no-demangle"},
    {"annotate.show_nr_samples", .on = "--show-nr-samples", .off = "--no-show-nr-samples"},
    {"annotate.show_total_period", .on = "--show-total-period", .off = "--no-show-total-period"},
    {"tui.annotate", .off = "--stdio"},
    {0},
};

static const ConfigKey stat_config_keys[] = {
    {"stat.big-num", .on = "--big-num", .off = "--no-big-num"},
    {0},
};

static const ConfigKey diff_config_keys[] = {
    {"hist.percentage", "--percentage="},
    {"diff.order", "--order="},
    {"diff.compute", "--compute="},
    {0},
};

const Example *unmoved_examples(const Command *command)
{
    if (str_equal(command->name, "record"))
        return record_examples;
    if (str_equal(command->name, "report"))
        return report_examples;
    if (str_equal(command->name, "top"))
        return top_examples;
    if (str_equal(command->name, "annotate"))
        return annotate_examples;
    if (str_equal(command->name, "script"))
        return script_examples;
    if (str_equal(command->name, "diff"))
        return diff_examples;
    if (str_equal(command->name, "data"))
        return data_examples;
    if (str_equal(command->name, "stat"))
        return stat_examples;
    if (str_equal(command->name, "trace"))
        return trace_examples;
    if (str_equal(command->name, "probe"))
        return probe_examples;
    if (str_equal(command->name, "sched"))
        return sched_examples;
    if (str_equal(command->name, "lock"))
        return lock_examples;
    if (str_equal(command->name, "kmem"))
        return kmem_examples;
    if (str_equal(command->name, "kvm"))
        return kvm_examples;
    if (str_equal(command->name, "mem"))
        return mem_examples;
    if (str_equal(command->name, "c2c"))
        return c2c_examples;
    if (str_equal(command->name, "test"))
        return test_examples;
    if (str_equal(command->name, "buildid-list"))
        return buildid_list_examples;
    if (str_equal(command->name, "buildid-cache"))
        return buildid_cache_examples;
    if (str_equal(command->name, "archive"))
        return archive_examples;
    if (str_equal(command->name, "inject"))
        return inject_examples;
    return NULL;
}

const ConfigKey *unmoved_config_keys(const Command *command)
{
    if (str_equal(command->name, "report"))
        return report_config_keys;
    if (str_equal(command->name, "top"))
        return top_config_keys;
    if (str_equal(command->name, "annotate"))
        return annotate_config_keys;
    if (str_equal(command->name, "stat"))
        return stat_config_keys;
    if (str_equal(command->name, "diff"))
        return diff_config_keys;
    return NULL;
}

const char *unmoved_verb(const Command *command)
{
    return word_is_among(command->name, "stat trace") ? "record" : NULL;
}

static bool takes(const Command *command, const char *name)
{
    g_autoptr(GArray) options = options_flatten(command->options);
    FOR_EACH(Option, option, options)
        if (g_strcmp0(option->name, name) == 0)
            return true;
    return false;
}

Completer *unmoved_completer(const Command *command, const Option *option)
{
    const char *name = option->name ?: "";
    if (str_equal(name, "event") && takes(command, "filter"))
        return complete_events;
    if (str_equal(name, "metrics"))
        return complete_metrics;
    if (str_equal(name, "fields") && takes(command, "gen-script"))
        return complete_sample_fields;
    if (word_is_among(name, "sort fields") && takes(command, "percentage"))
        return complete_sort_keys;
    return str_equal(name, "call-graph") && takes(command, "freq") ? complete_stack_methods : NULL;
}
