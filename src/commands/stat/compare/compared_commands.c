#include "commands/stat/compare/compared_commands.h"

#include "events/tool_events.h"
#include <errno.h>
#include <math.h>
#include <unistd.h>

#define SHELL_SYNTAX "|&;<>()$`*?[{~#\n"

/* NULL if it takes a shell to run the text: a built-in command or an assignment is no program. */
static char **plain_words(const char *text)
{
    g_auto(GStrv) words = NULL;
    if (strpbrk(text, SHELL_SYNTAX) || !g_shell_parse_argv(text, NULL, &words, NULL))
        return NULL;
    g_autofree char *program = g_find_program_in_path(*words);
    return program ? g_steal_pointer(&words) : NULL;
}

static void compared_count_clear(void *count)
{
    g_free(((ComparedCount *)count)->name);
}

bool compared_commands_init(ComparedCommands *commands, GError **error)
{
    commands->counts = ARRAY_OF(ComparedCount);
    g_array_set_clear_func(commands->counts, compared_count_clear);
    bool needs_shell = false;
    for (ComparedSide side = SIDE_OLD; side < SIDES; side++) {
        const char *text = commands->texts[side];
        if (!text[strspn(text, " \t\n")])
            return fail(error, ERROR_INVALID, "--compare: a command is empty");
        commands->words[side] = plain_words(text);
        needs_shell |= !commands->words[side];
    }
    /* A shell takes time to start, so both sides have one or neither does. */
    for (ComparedSide side = SIDE_OLD; needs_shell && side < SIDES; side++) {
        const char *words[] = {"/bin/sh", "-c", commands->texts[side], NULL};
        g_strfreev(commands->words[side]);
        commands->words[side] = g_strdupv((char **)words);
    }
    return true;
}

void compared_commands_clear(ComparedCommands *commands)
{
    for (ComparedSide side = SIDE_OLD; side < SIDES; side++)
        g_strfreev(commands->words[side]);
    g_clear_pointer(&commands->counts, g_array_unref);
}

void compared_commands_mark_input(ComparedCommands *commands, MessageFunction *warn)
{
    commands->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (commands->input_start < 0 && errno == ESPIPE && !isatty(STDIN_FILENO))
        warn("warning: standard input is a pipe, so what one run reads, the next does not get "
             "(redirect it from a file, or from /dev/null)");
}

void compared_commands_rewind_input(const ComparedCommands *commands)
{
    if (commands->input_start >= 0)
        lseek(STDIN_FILENO, commands->input_start, SEEK_SET);
}

static void list_counts(ComparedCommands *commands, const Aggregation *run)
{
    ARRAY_ADD(ComparedCount, commands->counts, .name = g_strdup("elapsed"), .unit = "msec",
              .is_time = true, .is_supported = true);
    FOR_EACH(MergedEvent, merged, run->events) {
        const EventSpec *spec = merged->spec;
        ARRAY_ADD(ComparedCount, commands->counts, .name = g_strdup(merged->name),
                  .unit = spec->unit ?: "", .is_supported = merged->is_supported,
                  .is_time = tool_event_is_time(spec->tool) || attr_is_clock(&spec->event.attr));
    }
}

void compared_commands_add_run(ComparedCommands *commands, ComparedSide side,
                               const AggregationOptions *options, const CountSet *counts)
{
    g_autoptr(Aggregation) run = aggregation_new(options, counts);
    aggregation_add(run, counts, NULL);
    if (!commands->counts->len)
        list_counts(commands, run);
    ComparedCount *count = (ComparedCount *)commands->counts->data;
    count->latest[side] = run->duration.mean / NS_PER_MS;
    const Aggregate *all = run->aggregates->pdata[0];
    for (guint i = 0; i < MIN(all->totals->len, commands->counts->len - 1); i++) {
        const CountTotal *total = &g_array_index(all->totals, CountTotal, i);
        count[1 + i].latest[side] = total->merged->is_supported && total->value.count > 0
                                        ? total->value.mean * total->merged->spec->scale
                                        : NAN;
    }
}

void compared_commands_end_pair(ComparedCommands *commands)
{
    commands->pairs++;
    FOR_EACH(ComparedCount, count, commands->counts)
        if (!isnan(count->latest[SIDE_OLD]) && !isnan(count->latest[SIDE_NEW]))
            paired_means_add(&count->means, count->latest[SIDE_OLD], count->latest[SIDE_NEW]);
}
