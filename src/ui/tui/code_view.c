#include "ui/tui/code_view.h"

#include "ui/annotation/code_text.h"
#include "ui/annotation/jump_arrows.h"
#include "ui/short_name.h"
#include "ui/tui/dialogs.h"
#include "ui/tui/scroller.h"

typedef struct {
    View view;
    Annotation *annotation;
    u32 binary; /* its index, which a live profile may reuse for another binary */
    JumpArrows arrows;
    CodeStyle *style; /* the browser's, so that it carries over to the next function */
    GArray *lines;
    InstructionSamples *counts; /* NULL if there are no samples at all */
    GArray *ranking;
    const Place *place; /* any in the function; or NULL */
    Scroller scroller;
    char *search_text;
    bool hides_source; /* as `lines` was built */
    bool hides_arrows;
} CodeView;

static CodeView *current_view(Browser *browser)
{
    return (CodeView *)browser_view(browser);
}

static const CodeLine *line_at(const CodeView *view, int index)
{
    return &g_array_index(view->lines, CodeLine, index);
}

static u32 cursor_instruction(const CodeView *view)
{
    return line_at(view, view->scroller.cursor)->instruction;
}

static void go_to(CodeView *view, u32 instruction)
{
    int index = 0;
    while (line_at(view, index)->instruction != instruction ||
           line_at(view, index)->kind != LINE_INSTRUCTION)
        index++;
    scroller_jump(&view->scroller, index);
}

static void lay_out(CodeView *view, u32 instruction)
{
    g_clear_pointer(&view->lines, g_array_unref);
    view->lines = code_lines_new(view->annotation, view->style);
    view->hides_source = view->style->hides_source;
    view->scroller.count = (int)view->lines->len;
    go_to(view, instruction);
}

static void update(View *base, Browser *browser)
{
    CodeView *view = (CodeView *)base;
    if (view->hides_source != view->style->hides_source)
        lay_out(view, cursor_instruction(view));
    instruction_samples_free(view->counts);
    const bool with_children =
        browser_has_stacks(browser) && choice_or(view->style->children, true);
    view->counts = histogram_view_instruction_samples(&browser->shown, view->annotation,
                                                      with_children, view->ranking);
    code_lines_set_rows(view->lines, view->annotation, view->counts);
    view->place = histogram_view_place_in(&browser->shown, view->annotation);
}

static void write_measures(const CodeView *view, const CodeLine *at, StyledLine *line)
{
    const PercentType *measure = &view->style->measure;
    for (u32 column = 0; view->counts && column < view->counts->columns; column++) {
        double share = 0;
        if (at->row != NO_ROW && instruction_samples_at(view->counts, at->row, column).samples)
            share = code_write_measure(view->counts, at->row, column, measure, line->text);
        else
            text_repeat(line->text, ' ', measure_width(measure));
        line_paint(line, style_of_share(share));
    }
}

/* Highlights the arrow of the jump under the cursor. */
static void write_gutter(const CodeView *view, const CodeLine *at, StyledLine *line)
{
    const size_t start = line->text->len;
    const bool is_before = at->kind != LINE_INSTRUCTION;
    jump_arrows_write(&view->arrows, at->instruction, is_before, line->text);
    line_paint(line, STYLE_FAINT);
    const u32 from = cursor_instruction(view),
              to = annotation_instruction(view->annotation, from)->target;
    const Arrow *arrow = to == NO_INSTRUCTION ? NULL : &view->arrows.arrow_to[to];
    if (!arrow || !arrow->last || arrow->track == MOST_TRACKS ||
        at->instruction < MIN(from, to) + is_before || at->instruction > MAX(from, to))
        return;
    const char *text = line->text->str;
    const char *track =
        g_utf8_offset_to_pointer(text + start, view->arrows.tracks - 1 - arrow->track);
    const bool is_end = !is_before && (at->instruction == from || at->instruction == to);
    line_repaint(line, (size_t)(track - text),
                 is_end ? strlen(track) : (size_t)(g_utf8_next_char(track) - track), STYLE_HOT);
}

