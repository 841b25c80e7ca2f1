#include "ui/summary/hotspot_table.h"

#include "fields/place_text.h"
#include "profile/annotation/annotation.h"
#include "ui/short_name.h"

#define ELLIPSIS "…"
#define GAP "  "
#define MOSTLY_PERCENT 90.0

enum { NUMBERS_WIDTH = 20, LEAST_DETAIL = 12 };

enum {
    TIME,
    PERIOD,
    PERCENT,
    WORDS,
    PATH_TIME,
    SAMPLES,
    THREADS,
    ACTIVITY,
    FUNCTION,
    BINARY,
    SOURCE_FILE,
    LINE,
    CALLEE,
    SYSCALL,
    WCHAN,
    HOLDER,
    COMMAND,
};

static const TableColumn columns[] = {
    [TIME] = {"", "time_ns", 9, COLUMN_DURATION, .is_optional = true},
    [PERIOD] = {"", "period", 9, .is_optional = true},
    [PERCENT] = {"", "percent", 5, COLUMN_PERCENT},
    [WORDS] = {"", .gap = GAP},
    [PATH_TIME] = {NULL, "critical_path_ns"},
    [SAMPLES] = {NULL, "samples"},
    [THREADS] = {NULL, "threads"},
    [ACTIVITY] = {NULL, "activity"},
    [FUNCTION] = {NULL, "function"},
    [BINARY] = {NULL, "binary"},
    [SOURCE_FILE] = {NULL, "file"},
    [LINE] = {NULL, "line"},
    [CALLEE] = {NULL, "callee"},
    [SYSCALL] = {NULL, "syscall"},
    [WCHAN] = {NULL, "wchan"},
    [HOLDER] = {NULL, "holder"},
    [COMMAND] = {NULL, "command"},
};

static void write_cropped(const char *text, int width, GString *out)
{
    const char *end = text;
    const bool fits = text_width(text) <= width;
    for (int used = 0; *end && (used += text_char_width(end)) <= width - !fits;)
        end = g_utf8_next_char(end);
    text_bytes(out, text, (size_t)(end - text));
    text_add(out, fits ? "" : ELLIPSIS);
}

void command_line_write_short(const char *command_line, int width, GString *out)
{
    g_auto(GStrv) words = g_strsplit(command_line, " ", -1);
    const char *slash = *command_line == '/' ? strrchr(words[0], '/') : NULL;
    const char *whole = slash ? command_line + (slash + 1 - words[0]) : command_line;
    if (text_width(whole) <= width)
        return text_add(out, whole);
    /* What tells one step of a build from another is its files, and not the compiler's. */
    g_autoptr(GString) files = g_string_new(slash ? slash + 1 : words[0]);
    const char *last_kept = words[0];
    bool was_kept = true;
    for (char **word = words + 1; *word; word++) {
        const bool is_kept = strchr(*word, '.') && !str_equal(*word, last_kept) &&
                             !text_matches_any(*word, "-* .[!./]* /usr/* /tmp/cc*");
        if (is_kept || was_kept)
            g_string_append_printf(files, " %s", is_kept ? last_kept = *word : ELLIPSIS);
        was_kept = is_kept;
    }
    write_cropped(strchr(whole, '\'') || last_kept == words[0] ? whole : files->str, width, out);
}

/* V8 ends a function's name with the whole path of its script. */
void function_name_write_short(const char *name, int width, GString *out)
{
    const char *path = strstr(name, " /") ?: strstr(name, " file:///");
    g_autofree char *shorter =
        path ? g_strdup_printf("%.*s %s", (int)(path - name), name, strrchr(path, '/') + 1) : NULL;
    short_name_write(shorter && !strchr(name, '(') ? shorter : name, width, ELLIPSIS, out);
}

static const char *function_name(const Place *place)
{
    return place->scope.symbol ? place_function_name(place) : "[unknown]";
}

void place_write_short(const Place *place, bool with_line, int width, GString *out)
{
    g_autoptr(GString) where = g_string_new(NULL);
    if (with_line && place->scope.file)
        place_write_line(place, false, where);
    else if (place->scope.symbol || !place->location->unnamed_start)
        text_add(where, place_binary_name(place));
    else
        g_string_printf(where, "%s+0x%" PRIx64, place_binary_name(place),
                        place_unnamed_offset(place));
    function_name_write_short(function_name(place),
                              MAX(width - text_width(where->str) - 3, LEAST_DETAIL), out);
    g_string_append_printf(out, " (%s)", where->str);
}

static const char *command_of(const Hotspot *hotspot)
{
    return execution_command_line(hotspot->tally->context->execution);
}

void hotspot_write_phrase(const Hotspot *hotspot, int width, GString *out)
{
    const char *phrase =
        activity_phrase(hotspot->key == BY_COMMAND ? ACTIVITY_RUNNING : hotspot->activity);
    text_add(out, phrase);
    if (hotspot->key == BY_COMMAND)
        command_line_write_short(command_of(hotspot), width - (int)strlen(phrase) - 4,
                                 g_string_append(out, " in "));
    else if (!hotspot->place && hotspot->activity != ACTIVITY_RUNNABLE)
        text_add(out, ", with no stack");
    else if (hotspot->place)
        place_write_short(hotspot->place, hotspot->is_own, width - (int)strlen(phrase) - 4,
                          g_string_append(out, " in "));
}

