#include "ui/page/page_listings.h"

#include "ui/json_text.h"

enum { LINES_AROUND = 3 };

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
        text_char(out, '}');
    }
}
