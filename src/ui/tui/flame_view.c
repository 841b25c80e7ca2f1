#include "ui/tui/flame_view.h"

#include "ui/short_name.h"
#include "ui/tui/actions.h"

typedef struct {
    View view;
    SampleWalk *walk;
    const Flame *flame; /* of the walk; both are NULL if there are no samples */
    bool is_inverted;
    u32 zoomed, cursor;
    GPtrArray *zoomed_path, *cursor_path; /* to find the nodes again after an update */
    int width, top;
    const char *search_text;
    u64 whole, matched; /* periods */
} FlameView;

static FlameView *current_view(Browser *browser)
{
    return (FlameView *)browser_view(browser);
}

static void save_path(const Flame *flame, u32 node, GPtrArray *path)
{
    g_ptr_array_set_size(path, 0);
    g_ptr_array_set_size(path, (int)flame->nodes[node].depth);
    for (; node != ROOT_NODE; node = flame_parent(flame, node))
        path->pdata[flame->nodes[node].depth - 1] = g_strdup(flame_name(flame, node));
}

/* The node at the end of a path, or at the end of its longest prefix that exists. */
static u32 find_path(const Flame *flame, const GPtrArray *path)
{
    u32 node = ROOT_NODE;
    FOR_EACH_POINTER(char, name, path) {
        u32 child = flame->nodes[node].first_child;
        while (child && !str_equal(flame_name(flame, child), name))
            child = flame->nodes[child].next_sibling;
        if (!child)
            break;
        node = child;
    }
    return node;
}

static void go_to(FlameView *view, u32 zoomed, u32 cursor)
{
    save_path(view->flame, view->zoomed = zoomed, view->zoomed_path);
    save_path(view->flame, view->cursor = cursor, view->cursor_path);
}

static bool matches(const FlameView *view, u32 node)
{
    return view->search_text && node != ROOT_NODE &&
           strstr(flame_name(view->flame, node), view->search_text);
}

static void update(View *base, Browser *browser)
{
    FlameView *view = (FlameView *)base;
    g_clear_pointer(&view->walk, sample_walk_free);
    view->walk = histogram_view_flame(&browser->shown, view->is_inverted);
    const Flame *flame = view->flame = view->walk ? view->walk->flame : NULL;
    if (!flame)
        return;
    view->zoomed = find_path(flame, view->zoomed_path);
    view->cursor = find_path(flame, view->cursor_path);
    view->whole = histogram_view_table(&browser->shown)->totals[0];
    view->search_text = browser->shown.options.symbol_filter;
    view->matched = 0;
    for (u32 node = ROOT_NODE;
         view->search_text && (node = flame_next(flame, ROOT_NODE, node, matches(view, node)));)
        view->matched += matches(view, node) ? flame->nodes[node].total.period : 0;
}

static int column_of(const FlameView *view, u64 period)
{
    const FlameNode *zoomed = &view->flame->nodes[view->zoomed];
    return (int)(percent_of(period - zoomed->left, zoomed->total.period) * view->width / 100 + 0.5);
}

/* The columns that a node covers. The node must be a descendant or an ancestor of the zoomed one.
 */
static Area span_of(const FlameView *view, u32 node)
{
    const FlameNode *sums = &view->flame->nodes[node];
    if (sums->depth <= view->flame->nodes[view->zoomed].depth)
        return (Area){.width = view->width};
    const int x = column_of(view, sums->left);
    return (Area){.x = x, .width = column_of(view, sums->left + sums->total.period) - x};
}

static Style style_of(const FlameView *view, u32 node)
{
    static const Style styles[] = {[CODE_USER] = STYLE_USER,
                                   [CODE_KERNEL] = STYLE_KERNEL,
                                   [CODE_JIT] = STYLE_JIT,
                                   [CODE_UNNAMED] = STYLE_OTHER,
                                   [CODE_THREAD] = STYLE_OTHER};
    if (node == view->cursor || matches(view, node))
        return node == view->cursor ? STYLE_BAR : STYLE_MATCH;
    const Function *function =
        node == ROOT_NODE ? NULL : stack_tree_function(view->flame->tree, node);
    return function ? styles[function->kind] + g_str_hash(function->name) % 2 : STYLE_OTHER;
}