static void write_line(const void *context, int index, StyledLine *line)
{
    const CodeView *view = context;
    const CodeLine *at = line_at(view, index);
    write_measures(view, at, line);
    line_add(line, " ", STYLE_PLAIN);
    if (!view->hides_arrows)
        write_gutter(view, at, line);
    if (at->kind == LINE_INSTRUCTION) {
        text_add(line->text, "   ");
        code_write_address(view->annotation, at->instruction, view->style, line->text);
        line_paint(line, STYLE_FAINT);
        text_char(line->text, ' ');
        text_add(line->text, flow_mark(view->annotation, at->instruction));
    }
    text_char(line->text, ' ');
    line_paint(line, STYLE_PLAIN);
    code_line_write(view->annotation, at, view->style, line->text);
    line_paint(line, at->kind == LINE_INSTRUCTION ? STYLE_PLAIN
                     : at->kind == LINE_SOURCE    ? STYLE_SOURCE
                                                  : STYLE_FAINT);
    line_mark_matches(line, view->search_text);
}

static void draw(View *base, Browser *browser, Area area)
{
    CodeView *view = (CodeView *)base;
    const PercentType *measure = &view->style->measure;
    g_auto(StyledLine) line = line_make();
    code_write_headings(view->counts, measure, line.text);
    const u64 samples = view->counts ? instruction_samples_total(view->counts) : 0;
    g_autofree char *rest =
        g_strdup_printf(" in %s, %" PRIu64 " sample%s [%s]", view->annotation->binary_name, samples,
                        plural(samples), measure_share_name(measure));
    const int room = area.width - (int)line.text->len - 2;
    text_add(line.text, "  ");
    short_name_write(view->annotation->name, MAX(room - text_width(rest), room / 2), "…",
                     line.text);
    line_paint(&line, STYLE_STRONG);
    text_add(line.text, rest);
    screen_draw(browser->screen, area, 0, &line, STYLE_PLAIN, 0);
    scroller_draw(&view->scroller, browser->screen, area_below(area, 1), write_line, view);
}

static void describe(const View *base, const Browser *browser, GString *out)
{
    const CodeView *view = (const CodeView *)base;
    code_write_origins(annotation_instruction(view->annotation, cursor_instruction(view)),
                       view->counts, view->style, browser->area.width, out);
}

static CursorItem at_cursor(const View *base)
{
    return (CursorItem){.place = ((const CodeView *)base)->place};
}

static bool move(View *base, Key key)
{
    Scroller *scroller = &((CodeView *)base)->scroller;
    return (key != PRESS_LEFT || scroller->left) && scroller_take_key(scroller, key);
}

static void follow_jump(Browser *browser)
{
    CodeView *view = current_view(browser);
    const Instruction *instruction =
        annotation_instruction(view->annotation, cursor_instruction(view));
    const Binary *binary = catalog_binary(browser_session(browser)->catalog, view->binary);
    const bool can_call =
        instruction->callee && str_equal(binary->long_name, view->annotation->binary_path);
    const Symbol *callee = can_call ? code_symbol_at(binary, instruction->callee, &(u64){0}) : NULL;
    if (instruction->target != NO_INSTRUCTION)
        go_to(view, instruction->target);
    else if (callee)
        code_view_open(browser, binary, callee, NULL);
    else if (instruction->flow == FLOW_RETURN)
        browser_pop(browser);
    else
        browser_say(browser, "This is no jump or call to a known place.");
}

static void go_to_hot(Browser *browser)
{
    CodeView *view = current_view(browser);
    const u32 *ranking = (const u32 *)view->ranking->data, count = view->ranking->len;
    u32 rank = 0;
    while (rank < count && ranking[rank] != cursor_instruction(view))
        rank++;
    if (!count)
        browser_say(browser, "No sample is in this function's own code.");
    else if (rank == count || browser->key == 'H')
        go_to(view, ranking[0]);
    else
        go_to(view, ranking[(rank + (browser->key == PRESS_TAB ? 1 : count - 1)) % count]);
}

