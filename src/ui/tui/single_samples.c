#include "ui/tui/single_samples.h"

#include "base/text.h"
#include "fields/place_text.h"
#include "profile/stacks/row_samples.h"
#include "ui/tui/dialogs.h"

enum { SAMPLES_ON_EACH_SIDE = 8 };

static void write_hit(const Profile *profile, const Hit *hit, GString *out)
{
    const SampleContext *context = hit->tally->context;
    text_time(out, hit->time, 0, false);
    if (context->cpu >= 0)
        g_string_append_printf(out, " [%.3d]", context->cpu);
    g_string_append_printf(out, " %d:", context->tid);
    comm_write(context->comm, context->tid, out);
    if (profile->session->header->events->len > 1)
        g_string_append_printf(out, " %s", profile_event(profile, hit->tally)->name);
    place_write_function_and_line(profile_place(profile, hit->tally->place),
                                  g_string_append(out, "  "));
}

static void show_context(Browser *browser, const Hit *chosen)
{
    const Profile *profile = browser->shown.profile;
    g_autoptr(GArray) hits = samples_around(profile, chosen, SAMPLES_ON_EACH_SIDE);
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(Hit, hit, hits) {
        const bool is_chosen = hit->time == chosen->time && hit->tally == chosen->tally;
        write_hit(profile, hit, g_string_append(text, is_chosen ? "> " : "  "));
        text_char(text, '\n');
    }
    if (chosen->tally->stack)
        text_add(text, "\nIts stack:\n");
    FOR_EACH_IN_STACK(node, profile, chosen->tally->stack) {
        place_write_function_and_line(profile_place(profile, node->place),
                                      g_string_append(text, "  "));
        text_char(text, '\n');
    }
    dialog_show(browser, "Around the sample", text->str);
}

void single_samples_offer(Browser *browser, const Row *row)
{
    g_autoptr(GArray) hits =
        row_samples(browser->shown.histogram, row, browser->options.samples_per_row);
    if (!hits->len)
        return browser_say(browser, "This row has no samples of its own.");
    g_autoptr(GPtrArray) choices = POINTERS_FREED_BY(g_free);
    FOR_EACH(Hit, hit, hits) {
        GString *line = g_string_new(NULL);
        write_hit(browser->shown.profile, hit, line);
        g_ptr_array_add(choices, g_string_free(line, false));
    }
    const int choice = dialog_choose(browser, choices);
    if (choice >= 0)
        show_context(browser, &g_array_index(hits, Hit, choice));
}