/* Compilers often give a call the last of its lines, so start where its arguments do. */
static void write_statement(const SourceFile *file, u32 line, GString *out)
{
    enum { MOST_LINES = 4 };
    g_autoptr(GString) text = g_string_new(NULL);
    for (u32 earlier = 0; earlier < MOST_LINES; earlier++) {
        if (!source_file_write_line(file, line - earlier, g_string_truncate(text, 0)) ||
            (earlier && !g_str_has_suffix(text->str, ",") && !g_str_has_suffix(text->str, "(")))
            break;
        g_string_prepend(out, g_str_has_suffix(text->str, ",") && earlier ? " " : "");
        g_string_prepend(out, text->str + strspn(text->str, " "));
    }
}

/* False if there is no text, or it is only a brace. */
static bool write_source(const HotspotPage *page, const Place *place, GString *out)
{
    if (!page->source || !place->scope.file)
        return false;
    SourceFile *file = source_file_of(page->profile->session, place->location->binary,
                                      place->location->address, place->scope.file, page->source);
    write_statement(file, place->scope.line, out);
    source_file_free(file);
    return strpbrk(out->str, NAME_CHARACTERS);
}

/* The line and its function, and then its text, or else what it calls. */
static void write_line(const HotspotPage *page, const Hotspot *hotspot, int width, GString *out)
{
    g_autoptr(GString) detail = g_string_new(NULL);
    const bool has_source = write_source(page, hotspot->place, detail);
    place_write_short(hotspot->place, true, has_source || hotspot->partner ? width / 2 : width,
                      out);
    const int room = width - text_width(out->str) - 2;
    if (has_source && room >= LEAST_DETAIL)
        write_cropped(detail->str, room, g_string_append(out, GAP));
    else if (hotspot->partner && hotspot->partner->scope.symbol && room >= LEAST_DETAIL)
        short_name_write(function_name(hotspot->partner), room - (int)strlen("calls "), ELLIPSIS,
                         g_string_append(out, GAP "calls "));
}

/* What else is known of a wait, with the most telling first, as the end may be cut. */
static void write_wait_details(const HotspotPage *page, const HotspotList *list,
                               const Hotspot *hotspot, int width, GString *out)
{
    const SleepContext *sleep = profile_sleep(page->profile, hotspot->tally);
    g_autoptr(GString) line = g_string_new(NULL);
    if (hotspot->partner)
        place_write_short(hotspot->partner, true, 2 * width / 3,
                          g_string_append(line, ", held by "));
    else if (page->names_processes && (sleep || hotspot->thread_count == 1))
        command_line_write_short(command_of(hotspot), width / 2, g_string_append(line, ", in "));
    if (list->notes_path && !activity_is_busy(hotspot->activity) &&
        percent_of(hotspot->on_path, hotspot->weight.period) < MOSTLY_PERCENT) {
        text_duration_in_words(g_string_append(line, ", "), hotspot->on_path);
        text_add(line, " on the critical path");
    }
    if (sleep && hotspot->thread_count > 1)
        g_string_append_printf(line, ", %u threads", hotspot->thread_count);
    if (sleep && *sleep->syscall)
        g_string_append_printf(line, ", %s()", sleep->syscall);
    if (sleep && *sleep->wchan)
        g_string_append_printf(line, "%s at %s", *sleep->syscall ? "" : ",", sleep->wchan);
    write_cropped(line->str + MIN(line->len, strlen(", ")), width, out);
}

static void write_words(const HotspotPage *page, const HotspotList *list, const Hotspot *hotspot,
                        GString *out)
{
    const int width = page->width - NUMBERS_WIDTH;
    g_autoptr(GString) count = g_string_new(NULL);
    if (hotspot->key == BY_COMMAND) {
        if (hotspot->thread_count > 1)
            g_string_append_printf(count, "%u processes", hotspot->thread_count);
        if (list->is_of_path && hotspot->weight.period > hotspot->on_path / 100) {
            text_duration_in_words(g_string_append(count, count->len ? ", " : ""),
                                   hotspot->weight.period);
            text_add(count, " of CPU");
        }
        command_line_write_short(command_of(hotspot), width - (int)count->len - 3, out);
        if (count->len)
            g_string_append_printf(out, " (%s)", count->str);
    } else if (hotspot->key == BY_FUNCTION) {
        place_write_short(hotspot->place, false, width, out);
    } else if (hotspot->activity == ACTIVITY_RUNNING && !list->is_of_path) {
        write_line(page, hotspot, width, out);
    } else {
        hotspot_write_phrase(hotspot, width, out);
        if (hotspot->activity == ACTIVITY_RUNNABLE && hotspot->thread_count > 1)
            g_string_append_printf(out, ", in %u threads", hotspot->thread_count);
    }
}

