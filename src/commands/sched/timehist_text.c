#include "commands/sched/sched_text.h"
#include "commands/sched/summary_text.h"
#include "ui/recording/frame_text.h"
#include "ui/recording/task_text.h"

enum { NAME_WIDTH = 30, LENGTH_WIDTH = 9, PRIORITY_WIDTH = 8, NEXT_WIDTH = 26 };

typedef struct {
    const SchedView *view;
    const TimehistOptions *options;
    SchedSummary summary;
    guint cpu_count;
    GString *out;
    const char *separator; /* before the next item of JSON; NULL until the heading is written */
    FrameTexts *frame_texts;
    Frame *frames;
    GPtrArray *callers;
} Timehist;

static void write_heading(const Timehist *timehist, GString *out)
{
    const TimehistOptions *options = timehist->options;
    static const struct {
        const char *lead, *name, *priority, *lengths, *moved, *state;
    } lines[] = {
        {"           time    cpu ", "task name", "prio", "  wait time  sch delay   run time",
         "    pre-mig", "  state"},
        {"                       ", "[tid/pid]", "", "     (msec)     (msec)     (msec)",
         "     (msec)", ""},
        {"--------------- ------ ", "------------------------------", "--------",
         "  ---------  ---------  ---------", "  ---------", "  -----"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_string_append_printf(out, "%s ", lines[i].lead);
        for (guint cpu = 0; options->shows_cpus && cpu <= timehist->cpu_count; cpu++)
            text_bytes(out,
                       cpu == timehist->cpu_count ? " "
                       : i                        ? &"  -"[i]
                                                  : &"0123456789abcdef"[cpu % 16],
                       1);
        text_padded(out, lines[i].name, -NAME_WIDTH);
        if (options->shows_priority)
            g_string_append_printf(out, "  %-*s", PRIORITY_WIDTH, lines[i].priority);
        g_string_append_printf(out, "%s%s%s\n", lines[i].lengths,
                               options->shows_wait_before_move ? lines[i].moved : "",
                               options->shows_state ? lines[i].state : "");
    }
}

static void begin(Timehist *timehist)
{
    if (timehist->separator || timehist->options->shows_only_summary)
        return;
    timehist->separator = "\n";
    if (timehist->view->is_json)
        text_add(timehist->out, "{\"events\":[");
    else
        write_heading(timehist, timehist->out);
}

/* Every switch's stack starts with these. */
static bool is_machinery(const char *name)
{
    return str_equal(name, "schedule") || str_equal(name, "__schedule") ||
           g_str_has_prefix(name, "preempt_schedule") || g_str_has_prefix(name, "perf_trace_") ||
           g_str_has_prefix(name, "__traceiter_");
}

static const GPtrArray *find_callers(Timehist *timehist, const SchedEvent *event)
{
    GPtrArray *callers = timehist->callers;
    g_ptr_array_set_size(callers, 0);
    if (!timehist->options->shows_stacks || task_is_idle(event->task) ||
        !attr_has_stacks(&event->worker->event->attr))
        return callers;
    const Stack stack = worker_stack(event->worker, timehist->frames, NULL);
    for (u32 i = 0; i < stack.depth && callers->len < timehist->options->most_frames; i++) {
        const Symbol *function = location_function(
            frame_texts_get(timehist->frame_texts, stack.frames[i], 0, FRAME_AS_NAME)->location);
        if (callers->len || !function || !is_machinery(function->name))
            g_ptr_array_add(callers, (char *)(function ? function->name : "[unknown]"));
    }
    return callers;
}

static void write_occasion(const Timehist *timehist, const SchedEvent *event, const Task *task,
                           char mark)
{
    GString *out = timehist->out;
    text_time(out, event->time, 8, false);
    text_add(out, " [");
    text_zero_padded(out, event->cpu, 4);
    text_add(out, "]  ");
    if (timehist->options->shows_cpus) {
        text_repeat(out, ' ', event->cpu);
        text_char(out, mark);
        text_repeat(out, ' ', MAX((i64)timehist->cpu_count - event->cpu, 1));
    }
    size_t start = out->len;
    task_write(task, out);
    text_align(out, start, -NAME_WIDTH);
    if (timehist->options->shows_priority) {
        text_add(out, "  ");
        text_signed(out, task->priority, -PRIORITY_WIDTH);
    }
}

typedef struct {
    u64 wait, delay, run, before_move;
} Lengths;

static Lengths lengths_of(const SchedEvent *event)
{
    const TimeSlice *slice = &event->task->slice;
    const u64 delay = task_is_idle(event->task) ? 0 : slice_delay(slice);
    return (Lengths){known_duration(slice->previous_end, slice->start), delay,
                     known_duration(slice->start, event->time),
                     slice->migrated_at ? known_duration(slice->ready_at, slice->migrated_at) : 0};
}

static void write_switch(Timehist *timehist, const SchedEvent *event)
{
    const TimehistOptions *options = timehist->options;
    GString *out = timehist->out;
    const Lengths lengths = lengths_of(event);
    const u64 columns[] = {lengths.wait, lengths.delay, lengths.run, lengths.before_move};
    write_occasion(timehist, event, event->task, task_is_idle(event->task) ? 'i' : 's');
    for (size_t i = 0; i < G_N_ELEMENTS(columns) - !options->shows_wait_before_move; i++) {
        text_add(out, "  ");
        length_write(columns[i], LENGTH_WIDTH, out);
    }
    if (options->shows_state) {
        text_add(out, "  ");
        text_padded(out, task_is_idle(event->task) ? "I" : event->state.letters, 5);
    }
    const GPtrArray *callers = find_callers(timehist, event);
    if (options->shows_next) {
        text_add(out, "  next: ");
        const size_t start = out->len;
        task_write(event->other, out);
        text_align(out, start, callers->len ? -NEXT_WIDTH : 0);
    }
    for (guint i = 0; i < callers->len; i++) {
        text_add(out, i ? " <- " : "  ");
        text_add(out, callers->pdata[i]);
    }
    text_char(out, '\n');
}

static void write_deed(const Timehist *timehist, const SchedEvent *event)
{
    const TimehistOptions *options = timehist->options;
    GString *out = timehist->out;
    write_occasion(timehist, event, event->other, event->kind == SCHED_WAKEUP ? ' ' : 'm');
    text_repeat(out, ' ', (3 + options->shows_wait_before_move) * (i64)(LENGTH_WIDTH + 2));
    text_add(out, event->kind == SCHED_WAKEUP ? "  awakened: " : "  migrated: ");
    task_write(event->task, out);
    if (event->kind == SCHED_MIGRATION)
        g_string_append_printf(out, " cpu %d => %d", event->from, event->to);
    else if (event->is_in_interrupt)
        text_add(out, " (by an interrupt)");
    text_char(out, '\n');
}

static json_t *switch_json(Timehist *timehist, const SchedEvent *event)
{
    const Lengths lengths = lengths_of(event);
    const Task *waker = event->task->slice.waking.task;
    json_t *stack = json_array();
    FOR_EACH_POINTER(char, name, find_callers(timehist, event))
        json_array_append_new(stack, json_string(name));
    return json_pack("{so si ss so so so so so? so}", "next", task_json(event->other), "priority",
                     event->task->priority, "state", event->state.letters, "wait_ns",
                     length_json(lengths.wait), "delay_ns", length_json(lengths.delay), "run_ns",
                     length_json(lengths.run), "pre_migration_ns", length_json(lengths.before_move),
                     "woken_by", waker ? task_json(waker) : NULL, "stack", stack);
}

static void write_json(Timehist *timehist, const SchedEvent *event)
{
    const bool is_switch = event->kind == SCHED_SWITCH, is_wakeup = event->kind == SCHED_WAKEUP;
    text_add(timehist->out, timehist->separator);
    timehist->separator = ",\n";
    text_char(timehist->out, '{');
    json_text_members(timehist->out, json_pack("{ss so si so}", "kind",
                                               is_switch   ? "switch"
                                               : is_wakeup ? "wakeup"
                                                           : "migration",
                                               "time_ns", json_count(event->time), "cpu",
                                               (int)event->cpu, "task", task_json(event->task)));
    json_text_members(
        timehist->out,
        is_switch ? switch_json(timehist, event)
        : is_wakeup
            ? json_pack("{so?}", "by", event->is_in_interrupt ? NULL : task_json(event->other))
            : json_pack("{si si}", "from_cpu", event->from, "to_cpu", event->to));
    text_char(timehist->out, '}');
}

static bool is_selected(const Timehist *timehist, const Task *task)
{
    const GArray *priorities = timehist->options->priorities;
    return filter_selects_thread(timehist->view->filter, task->comm, task->pid, task->tid) &&
           (!priorities || sorted_ints_have(priorities, task->priority));
}

static bool is_shown(const Timehist *timehist, const SchedEvent *event)
{
    const TimehistOptions *options = timehist->options;
    if (event->kind == SCHED_SWITCH)
        return is_selected(timehist, event->task) &&
               (!options->shows_only_idle || task_is_idle(event->task) ||
                task_is_idle(event->other));
    return ((event->kind == SCHED_WAKEUP && options->shows_wakeups) ||
            (event->kind == SCHED_MIGRATION && options->shows_migrations)) &&
           (is_selected(timehist, event->task) || is_selected(timehist, event->other));
}

static void listen_to(void *context, const SchedEvent *event)
{
    Timehist *timehist = context;
    if (event->kind == SCHED_SWITCH && timehist->options->shows_summary)
        sched_summary_add(&timehist->summary, event, is_selected(timehist, event->task));
    if (timehist->options->shows_only_summary || !is_shown(timehist, event))
        return;
    begin(timehist);
    if (timehist->view->is_json)
        write_json(timehist, event);
    else if (event->kind == SCHED_SWITCH)
        write_switch(timehist, event);
    else
        write_deed(timehist, event);
    terminal_write_if_full(timehist->view->terminal, timehist->out);
}

static void end(Timehist *timehist)
{
    const TimehistOptions *options = timehist->options;
    const SchedView *view = timehist->view;
    GString *out = timehist->out;
    begin(timehist);
    sched_summary_finish(&timehist->summary);
    if (view->is_json) {
        json_t *rest = schedule_losses_json(view->schedule);
        if (options->shows_summary)
            json_object_update_new(rest, sched_summary_json(&timehist->summary, view->schedule));
        text_add(out, options->shows_only_summary ? "{" : "\n]");
        json_text_members(out, rest);
        text_add(out, "}\n");
    } else if (options->shows_summary) {
        sched_summary_write(&timehist->summary, view->schedule, options->shows_state, out);
    }
    terminal_write(view->terminal, out);
}

bool timehist_write(const SchedView *view, const TimehistOptions *options, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    g_autofree Frame *frames = g_new(Frame, STACK_CAPACITY);
    Timehist timehist = {view,
                         options,
                         .cpu_count = sched_cpu_count(view->session),
                         out,
                         .frame_texts = frame_texts_new(view->session->catalog, false, NULL),
                         frames,
                         callers};
    catalog_set_detail(view->session->catalog, DETAIL_SYMBOLS);
    sched_summary_init(&timehist.summary, options->shows_only_idle);
    const bool is_read =
        schedule_read(view->schedule, view->session, view->filter, listen_to, &timehist, error);
    if (is_read)
        end(&timehist);
    sched_summary_clear(&timehist.summary);
    frame_texts_free(timehist.frame_texts);
    return is_read;
}