static void find_next(Browser *browser)
{
    CodeView *view = current_view(browser);
    const int count = view->scroller.count;
    g_auto(StyledLine) line = line_make();
    for (int step = 1; view->search_text && step <= count; step++) {
        const int index =
            (view->scroller.cursor + (browser->key == 'N' ? count - step : step)) % count;
        write_line(view, index, line_restart(&line));
        if (strstr(line.text->str, view->search_text))
            return scroller_jump(&view->scroller, index);
    }
    browser_say(browser, "No line matches.");
}

static void search(Browser *browser)
{
    CodeView *view = current_view(browser);
    if (dialog_ask_search(browser, &view->search_text))
        find_next(browser);
}

static void toggle_types(Browser *browser)
{
    CodeView *view = current_view(browser);
    view->style->hides_types = view->annotation->has_types && !view->style->hides_types;
    if (!view->annotation->has_types && view->place)
        annotation_add_types(view->annotation, view->place->location->binary);
}

static void toggle_style(Browser *browser)
{
    CodeView *view = current_view(browser);
    CodeStyle *style = view->style;
    const Key key = browser->key;
    style->hides_source ^= key == 's';
    style->shows_offsets ^= key == 'o';
    style->shows_bytes ^= key == 'r';
    style->shows_locations ^= key == 'l' || key == 'k';
    view->hides_arrows ^= key == 'j';
    style->measure.is_global ^= key == 'p';
    style->measure.counts_hits ^= key == 'b';
    if (key == 't')
        style->measure.unit = style->measure.unit == UNIT_PERCENT  ? UNIT_PERIOD
                              : style->measure.unit == UNIT_PERIOD ? UNIT_SAMPLES
                                                                   : UNIT_PERCENT;
    if (key == 'c')
        style->children = style->children == CHOICE_NO ? CHOICE_YES : CHOICE_NO;
    if (key == 's' || key == 'c')
        browser_invalidate_views(browser);
}