static void set_parts(TablePrinter *printer, const Profile *profile, const Hotspot *hotspot)
{
    const Place *place = hotspot->place, *partner = hotspot->partner;
    const SleepContext *sleep = profile_sleep(profile, hotspot->tally);
    printer_set_unsigned(printer, SAMPLES, hotspot->weight.samples);
    if (hotspot->key != BY_FUNCTION)
        printer_set_text(printer, COMMAND, command_of(hotspot));
    if (hotspot->key == BY_COMMAND)
        return;
    printer_set_unsigned(printer, THREADS, hotspot->thread_count);
    printer_set_text(printer, FUNCTION, place && place->scope.symbol ? function_name(place) : NULL);
    printer_set_text(printer, BINARY, place ? place_binary_name(place) : NULL);
    if (hotspot->key == BY_FUNCTION)
        return;
    printer_set_text(printer, ACTIVITY, activity_name(hotspot->activity));
    printer_set_text(printer, SOURCE_FILE, place ? place->scope.file : NULL);
    printer_set_null(printer, LINE);
    if (place && place->scope.file)
        printer_set_unsigned(printer, LINE, place->scope.line);
    if (hotspot->activity == ACTIVITY_RUNNING)
        return printer_set_text(printer, CALLEE, partner ? function_name(partner) : NULL);
    printer_set_text(printer, SYSCALL, sleep && *sleep->syscall ? sleep->syscall : NULL);
    printer_set_text(printer, WCHAN, sleep && *sleep->wchan ? sleep->wchan : NULL);
    if (partner)
        place_write_function_and_line(partner, printer_compose(printer, HOLDER));
}

void hotspot_page_mark(const HotspotPage *page, PageLine line)
{
    while (page->lines && page->lines->len < text_count_lines(page->output->out->str))
        g_array_append_val(page->lines, line);
}

static void write_row(const HotspotPage *page, const HotspotList *list, const Hotspot *hotspot,
                      TablePrinter *printer)
{
    const bool is_text = page->output->format == TABLE_TEXT;
    const u64 period = list->is_of_path && is_text ? hotspot->on_path : hotspot->weight.period;
    if (page->ns_per_period)
        printer_set_unsigned(printer, TIME, (u64)((double)period * page->ns_per_period));
    if (!page->ns_per_period || !is_text)
        printer_set_unsigned(printer, PERIOD, period);
    if (hotspot->on_path)
        printer_set_unsigned(printer, PATH_TIME, hotspot->on_path);
    printer_set_real(printer, PERCENT,
                     percent_of(list->is_of_path ? hotspot->on_path : period, list->whole), 0);
    if (is_text)
        write_words(page, list, hotspot, printer_compose(printer, WORDS));
    else
        set_parts(printer, page->profile, hotspot);
    printer_write_row(printer);
    hotspot_page_mark(page, (PageLine){.hotspot = hotspot, .place = hotspot->place});
    if (!is_text || hotspot->key != BY_LINE || hotspot->activity == ACTIVITY_RUNNING)
        return;
    g_autoptr(GString) details = g_string_new(NULL);
    write_wait_details(page, list, hotspot, page->width - NUMBERS_WIDTH - 2, details);
    if (!details->len)
        return;
    table_output_text(page->output, "%*s%s\n", NUMBERS_WIDTH + 1, "", details->str);
    hotspot_page_mark(page, (PageLine){.hotspot = hotspot, .place = hotspot->partner});
}

void hotspot_list_write(const HotspotPage *page, const HotspotList *list)
{
    const guint count = MIN(list->hotspots->len, list->most);
    g_autoptr(TablePrinter) printer =
        printer_new(page->output, &(TableStyle){.key = list->key, .indent = GAP});
    printer_add_columns(printer, columns, G_N_ELEMENTS(columns));
    if (count)
        table_output_text(page->output, "\n%s\n", list->title);
    hotspot_page_mark(page, (PageLine){.role = ROLE_TITLE});
    printer_begin(printer);
    for (guint i = 0; i < count; i++)
        write_row(page, list, &g_array_index(list->hotspots, Hotspot, i), printer);
    printer_end(printer);
}

json_t *places_to_json(const GPtrArray *places)
{
    json_t *list = json_array();
    FOR_EACH_POINTER(Place, place, places)
        json_array_append_new(
            list, json_pack("{s:o?,s:o,s:o?,s:o?}", "function",
                            place->scope.symbol ? json_untrusted(function_name(place)) : NULL,
                            "binary", json_untrusted(place_binary_name(place)), "file",
                            place->scope.file ? json_untrusted(place->scope.file) : NULL, "line",
                            place->scope.file ? json_count(place->scope.line) : NULL));
    return list;
}

json_t *activities_to_json(const u64 times[ACTIVITY_COUNT])
{
    json_t *object = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        json_object_set_new(object, activity_name(activity), json_count(times[activity]));
    return object;
}
