#include "ui/caller_names.h"

#include "base/text.h"
#include "ui/recording/frame_text.h"

struct CallerNames {
    u64 most_frames;
    FrameTexts *frame_texts;
    GPtrArray *names;
    GString *text;
    GStringChunk *texts;
    Frame frames[STACK_CAPACITY];
};

CallerNames *caller_names_new(Catalog *catalog, u64 most_frames)
{
    CallerNames *names = g_new(CallerNames, 1);
    names->most_frames = most_frames;
    names->frame_texts = frame_texts_new(catalog, false, NULL);
    names->names = g_ptr_array_new();
    names->text = g_string_new(NULL);
    names->texts = g_string_chunk_new(4096);
    catalog_set_detail(catalog, DETAIL_SYMBOLS);
    return names;
}

void caller_names_free(CallerNames *names)
{
    frame_texts_free(names->frame_texts);
    g_ptr_array_unref(names->names);
    g_string_free(names->text, true);
    g_string_chunk_free(names->texts);
    g_free(names);
}

/* Every stack of a switch or of another tracepoint starts with some of these. */
static bool is_boilerplate(const char *name)
{
    return str_equal(name, "schedule") || str_equal(name, "__schedule") ||
           g_str_has_prefix(name, "preempt_schedule") || g_str_has_prefix(name, "perf_trace_") ||
           g_str_has_prefix(name, "__traceiter_");
}

const GPtrArray *caller_names_of(CallerNames *names, Worker *worker)
{
    GPtrArray *found = names->names;
    g_ptr_array_set_size(found, 0);
    if (!worker || !attr_has_stacks(&worker->event->attr))
        return found;
    const Stack stack = worker_stack(worker, names->frames, NULL);
    for (u32 i = 0; i < stack.depth && found->len < names->most_frames; i++) {
        const Symbol *function = location_function(
            frame_texts_get(names->frame_texts, stack.frames[i], 0, FRAME_AS_NAME).location);
        if (found->len || !function || !is_boilerplate(function->name))
            g_ptr_array_add(found, (char *)(function ? function->name : "[unknown]"));
    }
    return found;
}

const char *caller_names_text(CallerNames *names, Worker *worker)
{
    const GPtrArray *found = caller_names_of(names, worker);
    GString *text = g_string_truncate(names->text, 0);
    for (guint i = 0; i < found->len; i++) {
        text_add(text, i ? " <- " : "");
        text_add(text, found->pdata[i]);
    }
    return found->len ? g_string_chunk_insert_const(names->texts, text->str) : NULL;
}