static void save(Browser *browser)
{
    const CodeView *view = current_view(browser);
    if (!view->counts)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    code_text_write(view->annotation, view->counts, NULL,
                    &(CodeLayout){.style = *view->style, .has_gutter = true}, text);
    g_autofree char *stem = g_strndup(view->annotation->name, NAME_MAX / 2);
    browser_save(browser, g_strcanon(stem, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_'),
                 ".annotation", text);
}

static const Binding bindings[] = {
    {KEYS(PRESS_ENTER), "Enter", "follow the jump or call", follow_jump, "follow"},
    {KEYS(PRESS_TAB, PRESS_BACK_TAB), "Tab",
     "the next hottest instruction; with Shift, the one before", go_to_hot, "next hot"},
    {KEYS('c'), "c", "leave out the time in callees, or show it", toggle_style, "children",
     browser_has_stacks},
    {KEYS(PRESS_LEFT), "Left", "go back, unless it is scrolled to the right", browser_pop},
    {KEYS('H'), "H", "the hottest", go_to_hot},
    {KEYS('/'), "/", "search", search, "search"},
    {KEYS('n', 'N'), "n N", "the next match; the one before", find_next},
    {KEYS('s'), "s", "hide the source, or show it", toggle_style, "source"},
    {KEYS('l', 'k'), "l k", "show each instruction's file and line, or hide them", toggle_style},
    {KEYS('o'), "o", "offsets, or addresses", toggle_style},
    {KEYS('r'), "r", "show the instructions' bytes, or hide them", toggle_style},
    {KEYS('T'), "T", "show the type and the field that each touches, or hide them", toggle_types},
    {KEYS('j'), "j", "hide the jump arrows, or show them", toggle_style},
    {KEYS('t'), "t", "shares, periods or samples", toggle_style},
    {KEYS('p'), "p", "shares of the function, or of the whole profile", toggle_style},
    {KEYS('b'), "b", "shares of the period, or of the samples", toggle_style},
    {KEYS('P'), "P", "write this to FUNCTION.N.annotation", save},
    {0},
};

static void clear(View *base)
{
    CodeView *view = (CodeView *)base;
    instruction_samples_free(view->counts);
    g_array_unref(view->ranking);
    g_array_unref(view->lines);
    jump_arrows_clear(&view->arrows);
    annotation_free(view->annotation);
    g_free(view->search_text);
}

static bool is_from(const Instruction *instruction, const Symbol *function)
{
    for (u32 level = 0; level < instruction->depth; level++)
        if (str_equal(instruction->from[level].function, function->name))
            return true;
    return false;
}

/* The hottest instruction of the place's function, which may be an inlined one; or else the
 * instruction at the place. */
static u32 first_instruction(const CodeView *view, const Place *place)
{
    FOR_EACH(u32, index, view->ranking)
        if (!place || !place->scope.symbol ||
            is_from(annotation_instruction(view->annotation, *index), place->scope.symbol))
            return *index;
    return place ? annotation_instruction_at(view->annotation, place->location->address) : 0;
}

static bool is_from_line(const Instruction *instruction, const char *file, u32 line)
{
    for (const Origin *origin = instruction->from; origin < instruction->from + instruction->depth;
         origin++)
        if (origin->file && origin->line == line && str_equal(origin->file->path, file))
            return true;
    return false;
}

/* The line's hottest instruction, or else its first, or else the function's hottest. */
static u32 instruction_of_line(const CodeView *view, const char *file, u32 line)
{
    FOR_EACH(u32, index, view->ranking)
        if (is_from_line(annotation_instruction(view->annotation, *index), file, line))
            return *index;
    for (u32 index = 0; index < view->annotation->instructions->len; index++)
        if (is_from_line(annotation_instruction(view->annotation, index), file, line))
            return index;
    return first_instruction(view, NULL);
}

/* NULL if the code cannot be read. The caller places the cursor. */
static CodeView *push_view(Browser *browser, const Binary *binary, const Symbol *function)
{
    static const ViewClass class = {.update = update,
                                    .draw = draw,
                                    .describe = describe,
                                    .move = move,
                                    .at_cursor = at_cursor,
                                    .clear = clear};
    g_autoptr(GError) error = NULL;
    Annotation *annotation = histogram_view_annotate(&browser->shown, binary, function,
                                                     browser->options.annotation, &error);
    screen_force_redraw(); /* a download may have shown its progress */
    if (!annotation) {
        g_autofree char *text = text_dup_printable(error->message);
        dialog_show(browser, "Cannot annotate this function", text);
        return NULL;
    }
    CodeView *view = g_new(CodeView, 1);
    *view = (CodeView){
        .view = {.class = &class, .bindings = bindings, .generation = browser->generation},
        .annotation = annotation,
        .binary = binary->index,
        .style = &browser->options.code_style,
        .ranking = ARRAY_OF(u32),
        .scroller.height = browser->area.height};
    jump_arrows_init(&view->arrows, annotation);
    lay_out(view, 0);
    update(&view->view, browser);
    view->scroller.top = G_MAXINT / 2; /* so that the cursor is put in the middle */
    if (annotation->notes->len)
        browser_say(browser, "Note: %s.", (char *)annotation->notes->pdata[0]);
    browser_push(browser, &view->view);
    return view;
}

void code_view_open(Browser *browser, const Binary *binary, const Symbol *function,
                    const Place *place)
{
    CodeView *view = push_view(browser, binary, function);
    if (view)
        go_to(view, first_instruction(view, place));
}

void code_view_open_at_line(Browser *browser, const Binary *binary, const Symbol *function,
                            const char *file, u32 line)
{
    CodeView *view = push_view(browser, binary, function);
    if (view)
        go_to(view, instruction_of_line(view, file, line));
}

void code_view_open_at(Browser *browser, const Location *location)
{
    CodeView *view = push_view(browser, location->binary, location_function(location));
    if (view)
        go_to(view, annotation_instruction_at(view->annotation, location->address));
}