static void draw_frame(const FlameView *view, Screen *screen, Area area, u32 node)
{
    const Area span = span_of(view, node);
    const int row = (int)view->flame->nodes[node].depth - view->top;
    if (row < 0 || row >= area.height)
        return;
    g_auto(StyledLine) line = line_make();
    text_add(line.text, "▏");
    if (span.width > 2)
        short_name_write(flame_name(view->flame, node), span.width - 1, "…", line.text);
    area.x += span.x;
    area.width = span.width;
    screen_draw(screen, area, row, &line, style_of(view, node), 0);
}

/* The next drawn frame of a depth-first walk under the zoomed frame, or 0 at the end. */
static u32 next_drawn(const FlameView *view, u32 node)
{
    node = flame_next(view->flame, view->zoomed, node, false);
    while (node && !span_of(view, node).width)
        node = flame_next(view->flame, view->zoomed, node, true);
    return node;
}

static void draw(View *base, Browser *browser, Area area)
{
    FlameView *view = (FlameView *)base;
    view->width = area.width;
    if (!view->flame)
        return;
    while (!span_of(view, view->cursor).width && view->cursor != ROOT_NODE)
        view->cursor = flame_parent(view->flame, view->cursor);
    /* Scroll so that the callees of the cursor's frame are visible too. */
    const int depth = (int)view->flame->nodes[view->cursor].depth;
    view->top =
        CLAMP(view->top, MAX(depth - area.height * 2 / 3, 0), MAX(depth - area.height / 6, 0));
    for (u32 node = view->zoomed; node != ROOT_NODE; node = flame_parent(view->flame, node))
        draw_frame(view, browser->screen, area, node);
    draw_frame(view, browser->screen, area, ROOT_NODE);
    for (u32 node = view->zoomed; (node = next_drawn(view, node));)
        draw_frame(view, browser->screen, area, node);
}

static u32 frame_under(const FlameView *view, u32 parent)
{
    const Flame *flame = view->flame;
    u32 best = 0;
    if (flame->nodes[parent].depth < flame->nodes[view->zoomed].depth) {
        for (best = view->zoomed; flame_parent(flame, best) != parent;)
            best = flame_parent(flame, best);
        return best;
    }
    for (u32 child = flame->nodes[parent].first_child; child;
         child = flame->nodes[child].next_sibling)
        if (span_of(view, child).width &&
            (!best || flame->nodes[child].total.period > flame->nodes[best].total.period))
            best = child;
    return best ?: parent;
}

static u32 frame_beside(const FlameView *view, bool is_to_the_right)
{
    const FlameNode *nodes = view->flame->nodes, *from = &nodes[view->cursor];
    u32 found = view->cursor;
    for (u32 node = view->zoomed; (node = next_drawn(view, node));) {
        if (nodes[node].depth != from->depth)
            continue;
        if (is_to_the_right && nodes[node].left > from->left)
            return node;
        found = !is_to_the_right && nodes[node].left < from->left ? node : found;
    }
    return found;
}

static bool move(View *base, Key key)
{
    FlameView *view = (FlameView *)base;
    enum { PAGE = 10 };
    const bool is_up = key == PRESS_UP || key == PRESS_PAGE_UP || key == PRESS_HOME;
    const bool is_down =
        key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ' || key == PRESS_END;
    if (!view->flame || !(is_up || is_down || key == PRESS_LEFT || key == PRESS_RIGHT))
        return false;
    u32 steps = key == PRESS_UP || key == PRESS_DOWN    ? 1
                : key == PRESS_HOME || key == PRESS_END ? G_MAXUINT32
                                                        : PAGE;
    u32 node = is_up || is_down ? view->cursor : frame_beside(view, key == PRESS_RIGHT);
    for (u32 before = G_MAXUINT32; (is_up || is_down) && steps-- && node != before;) {
        before = node;
        node = is_down             ? frame_under(view, node)
               : node == ROOT_NODE ? node
                                   : flame_parent(view->flame, node);
    }
    go_to(view, view->zoomed, node);
    return true;
}

static CursorItem at_cursor(const View *base)
{
    const FlameView *view = (const FlameView *)base;
    const bool is_frame = view->flame && view->cursor != ROOT_NODE;
    const Function *function =
        is_frame ? stack_tree_function(view->flame->tree, view->cursor) : NULL;
    return (CursorItem){.place =
                            function && function->kind != CODE_UNNAMED ? function->place : NULL};
}

