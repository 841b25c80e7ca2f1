#include "ui/page/page_listings.h"

#include "profile/annotation/instruction_samples.h"

#define LEAST_PERCENT 0.2
enum { MOST_FOR_A_VIEW = 50, MOST_CODE = 1 << 20, LINES_AROUND = 3 };

typedef struct {
    const HotFunction *hot;
    const Function *function;
    bool has_namesakes;
    Annotation *annotation;
    GError *error;
} PageListing;

typedef struct {
    const Session *session;
    const AnnotationOptions *options;
    GArray *listings;
    u64 code_size;
} Choosing;

static const Function *function_of(PageData *page, const HotFunction *hot)
{
    const Tally *tally = hot->tallies->pdata[0];
    return stack_tree_function_at(page->tree,
                                  profile_outermost_place(page->tree->profile, tally->places[0]));
}

/* The page knows functions by name, so of a JIT's versions or of a compiler's copies it has the
 * hottest. */
static void choose(Choosing *choosing, const HotFunction *hot, const Function *function)
{
    FOR_EACH(PageListing, listing, choosing->listings) {
        if (listing->function == function) {
            listing->has_namesakes |= listing->hot->symbol != hot->symbol;
            return;
        }
    }
    if (hot->symbol->size > MOST_CODE - choosing->code_size)
        return;
    choosing->code_size += hot->symbol->size;
    g_array_append_vals(choosing->listings, &(PageListing){hot, function}, 1);
}

static void annotate(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    const Choosing *choosing = context;
    PageListing *listing = &g_array_index(choosing->listings, PageListing, index);
    listing->annotation = annotation_new(choosing->session, listing->hot->binary,
                                         listing->hot->symbol, choosing->options, &listing->error);
}

static json_t *notes_of(const PageListing *listing, const AnnotationOptions *options)
{
    json_t *notes = json_array();
    if (listing->error)
        json_array_append_new(notes, json_untrusted(listing->error->message));
    else
        FOR_EACH_POINTER(char, note, listing->annotation->notes)
            json_array_append_new(notes, json_string(note));
    if (!listing->error && options->source == CHOICE_NO)
        json_array_append_new(notes,
                              json_string("the source text is left out (--with-source adds it)"));
    if (listing->has_namesakes)
        json_array_append_new(notes, json_string("this is the hottest of several with its name"));
    return notes;
}

static json_t *lines_of(const Annotation *annotation, const SourceFile *file)
{
    const u32 count = file->starts->len;
    g_autofree bool *is_shown = g_new0(bool, count);
    FOR_EACH(Instruction, instruction, annotation->instructions) {
        const Origin *ends[] = {instruction->from, &instruction->from[instruction->depth - 1]};
        for (size_t end = 0; end < G_N_ELEMENTS(ends); end++) {
            const u64 line = ends[end]->line;
            for (u64 near = line - MIN(line, LINES_AROUND);
                 ends[end]->file == file && near <= line + LINES_AROUND && near < count; near++)
                is_shown[near] = true;
        }
    }
    json_t *lines = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    for (u32 line = 1; line < count; line++)
        if (is_shown[line] && source_file_write_line(file, line, g_string_truncate(text, 0)))
            json_array_append_new(lines, json_pack("[is]", (int)line, text->str));
    return lines;
}

static json_t *files_of(const Annotation *annotation)
{
    json_t *files = json_array();
    if (annotation)
        FOR_EACH_POINTER(SourceFile, file, annotation->files)
            json_array_append_new(files, json_pack("{ss so}", "path", file->path, "lines",
                                                   lines_of(annotation, file)));
    return files;
}

static i64 file_number(const Origin *origin)
{
    return origin->file ? (i64)origin->file->number : -1;
}

static void write_instructions(const Annotation *annotation, GString *out)
{
    const Instruction *all = annotation ? annotation_instruction(annotation, 0) : NULL;
    const size_t count = annotation ? annotation->instructions->len : 0;
    json_text_add(out, "\"instructions\":{");
    JSON_COLUMN(out, "address", i, count)
        json_text_value(out, json_sprintf("%" PRIx64, all[i].address));
    JSON_COLUMN(out, "text", i, count)
        json_text_value(out, json_string(all[i].text));
    JSON_COLUMN(out, "target", i, count)
        json_text_number(out, all[i].target == NO_INSTRUCTION ? -1 : (i64)all[i].target);
    JSON_COLUMN(out, "file", i, count)
        json_text_number(out, file_number(all[i].from));
    JSON_COLUMN(out, "line", i, count)
        json_text_number(out, all[i].from->line);
    JSON_COLUMN(out, "inlined", i, count)
        json_text_value(out, json_string(all[i].depth > 1 ? all[i].from->function : ""));
    JSON_COLUMN(out, "outerFile", i, count)
        json_text_number(out, file_number(&all[i].from[all[i].depth - 1]));
    JSON_COLUMN(out, "outerLine", i, count)
        json_text_number(out, all[i].from[all[i].depth - 1].line);
    text_char(out, '}');
}

static void write_weights(const Annotation *annotation, const PageView *view,
                          const GPtrArray *hot_in_view, GString *out)
{
    const HotFunction *hot = annotation ? annotation_find(annotation, hot_in_view) : NULL;
    json_text_add(out, hot ? "[" : "null");
    if (!hot)
        return;
    g_autoptr(InstructionSamples) heat =
        instruction_samples_new(annotation, hot, view->histogram, view->table);
    for (u32 i = 0; i < annotation->instructions->len; i++)
        json_text_count(out, instruction_samples_at(heat, i, 0).period);
    text_char(out, ']');
}

void page_listings_add(PageData *page, const GArray *views, const AnnotationOptions *options)
{
    g_autoptr(GPtrArray) hot_by_view = POINTERS_FREED_BY(g_ptr_array_unref);
    g_autoptr(GArray) listings = ARRAY_OF(PageListing);
    Choosing choosing = {page->tree->profile->session, options, listings};
    FOR_EACH(PageView, view, views) {
        GPtrArray *all = hot_functions(view->histogram, view->table);
        g_ptr_array_add(hot_by_view, all);
        for (guint i = 0; i < MIN(all->len, MOST_FOR_A_VIEW); i++) {
            const HotFunction *hot = all->pdata[i];
            if (percent_of(hot->period, view->table->totals[0]) >= LEAST_PERCENT)
                choose(&choosing, hot, function_of(page, hot));
        }
    }
    pool_run(choosing.session->pool, annotate, &choosing, listings->len);

    GString *out = page->listings;
    FOR_EACH(PageListing, listing, listings) {
        json_text_add(out, "{");
        json_text_members(out, json_pack("{si so so}", "function", (int)listing->function->number,
                                         "notes", notes_of(listing, options), "files",
                                         files_of(listing->annotation)));
        write_instructions(listing->annotation, out);
        JSON_COLUMN(out, "weights", i, views->len)
            write_weights(listing->annotation, &g_array_index(views, PageView, i),
                          hot_by_view->pdata[i], out);
        text_char(out, '}');
        g_clear_pointer(&listing->annotation, annotation_free);
        g_clear_error(&listing->error);
    }
}
