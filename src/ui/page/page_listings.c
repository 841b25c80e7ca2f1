#include "ui/page/page_listings.h"

#include "ui/json_text.h"

enum { LINES_AROUND = 3 };

/* An Origin that instructions share. */
typedef struct {
    const Origin *origin;
    i64 number, caller; /* -1 for no caller */
} SharedOrigin;

static json_t *notes_of(const HotListing *listing, bool omits_source)
{
    json_t *notes = json_array();
    if (listing->error)
        json_array_append_new(notes, json_untrusted(listing->error->message));
    else
        FOR_EACH_POINTER(char, note, listing->annotation->notes)
            json_array_append_new(notes, json_string(note));
    if (!listing->error && omits_source)
        json_array_append_new(notes,
                              json_string("the source text is left out (--with-source adds it)"));
    if (listing->shares_name)
        json_array_append_new(notes, json_string("this is the hottest of several with its name"));
    return notes;
}

static json_t *lines_of(const Annotation *annotation, const SourceFile *file)
{
    const u32 count = file->starts->len;
    g_autofree bool *is_shown = g_new0(bool, count);
    FOR_EACH(Instruction, instruction, annotation->instructions) {
        for (u32 level = 0; level < instruction->depth; level++) {
            const Origin *origin = &instruction->from[level];
            const u64 line = origin->line;
            for (u64 near = saturating_subtract(line, LINES_AROUND);
                 origin->file == file && near <= line + LINES_AROUND && near < count; near++)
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

/* Returns the number of the instruction's innermost origin. */
static i64 share_origins(InternTable *origins, const Instruction *instruction)
{
    i64 caller = -1;
    for (u32 level = instruction->depth; level--;) {
        const Origin *origin = &instruction->from[level];
        const i64 key[] = {caller, (intptr_t)origin->function, file_number(origin), origin->line};
        SharedOrigin *shared = intern(origins, key, sizeof key);
        if (!shared->origin)
            *shared = (SharedOrigin){
                .origin = origin, .number = intern_values(origins)->len - 1, .caller = caller};
        caller = shared->number;
    }
    return caller;
}

static void write_origins(const GPtrArray *origins, GString *out)
{
    const SharedOrigin *const *all = (const SharedOrigin *const *)origins->pdata;
    json_text_add(out, "\"origins\":{");
    JSON_COLUMN(out, "caller", i, origins->len)
        json_text_number(out, all[i]->caller);
    JSON_COLUMN(out, "inlined", i, origins->len)
        json_text_value(out, json_string(all[i]->caller < 0 ? "" : all[i]->origin->function));
    JSON_COLUMN(out, "file", i, origins->len)
        json_text_number(out, file_number(all[i]->origin));
    JSON_COLUMN(out, "line", i, origins->len)
        json_text_number(out, all[i]->origin->line);
    text_char(out, '}');
}

static void write_instructions(const Annotation *annotation, GString *out)
{
    const Instruction *all = annotation ? annotation_instruction(annotation, 0) : NULL;
    const size_t count = annotation ? annotation->instructions->len : 0;
    g_autoptr(InternTable) origins = intern_table_new(sizeof(SharedOrigin));
    json_text_add(out, "\"instructions\":{");
    JSON_COLUMN(out, "address", i, count)
        json_text_value(out, json_sprintf("%" PRIx64, all[i].address));
    JSON_COLUMN(out, "text", i, count)
        json_text_value(out, json_string(all[i].text));
    JSON_COLUMN(out, "target", i, count)
        json_text_number(out, all[i].target == NO_INSTRUCTION ? -1 : (i64)all[i].target);
    JSON_COLUMN(out, "origin", i, count)
        json_text_number(out, share_origins(origins, &all[i]));
    text_char(out, '}');
    write_origins(intern_values(origins), out);
}

static void write_weights(const Annotation *annotation, const InstructionSamples *samples,
                          GString *out)
{
    json_text_add(out, samples ? "[" : "null");
    if (!samples)
        return;
    for (u32 i = 0; i < annotation->instructions->len; i++)
        json_text_count(out, instruction_samples_at(samples, i, 0).period);
    text_char(out, ']');
}

static void write_periods(const Annotation *annotation, const u64 *periods, GString *out)
{
    json_text_add(out, periods ? "[" : "null");
    if (!periods)
        return;
    for (u32 i = 0; i < annotation->instructions->len; i++)
        json_text_count(out, periods[i]);
    text_char(out, ']');
}

void page_listings_write(const GArray *listings, bool omits_source, GString *out)
{
    FOR_EACH(HotListing, listing, listings) {
        json_text_add(out, "{");
        json_text_members(out, json_pack("{si so so}", "function", (int)listing->function->number,
                                         "notes", notes_of(listing, omits_source), "files",
                                         files_of(listing->annotation)));
        write_instructions(listing->annotation, out);
        JSON_COLUMN(out, "weights", i, listing->samples->len)
            write_weights(listing->annotation, listing->samples->pdata[i], out);
        JSON_COLUMN(out, "calleeWeights", i, listing->callee_periods->len)
            write_periods(listing->annotation, listing->callee_periods->pdata[i], out);
        text_char(out, '}');
    }
}
