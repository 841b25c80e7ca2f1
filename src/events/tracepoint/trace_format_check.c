#include "events/tracepoint/trace_format_check.h"

#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

enum { MOST_CRASHES = 4, SECONDS_FOR_ALL = 5 };

/* Runs in the child. Writes a byte to `out` for each format that it parses without crashing. */
static G_NORETURN void parse_from(struct tep_handle *tep, const GArray *formats, guint first,
                                  int out)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM};
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        signal(fatal[i], SIG_DFL);
    prctl(PR_SET_DUMPABLE, 0);
    close(STDERR_FILENO);
    alarm(SECONDS_FOR_ALL);
    for (guint i = first; i < formats->len; i++) {
        const TraceFormatText *format = &g_array_index(formats, TraceFormatText, i);
        struct tep_event *parsed;
        if (format->text.size <= LONGEST_FORMAT)
            tep_parse_format(tep, &parsed, (const char *)format->text.data, format->text.size,
                             format->system);
        file_write_all(out, &(bool){true}, sizeof(bool));
    }
    _exit(0);
}

static void check_remaining(struct tep_handle *tep, const GArray *formats, GArray *is_parsable)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    const pid_t child = fork();
    if (child == 0)
        parse_from(tep, formats, is_parsable->len, ends[1]);
    close(ends[1]);
    bool some[256];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(ends[0], some, sizeof some))) > 0;)
        g_array_append_vals(is_parsable, some, (guint)count);
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

GArray *trace_formats_check(struct tep_handle *tep, const TracingData *data)
{
    GArray *is_parsable = ARRAY_OF(bool);
    for (unsigned crashes = 0; crashes < MOST_CRASHES && is_parsable->len < data->formats->len;
         crashes++) {
        check_remaining(tep, data->formats, is_parsable);
        g_array_append_val(is_parsable, (bool){false});
    }
    return g_array_set_size(is_parsable, data->formats->len);
}
