#include "commands/top/top_stdio.h"

#include "base/text.h"
#include "cli/shared_options/histogram_options.h"
#include "commands/annotate/code_report.h"
#include "kernel/clock.h"
#include "profile/histogram_view.h"
#include "ui/report/report_heading.h"
#include "ui/report/report_text.h"
#include "ui/report/sample_rate_text.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define CLEAR_AND_STOP_WRAPPING "\033[H\033[2J\033[?7l"
#define WRAP_AGAIN "\033[?7h"
enum { HEADING_LINES = 5, ROWS_WITHOUT_A_TERMINAL = 20 };

typedef struct {
    bool is_open; /* standard input is a terminal, and perch is its foreground job */
    struct termios before;
} Keyboard;

static void keyboard_open(Keyboard *keyboard)
{
    keyboard->is_open = isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
                        tcgetattr(STDIN_FILENO, &keyboard->before) == 0;
    if (!keyboard->is_open)
        return;
    struct termios modes = keyboard->before;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_cc[VMIN] = 1;
    tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

static void keyboard_close(Keyboard *keyboard)
{
    if (keyboard->is_open)
        tcsetattr(STDIN_FILENO, TCSANOW, &keyboard->before);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keyboard, keyboard_close)

/* Waits up to that long for a key. 0 if none comes. */
static char keyboard_read(const Keyboard *keyboard, int milliseconds)
{
    char byte = 0;
    struct pollfd wait = {.fd = keyboard->is_open ? STDIN_FILENO : -1, .events = POLLIN};
    if (poll(&wait, 1, milliseconds) == 1 && read(STDIN_FILENO, &byte, 1) != 1)
        poll(NULL, 0, milliseconds);
    return byte;
}

static u64 rows_that_fit(const GPtrArray *events, int height)
{
    const int tables = (int)events->len;
    return height ? (u64)MAX((height - HEADING_LINES) / tables - 2 * (tables > 1), 1)
                  : ROWS_WITHOUT_A_TERMINAL;
}

static void write_table_title(const Histogram *histogram, const HistogramTable *table, GString *out)
{
    text_char(out, '\n');
    if (histogram->logical.all->len > 1) {
        table_title_write(histogram->query, table, out);
        text_char(out, '\n');
    }
    text_add(out, table->rows->len ? "" : NO_ROWS "\n");
}

/* False if the function has no samples yet. */
static bool print_code(const BrowserOptions *options, const Histogram *histogram,
                       Terminal *terminal)
{
    const CodeReport report = {.name = options->first_function,
                               .annotation = options->annotation,
                               .layout = {.style = options->code_style}};
    g_auto(CodeOutcome) outcome = code_report_write(histogram, &report, terminal);
    FOR_EACH_POINTER(char, failure, outcome.failures)
        terminal_say("%s", failure);
    return outcome.shown;
}

static void print(const BrowserOptions *options, HistogramView *view, const char *target,
                  Terminal *terminal)
{
    const Session *session = view->profile->session;
    g_auto(LogicalEvents) logical;
    logical_events_init(&logical, session->header->events, view->options.hybrid_merge != CHOICE_NO);
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    view->options.most_rows =
        options->query->options.most_rows ?: rows_that_fit(logical.all, size.ws_row);
    histogram_view_rebuild(view);
    g_autoptr(GString) out = g_string_new(size.ws_row ? CLEAR_AND_STOP_WRAPPING : "");
    terminal->crops = size.ws_row && !options->query->options.most_rows;
    terminal->lines_left = size.ws_row - 1U;
    sample_rate_write_heading(live_profile_sample_rate(options->live), session, logical.all, target,
                              out);
    terminal_write(terminal, out);
    if (!options->starts_in_code || !print_code(options, view->histogram, terminal)) {
        terminal_write(terminal,
                       g_string_append(out, options->starts_in_code ? WAITING_FOR_CODE "\n" : ""));
        g_autoptr(CallTrees) trees =
            view->histogram->query->has_graphs ? call_trees_new(view->histogram) : NULL;
        report_write_text(view->histogram, trees,
                          &(TextLayout){.widths = options->widths,
                                        .is_quiet = true,
                                        .uses_colour = colour_is_wanted(CHOICE_UNSET),
                                        .width = size.ws_col,
                                        .introduce = write_table_title},
                          terminal);
    }
    terminal->crops = false;
    terminal_write(terminal, g_string_append(out, size.ws_row ? WRAP_AGAIN : ""));
}

void top_stdio_run(const BrowserOptions *options, const char *target, Terminal *terminal)
{
    g_auto(HistogramView) view;
    g_auto(Keyboard) keyboard;
    histogram_view_init(&view, options->query);
    keyboard_open(&keyboard);
    terminal->avoids_pager = true;
    for (MeasurementState state = MEASUREMENT_RUNNING;
         state == MEASUREMENT_RUNNING && !terminal->write_error;) {
        const u64 due = clock_now(CLOCK_MONOTONIC) + options->refresh_ns;
        while (state == MEASUREMENT_RUNNING && clock_now(CLOCK_MONOTONIC) < due) {
            if (keyboard_read(&keyboard, LIVE_POLL_MS) == 'q')
                return;
            state = live_profile_update(options->live);
        }
        if (state == MEASUREMENT_INTERRUPTED)
            return;
        view.profile = live_profile_refresh(options->live, !options->zeroes);
        print(options, &view, target, terminal);
    }
}
