#include "events/tracepoint/format_check.h"

#include "base/arena.h"
#include "base/file/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

enum { MOST_CRASHES = 4, SECONDS_FOR_ALL = 5 };

/* The library passes a plain %p on to printf, which would drop half of a wider machine's pointer.
 */
static void widen_pointers(GString *text)
{
    for (size_t at = 0; at + 1 < text->len; at++)
        if (text->str[at] == '%' && text->str[++at] == 'p' && !g_ascii_isalnum(text->str[at + 1]))
            g_string_insert(g_string_erase(text, (gssize)at - 1, 2), (gssize)at - 1, "0x%llx");
}

/* The library lacks this macro, with which the kernel prints the start of what is written. */
static void expand_dynamic_arrays(GString *text)
{
    if (!strstr(text->str, "__print_dynamic_array"))
        return;
    g_autoptr(GRegex) macro =
        g_regex_new("__print_dynamic_array\\((\\w+), 1\\)", G_REGEX_RAW, 0, NULL);
    g_autofree char *expanded = g_regex_replace(
        macro, text->str, -1, 0,
        "__print_hex(__get_dynamic_array(\\1), __get_dynamic_array_len(\\1))", 0, NULL);
    if (expanded)
        g_string_assign(text, expanded);
}

GString *format_for_library(struct tep_handle *tep, Bytes format)
{
    GString *text = g_string_new_len((const char *)format.data, (gssize)format.size);
    if ((size_t)tep_get_long_size(tep) > sizeof(void *))
        widen_pointers(text);
    expand_dynamic_arrays(text);
    return text;
}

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
        if (format->text.size)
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
    /* The child must parse the very text that will be parsed here. */
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) rewritten = g_array_copy(formats);
    FOR_EACH(TraceFormatText, format, rewritten) {
        g_autoptr(GString) text = format_for_library(
            tep, format->text.size <= LONGEST_FORMAT ? format->text : (Bytes){0});
        format->text = bytes_of(arena_string(&arena, text->str, text->len), text->len);
    }
    for (guint next = 0, crashes = 0; next < formats->len; next++, crashes++) {
        if (crashes < MOST_CRASHES)
            next = parse_in_child(tep, rewritten, next);
        if (next < formats->len)
            g_array_index(formats, TraceFormatText, next).is_unsafe = true;
    }
}
