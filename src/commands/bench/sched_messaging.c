/* hackbench's load: in each group, every sender writes to every receiver. */
#include "base/file/file.h"
#include "base/os/descriptors.h"
#include "commands/bench/workers.h"

#include <sys/socket.h>

enum { SIDE = 20, GROUP = 2 * SIDE, MESSAGE_SIZE = 100 };

typedef struct {
    u64 groups, loops;
    bool uses_pipes, is_threaded;
} Settings;

/* A receiver reads from ends[0], and its group's senders write to ends[1]. */
typedef struct {
    int ends[2];
} Inbox;

typedef struct {
    u64 loops;
    Inbox *inboxes;
} Messaging;

static const Option options[] = {
    {'g', "group", "N", "so many groups of 20 senders and 20 receivers (default: 10)",
     offsetof(Settings, groups), option_bench_count},
    {'l', "nr_loops", "N", "messages from each sender to each receiver (default: 100)",
     offsetof(Settings, loops), option_count},
    {'p', "pipe", NULL, "use pipes, and not socket pairs", offsetof(Settings, uses_pipes),
     option_flag},
    {'t', "thread", NULL, "use threads, and not processes", offsetof(Settings, is_threaded),
     option_flag},
    OPTIONS_END,
};

static void receive_one(const Inbox *inbox)
{
    u8 message[MESSAGE_SIZE];
    for (size_t got = 0; got < sizeof message;) {
        const ssize_t more =
            TEMP_FAILURE_RETRY(read(inbox->ends[0], message + got, sizeof message - got));
        bench_require(more > 0, "receive a message");
        got += (size_t)more;
    }
}

static void send_one(const Inbox *inbox)
{
    static const u8 message[MESSAGE_SIZE];
    bench_require(file_write_all(inbox->ends[1], message, sizeof message), "send a message");
}

/* A process closes its descriptors as it exits, on the clock. If each had every group's, that time
 * would grow with the square of the groups. They were made, and so are numbered, in order. */
static void close_other_groups(Workers *workers, size_t index)
{
    const Inbox *all = ((const Messaging *)workers->context)->inboxes,
                *own = all + index / GROUP * SIDE, *last = all + workers->count / GROUP * SIDE - 1;
    descriptors_close_between(all->ends[0], own->ends[0]);
    descriptors_close_between(own[SIDE - 1].ends[1] + 1, last->ends[1] + 1);
}

/* A group's receivers come before its senders. */
static void work(Workers *workers, size_t index)
{
    const Messaging *messaging = workers->context;
    const Inbox *inboxes = messaging->inboxes + index / GROUP * SIDE;
    const size_t place = index % GROUP;
    for (u64 loop = 0; loop < messaging->loops; loop++) {
        for (size_t peer = 0; peer < SIDE; peer++) {
            if (place < SIDE)
                receive_one(&inboxes[place]);
            else
                send_one(&inboxes[peer]);
        }
    }
}

static bool measure(Bench *bench, const void *context, G_GNUC_UNUSED GError **error)
{
    const Settings *settings = context;
    const size_t groups = (size_t)settings->groups;
    g_autofree Inbox *inboxes = g_new(Inbox, groups * SIDE);
    for (Inbox *inbox = inboxes; inbox < inboxes + groups * SIDE; inbox++) {
        if (settings->uses_pipes)
            bench_require(pipe(inbox->ends) == 0, "make a pipe");
        else
            bench_require(socketpair(AF_UNIX, SOCK_STREAM, 0, inbox->ends) == 0, "make a socket");
    }
    const u64 ns = workers_run(
        &(Workers){.count = groups * GROUP,
                   .prepare = settings->is_threaded ? NULL : close_other_groups,
                   .work = work,
                   .context = &(Messaging){.loops = settings->loops, .inboxes = inboxes},
                   .are_processes = !settings->is_threaded});
    for (Inbox *inbox = inboxes; inbox < inboxes + groups * SIDE; inbox++) {
        close(inbox->ends[0]);
        close(inbox->ends[1]);
    }
    const char *kind = settings->is_threaded ? "threads" : "processes";
    if (!bench->is_simple)
        bench_print(bench, "# %d sender and receiver %s per group\n# %zu groups == %zu %s run\n\n",
                    SIDE, kind, groups, groups * GROUP, kind);
    bench_print_time(bench, ns, 0);
    return true;
}

static bool run(Invocation *invocation, GError **error)
{
    return bench_run(invocation, &(Settings){.groups = 10, .loops = 100}, measure, error);
}

const Command bench_sched_messaging = {
    .name = "bench sched messaging",
    .summary = "Time groups of tasks that send one another messages, as hackbench does",
    .options = options,
    .run = run,
};
