#include "commands/script/order_check.h"

#include "base/text.h"
#include "engine/driver.h"

typedef struct {
    Terminal *terminal;
    u64 last_time, misordered;
} OrderCheck;

static void visit(void *context, Worker *worker)
{
    OrderCheck *check = context;
    const u64 time = worker->sample.time;
    if (time < check->last_time) {
        check->misordered++;
        g_string_append_printf(&worker->out, "The sample at offset %#" PRIx64 " has the time ",
                               worker->current->record.offset);
        text_time(&worker->out, time, 0, true);
        text_add(&worker->out, ", and follows one of ");
        text_time(&worker->out, check->last_time, 0, true);
        text_char(&worker->out, '\n');
    }
    check->last_time = time;
}

static bool flush(void *context, Worker *worker)
{
    return terminal_write(((OrderCheck *)context)->terminal, &worker->out);
}

void order_check_write(Session *session, Terminal *terminal)
{
    OrderCheck check = {.terminal = terminal};
    drive_ordered(session, &(Visitor){.context = &check,
                                      .visit = visit,
                                      .flush = flush,
                                      .is_sequential = true,
                                      .skips_completion = true});
    g_autoptr(GString) totals = g_string_new(NULL);
    g_string_printf(totals, "Misordered timestamps: %" PRIu64 "\nLost records: %" PRIu64 "\n",
                    check.misordered, record_stats_lost(&session->stats));
    terminal_write(terminal, totals);
}
