#include "ui/page/page.h"

#include "profile/sched/cpu_history.h"
#include "ui/report/false_sharing_table.h"

const OutputKind kind_page = {.name = "a page of perch's",
                              .start = "<!doctype html>(?s:.*?)<title>perch</title>"};

/* A page grows with its number of time slots, so a recording with many samples gets fewer. */
enum { MOST_SLOTS = 2000, FEWEST_SLOTS = 200, SAMPLES_AT_MOST_SLOTS = 500000 };
/* This many take about 3 MB of the page. */
enum { MOST_SLICES = 250000 };
enum { NOT_WOKEN = -1, BY_INTERRUPT = -2 };
enum { LINES_AROUND = 3 };

typedef struct {
    PageData data;
    u64 start, slot_ns; /* slot_ns is 0 if the samples have no times */
    InternTable *threads;
} Page;

/* The first of 1, 2, 5, 10, 20 ... microseconds that is at least `least` nanoseconds. */
static u64 round_length(u64 least)
{
    u64 length = 1000;
    for (unsigned step = 0; length < least; step++)
        length = step % 3 == 1 ? length / 2 * 5 : length * 2;
    return length;
}

static void choose_scale(Page *page, const SampleWalk *walk)
{
    const u64 last = walk->end;
    if (!last)
        return;
    const u64 slots = CLAMP((u64)MOST_SLOTS * SAMPLES_AT_MOST_SLOTS / walk->timed_count,
                            FEWEST_SLOTS, MOST_SLOTS);
    page->start -= page->start % 1000;
    page->slot_ns = round_length((last - page->start) / slots + 1);
    const u64 used = (last - page->start) / page->slot_ns + 1;
    g_autoptr(GString) start = g_string_new(NULL);
    text_time(start, page->start, 0, false);
    json_object_set_new(page->data.root, "timeline",
                        json_pack("{ss sI sI}", "start", start->str, "slotNs",
                                  (json_int_t)page->slot_ns, "slots", (json_int_t)used));
}

