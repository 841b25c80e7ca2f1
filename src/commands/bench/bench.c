/* `bench` is a family of collections, and each of those is a family of benchmarks. */
#include "commands/bench/benchmark.h"

/* What perf has besides, and what to use instead. */
static const struct {
    const char *name, *advice;
} left_out[] = {
    {"bench numa", "run 'perch bench mem memcpy' under numactl --cpunodebind and --membind"},
    {"bench internals", "it times perf's own code; for a load, see 'perch bench sched messaging'"},
    {"bench breakpoint", "compare 'perch stat' of a program with and without -e mem:ADDRESS"},
    {"bench uprobe", "compare 'perch stat' of a program with and without a 'perch probe -x' event"},
    {"bench sched seccomp-notify", "for a wake-up's round trip, see 'perch bench sched pipe'"},
    {"bench mem find_bit", "it times a copy of the kernel's code; see 'perch bench mem memset'"},
};

static bool parse_format(void *target, const char *value, GError **error)
{
    *(bool *)target = str_equal(value, "simple");
    return *(bool *)target || str_equal(value, "default") ||
           fail(error, ERROR_INVALID, "the formats are default and simple, not '%s'", value);
}

static const Option options[] = {
    {'f', "format", "STYLE", "default, or simple for scripts", offsetof(Bench, is_simple),
     parse_format},
    {'r', "repeat", "N", "run so many times (default: 10 for futex wakes and requeues, or else 1)",
     offsetof(Bench, repeat), option_count},
    OPTIONS_END,
};

static const Option no_options[] = {OPTIONS_END};

/* Runs each benchmark under `family`, with its defaults. */
static bool run_all(Invocation *invocation, const Command *family, GError **error)
{
    const Bench *bench = invocation->settings;
    for (const Command *const *each = family->subcommands; *each && !bench->was_interrupted;
         each++) {
        if ((*each)->subcommands) {
            if (!run_all(invocation, *each, error))
                return false;
            continue;
        }
        char *words[] = {(char *)command_word(*each), NULL};
        invocation->command = *each;
        invocation->words = words;
        if (!(*each)->run(invocation, error))
            return false;
        if (!bench->is_simple)
            bench_print(bench, "\n");
    }
    return true;
}

static bool list(Invocation *invocation)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "usage: perch %s %s\n\n", invocation->command->name,
                    invocation->command->operands);
    command_write_list(invocation->command->subcommands, text);
    g_string_append_printf(text, "  %-14sRun each of those\n", "all");
    return terminal_write(&invocation->terminal, text);
}

static bool run_family(Invocation *invocation, GError **error)
{
    const Command *family = invocation->command;
    if (!invocation_parse(invocation, invocation->settings, error))
        return false;
    const char *word = *invocation->words;
    if (!word)
        return list(invocation);
    if (str_equal(word, "all"))
        return invocation_limit_operands(invocation, 1, error) &&
               run_all(invocation, family, error);
    g_autofree char *name = g_strjoin(" ", family->name, word, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++)
        if (str_equal(left_out[i].name, name))
            return fail(error, ERROR_UNSUPPORTED, "perf's '%s' is not in perch (%s)", name,
                        left_out[i].advice);
    const Command *chosen = command_find(family->subcommands, word, error);
    if (!chosen)
        return invocation_mark_usage_error(invocation);
    invocation->command = chosen;
    return chosen->run(invocation, error);
}

static bool run(Invocation *invocation, GError **error)
{
    Bench bench = {.invocation = invocation};
    invocation->settings = &bench;
    invocation->terminal.avoids_pager = true;
    return run_family(invocation, error);
}

#define COLLECTION(word, text, ...)                                                  \
    &(const Command)                                                                 \
    {                                                                                \
        .name = "bench " word, .operands = "BENCHMARK [OPTION...]", .summary = text, \
        .options = no_options, .run = run_family,                                    \
        .subcommands = (const Command *const[]){__VA_ARGS__, NULL},                  \
    }

static const Command *const collections[] = {
    COLLECTION("sched", "Benchmark the scheduler and messages between tasks",
               &bench_sched_messaging, &bench_sched_pipe),
    COLLECTION("syscall", "Benchmark system calls", &bench_syscall_basic, &bench_syscall_getpgid,
               &bench_syscall_fork, &bench_syscall_execve),
    COLLECTION("mem", "Benchmark memory", &bench_mem_memcpy, &bench_mem_memset, &bench_mem_mmap),
    COLLECTION("futex", "Benchmark futexes", &bench_futex_hash, &bench_futex_wake,
               &bench_futex_wake_parallel, &bench_futex_requeue, &bench_futex_lock_pi),
    COLLECTION("epoll", "Benchmark epoll", &bench_epoll_wait, &bench_epoll_ctl),
    NULL,
};

static const Example examples[] = {
    {"bench sched pipe", "the cost of a wake-up and a context switch"},
    {"bench sched messaging -g 20 -l 1000", "800 busy processes"},
    {"bench syscall basic", "the cost of entering the kernel"},
    {"bench syscall getpgid", "the same, with a look-up"},
    {"bench syscall fork", "the cost of a process"},
    {"bench syscall execve", "and of a program"},
    {"bench mem memcpy -s 1GB", "past every cache"},
    {"bench mem memset -s 16KB -l 100000", "within the first"},
    {"bench mem mmap -t 4", "page faults in four threads"},
    {"bench futex hash -r 1", "for a second"},
    {"bench futex wake -t 1000", "waking 1000 threads"},
    {"bench futex wake-parallel -t 1000 -w 4", "the same, from four"},
    {"bench futex requeue -t 1000 -B", "as a condition variable's broadcast may"},
    {"bench futex lock-pi -M", "without contention"},
    {"bench epoll wait -m", "an epoll instance for each thread"},
    {"bench epoll ctl", "one for all"},
    {0},
};

const Command command_bench = {
    .name = "bench",
    .operands = "COLLECTION BENCHMARK [OPTION...]",
    .summary = "Run a benchmark of the kernel or of memory",
    .options = options,
    .examples = examples,
    .run = run,
    .subcommands = collections,
};
