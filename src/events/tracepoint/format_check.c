#include "events/tracepoint/format_check.h"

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
        file_write_all(out, "", 1);
    }
    _exit(0);
}

/* Returns the index of the format at which the child crashed, or else the number of formats. */
static guint parse_in_child(struct tep_handle *tep, const GArray *formats, guint first)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return first;
    const pid_t child = fork();
    if (child == 0)
        parse_from(tep, formats, first, ends[1]);
    close(ends[1]);
    char some[256];
    for (ssize_t count; (count = TEMP_FAILURE_RETRY(read(ends[0], some, sizeof some))) > 0;)
        first += (guint)count;
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return first;
}

void format_check_mark_unsafe(struct tep_handle *tep, GArray *formats)
{
    for (guint next = 0, crashes = 0; next < formats->len; next++, crashes++) {
        if (crashes < MOST_CRASHES)
            next = parse_in_child(tep, formats, next);
        if (next < formats->len)
            g_array_index(formats, TraceFormatText, next).is_unsafe = true;
    }
}