/* A wait is split into its first slot, the slots that it fills, and its last slot. */
static void add_sample(const Page *page, const TimedSample *sample, u32 stack, GArray *entries)
{
    const u64 length = page->slot_ns ?: UINT64_MAX;
    const u64 from = timed_sample_start(sample) - page->start, to = sample->time - page->start;
    const u32 first = (u32)(from / length), last = (u32)(to / length);
    const u32 filled = last > first ? last - first - 1 : 0;
    const u64 in_last = last > first ? to % length : 0;
    const PageEntry pieces[] = {
        {.slot = first,
         .stack = stack,
         .span = 1,
         .weight = {.samples = 1, .period = sample->period - filled * length - in_last}},
        {.slot = first + 1, .stack = stack, .span = filled, .weight.period = filled * length},
        {.slot = last, .stack = stack, .span = 1, .weight.period = in_last},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
        if (!i || pieces[i].weight.period)
            g_array_append_val(entries, pieces[i]);
}

static u32 thread_number(Page *page, const ThreadTimeline *thread)
{
    const i32 ids[] = {thread->pid, thread->tid};
    u32 *count = intern(page->threads, ids, sizeof ids);
    *count =
        *count ?: 1 + page_data_add_thread(&page->data, thread->pid, thread->tid, thread->name);
    return *count - 1;
}

/* Returns the numbers of the table's series. */
static json_t *add_series(Page *page, const WalkedTable *walked)
{
    json_t *numbers = json_array();
    const WalkedStack *stacks = (const WalkedStack *)walked->stacks->data;
    g_autofree u32 *number_of = g_new(u32, walked->stacks->len);
    for (guint i = 0; i < walked->stacks->len; i++)
        number_of[i] = page_data_stack(&page->data, &stacks[i]);
    FOR_EACH_POINTER(ThreadTimeline, thread, walked->threads) {
        g_autoptr(GArray) entries = g_array_new(false, false, sizeof(PageEntry));
        FOR_EACH(TimedSample, sample, thread->samples)
            add_sample(page, sample, number_of[sample->stack - stacks], entries);
        const u32 series =
            page_data_add_series(&page->data, thread_number(page, thread),
                                 event_wait_kind(table_event(walked->table)), entries);
        json_array_append_new(numbers, json_integer(series));
    }
    return numbers;
}

typedef struct {
    GArray *numbers; /* in the page, from 1; by task */
    json_t *list;
} Tasks;

static i64 task_number(Tasks *tasks, const Task *task)
{
    u32 *number = ARRAY_SLOT(u32, tasks->numbers, task->number);
    if (!*number) {
        json_array_append_new(tasks->list,
                              json_pack("{ss si}", "name", task->comm, "tid", task->tid));
        *number = (u32)json_array_size(tasks->list);
    }
    return *number - 1;
}

/* Writes what ran on each CPU. `start` is the time of the first slot. */
static void write_cpus(const GArray *slices, u64 start, GString *out)
{
    const CpuSlice *slice = (const CpuSlice *)slices->data;
    const size_t count = MIN(slices->len, MOST_SLICES);
    g_autoptr(GArray) numbers = ARRAY_OF(u32);
    Tasks tasks = {.numbers = numbers, .list = json_array()};
    text_char(out, '{');
    JSON_COLUMN(out, "gap", i, count)
        json_text_number(out, (i64)(slice[i].start - (i ? slice[i - 1].start : start)));
    JSON_COLUMN(out, "length", i, count)
        json_text_count(out, slice[i].end - slice[i].start);
    JSON_COLUMN(out, "cpu", i, count)
        json_text_count(out, slice[i].cpu);
    JSON_COLUMN(out, "task", i, count)
        json_text_number(out, task_number(&tasks, slice[i].task));
    JSON_COLUMN(out, "state", i, count)
        json_text_value(out, json_string(slice[i].end_state.letters));
    JSON_COLUMN(out, "delay", i, count)
        json_text_number(out, (i64)slice[i].delay);
    JSON_COLUMN(out, "waker", i, count)
        json_text_number(out, slice[i].wakeup.task   ? task_number(&tasks, slice[i].wakeup.task)
                              : slice[i].wakeup.time ? BY_INTERRUPT
                                                     : NOT_WOKEN);
    JSON_COLUMN(out, "wakerCpu", i, count)
        json_text_count(out, slice[i].wakeup.cpu);
    json_text_members(out, json_pack("{so sI}", "tasks", tasks.list, "omitted",
                                     (json_int_t)(slices->len - count)));
    text_char(out, '}');
}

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

static void write_listings(const GArray *listings, bool omits_source, GString *out)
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

void page_write(const PageContent *content, Terminal *terminal)
{
    SampleWalk *walk = content->walk;
    const Profile *profile = walk->tree->profile;
    g_autoptr(InternTable) threads = intern_table_new(sizeof(u32));
    g_autofree char *title = g_path_get_basename(reader_path(profile->session->reader));
    Page page = {.start = walk->start, .threads = threads};
    stack_tree_finish(walk->tree);
    page_data_init(&page.data, walk->tree, title);
    choose_scale(&page, walk);
    if (content->sharing)
        json_object_set_new(page.data.root, "sharing", sharing_json(content->sharing));

    const Histogram *wall = content->wall;
    json_t *wall_series = wall ? json_array() : NULL;
    if (wall)
        page_data_add_view(&page.data, wall, wall->tables->pdata[0], wall_series, NULL);
    FOR_EACH_POINTER(WalkedTable, walked, walk->tables) {
        json_t *series = add_series(&page, walked);
        if (wall && wall->table_of[table_event(walked->table)->index])
            json_array_extend(wall_series, series);
        page_data_add_view(&page.data, walked->histogram, walked->table, series, NULL);
    }
    g_ptr_array_set_size(walk->tables, 0);
    write_listings(content->listings, content->omits_source, page.data.listings);
    if (content->cpu_slices && page.slot_ns)
        write_cpus(content->cpu_slices, page.start, page.data.schedule);
    page_data_describe(&page.data, profile->session, NULL);
    page_data_write(&page.data, terminal);
    page_data_clear(&page.data);
}