static void describe(const View *base, const Browser *browser, GString *out)
{
    const FlameView *view = (const FlameView *)base;
    if (!view->flame)
        return;
    describe_lead_event(browser, out);
    if (view->search_text)
        g_string_append_printf(out, "[%.2f%% match] ", percent_of(view->matched, view->whole));
    const FlameNode *sums = &view->flame->nodes[view->cursor];
    g_string_append_printf(out, "%.2f%%, self %.2f%%, %" PRIu64 " sample%s: ",
                           percent_of(sums->total.period, view->whole),
                           percent_of(sums->own.period, view->whole), sums->total.samples,
                           plural(sums->total.samples));
    const Place *place = at_cursor(base).place;
    if (place && place->scope.symbol)
        describe_function(place, browser->area.width, out);
    else
        text_add(out, flame_name(view->flame, view->cursor));
}

static void zoom_in(Browser *browser)
{
    FlameView *view = current_view(browser);
    if (view->flame)
        go_to(view, view->cursor, view->cursor);
}

static void go_back(Browser *browser)
{
    FlameView *view = current_view(browser);
    if (view->flame && view->zoomed != ROOT_NODE)
        go_to(view, ROOT_NODE, view->cursor);
    else if (!zoom_out(browser))
        browser_pop(browser);
}

static void invert(Browser *browser)
{
    FlameView *view = current_view(browser);
    view->is_inverted = !view->is_inverted;
    g_ptr_array_set_size(view->zoomed_path, 0);
    g_ptr_array_set_size(view->cursor_path, 0);
    browser_invalidate_views(browser);
}

/* Visits matches from the widest down, and zooms into any that is too narrow to label. */
static void next_match(Browser *browser)
{
    FlameView *view = current_view(browser);
    const Flame *flame = view->flame;
    const u32 from = flame && matches(view, view->cursor) ? view->cursor : ROOT_NODE;
    u32 next = 0, first = 0;
    for (u32 node = 1; flame && node < flame->tree->nodes->len; node++) {
        if (!matches(view, node))
            continue;
        const u64 period = flame->nodes[node].total.period;
        const int order = COMPARE(flame->nodes[from].total.period, period) ?: COMPARE(node, from);
        first = !first || period > flame->nodes[first].total.period ? node : first;
        next = order > 0 && (!next || period > flame->nodes[next].total.period) ? node : next;
    }
    if (!first)
        return browser_say(browser, "No frame matches.");
    go_to(view, ROOT_NODE, next ?: first);
    if (span_of(view, view->cursor).width <= 2)
        go_to(view, view->cursor, view->cursor);
}

static bool is_searching(const Browser *browser)
{
    return browser->shown.options.symbol_filter;
}

static const Binding bindings[] = {
    {KEYS(PRESS_ENTER), "Enter", "zoom into the frame", zoom_in, "zoom"},
    {KEYS(PRESS_ESCAPE), "Esc", "zoom out, or go back", go_back, "out"},
    {KEYS('v'), "v", "start from the innermost frames, or from the outermost", invert, "invert"},
    {KEYS('n'), "n", "the next match, from the widest down", next_match, "next", is_searching},
    {KEYS('g'), "g", "the table", show_table, "table"},
    {0},
};

static void clear(View *base)
{
    FlameView *view = (FlameView *)base;
    g_clear_pointer(&view->walk, sample_walk_free);
    g_ptr_array_unref(view->zoomed_path);
    g_ptr_array_unref(view->cursor_path);
}

void flame_view_open(Browser *browser)
{
    static const ViewClass class = {.is_of_rows = true,
                                    .update = update,
                                    .draw = draw,
                                    .describe = describe,
                                    .move = move,
                                    .at_cursor = at_cursor,
                                    .clear = clear};
    FlameView *view = g_new(FlameView, 1);
    *view = (FlameView){.view = {.class = &class, .bindings = bindings},
                        .zoomed_path = POINTERS_FREED_BY(g_free),
                        .cursor_path = POINTERS_FREED_BY(g_free)};
    browser_push(browser, &view->view);
}
