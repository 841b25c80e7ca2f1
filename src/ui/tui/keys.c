#include "ui/tui/keys.h"

#include "ui/tui/actions.h"
#include "ui/tui/dialogs.h"

enum { LABEL_WIDTH = 12, CONTROL_L = 'L' - '@' };

static void show_help(Browser *browser);

static bool is_live(const Browser *browser)
{
    return browser->options.live && !browser->has_ended;
}

static bool is_recorded(const Browser *browser)
{
    return !browser->options.live;
}

static bool has_events(const Browser *browser)
{
    return browser->shown.histogram->tables->len > 1;
}

static bool can_group(const Browser *browser)
{
    const Table *table = histogram_view_table(&browser->shown);
    return table && !browser->shown.options.wall && (table->events->len > 1 || has_events(browser));
}

static bool is_hybrid(const Browser *browser)
{
    g_auto(LogicalEvents) logical;
    logical_events_init(&logical, browser_session(browser)->header->events, true);
    return logical.merged->len;
}

static bool has_waits(const Browser *browser)
{
    return histogram_view_can_show_wall(&browser->shown);
}

static bool has_warnings(const Browser *browser)
{
    return browser->warning_count;
}

/* The table under what `annotate` or `c2c` opened is not something that the user came from. */
static void leave(Browser *browser)
{
    browser->is_over = browser->views->len == 2 && browser->views->pdata[1] == browser->first_view;
    browser_pop(browser);
}

static void go_back(Browser *browser)
{
    if (browser->views->len > 1)
        browser_pop(browser);
    else if (!zoom_out(browser))
        browser_say(browser, "Nothing is zoomed into. q quits.");
}

static void pause_or_resume(Browser *browser)
{
    browser->is_paused = !browser->is_paused;
}

static void turn_forgetting(Browser *browser)
{
    browser->options.forgets = !browser->options.forgets;
}

static void redraw(Browser *browser)
{
    screen_distrust(browser->screen);
}

static const Binding row_bindings[] = {
    {KEYS('a'), "a", "annotate the function", annotate_pointed, "annotate"},
    {KEYS('/'), "/", "search for functions by name", filter_by_name, "search"},
    {KEYS('t'), "t", "zoom into a thread, or out", zoom_thread, "thread"},
    {KEYS('K'), "K", "hide samples in the kernel, or show them", hide_kernel},
    {KEYS('U'), "U", "hide samples in user code, or show them", hide_user},
    {KEYS('F'), "F", "shares of all samples, or of those zoomed into", turn_percentage},
    {KEYS('w'), "w", "running and waiting together, or apart", turn_wall, "wall", has_waits},
    {KEYS(PRESS_TAB, PRESS_BACK_TAB), "Tab", "the next event; with Shift, the one before",
     turn_event, "event", has_events},
    {KEYS('G'), "G", "events side by side, or apart", turn_grouping, NULL, can_group},
    {KEYS('M'), "M", "kinds of core together, or apart", turn_hybrid_merge, "cores", is_hybrid},
    {KEYS('m'), "m", "a menu", offer_menu},
    {KEYS(PRESS_ENTER), "Enter", "the same", offer_menu},
    {0},
};

static const Binding common_bindings[] = {
    {KEYS('f'), "f", "pause, or go on", pause_or_resume, "pause", is_live},
    {KEYS('z'), "z", "forget samples at each refresh, or let them fade", turn_forgetting, NULL,
     is_live},
    {KEYS('W'), "W", "what is missing or cut short, and why", show_warnings, "warnings",
     has_warnings},
    {KEYS('i'), "i", "how and where it was recorded", show_header, NULL, is_recorded},
    {KEYS(CONTROL_L), "Ctrl-L", "draw the screen again", redraw},
    {KEYS(PRESS_ESCAPE), "Esc", "zoom out, or go back", go_back},
    {KEYS('h', '?', PRESS_HELP), "h ? F1", "this help", show_help, "help"},
    {KEYS('q'), "q", "go back, or quit", leave, "quit"},
    {0},
};

/* Those that apply now, the view's own first. Of two with one label, the first wins. */
static GPtrArray *bindings_of(Browser *browser)
{
    const ViewClass *class = browser_view(browser)->class;
    const Binding *tables[] = {class->bindings, class->is_of_rows ? row_bindings : NULL,
                               common_bindings};
    GPtrArray *bindings = g_ptr_array_new();
    g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Binding *binding = tables[i]; binding && binding->act; binding++)
            if ((!binding->applies || binding->applies(browser)) &&
                g_hash_table_add(labels, (char *)binding->label))
                g_ptr_array_add(bindings, (void *)binding);
    return bindings;
}

static void show_help(Browser *browser)
{
    g_autoptr(GPtrArray) bindings = bindings_of(browser);
    g_autoptr(GString) text = g_string_new(NULL);
    text_padded(text, "↑ ↓ ← →", -LABEL_WIDTH);
    text_add(text, "move; also PgUp, PgDn, Space, Home and End\n");
    FOR_EACH_POINTER(Binding, binding, bindings)
        g_string_append_printf(text, "%-*s%s\n", LABEL_WIDTH, binding->label, binding->help);
    dialog_tell(browser, "Keys", text->str);
}

void keys_act(Browser *browser, Key key)
{
    View *view = browser_view(browser);
    if (view->class->move(view, key))
        return;
    g_autoptr(GPtrArray) bindings = bindings_of(browser);
    browser->key = key;
    FOR_EACH_POINTER(Binding, binding, bindings) {
        for (const Key *bound = binding->keys; *bound; bound++) {
            if (*bound == key) {
                binding->act(browser);
                return;
            }
        }
    }
    browser_say(browser, "That key does nothing here. h lists those that do.");
}

static int hint_width(const Binding *binding)
{
    return binding->hint ? (int)(strcspn(binding->label, " ") + strlen(binding->hint)) + 3 : 0;
}

void keys_write_hints(Browser *browser, int width, Line *line)
{
    g_autoptr(GPtrArray) bindings = bindings_of(browser);
    FOR_EACH_POINTER(Binding, binding, bindings)
        width -= hint_width(binding);
    /* The last few, such as help, matter most; and then the first. */
    for (guint i = bindings->len; width < 0 && i--;) {
        const Binding *binding = bindings->pdata[i];
        if (binding->act != show_help && binding->act != leave && binding->act != show_warnings)
            width += hint_width(g_ptr_array_steal_index(bindings, i));
    }
    FOR_EACH_POINTER(Binding, binding, bindings) {
        if (!binding->hint)
            continue;
        text_bytes(line->text, binding->label, strcspn(binding->label, " "));
        line_paint(line, binding->act == show_warnings ? STYLE_HOT : STYLE_STRONG);
        g_string_append_printf(line->text, " %s  ", binding->hint);
        line_paint(line, binding->act == show_warnings ? STYLE_HOT : STYLE_PLAIN);
    }
}
