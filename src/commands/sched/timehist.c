#include "commands/sched/timehist.h"

#include "ui/recording/frame_text.h"

typedef struct {
    const TimehistPass *pass;
    const Filter *filter;
    FrameTexts *frame_texts;
    Frame *frames;
    GPtrArray *callers;
} Timehist;

/* Every switch's stack starts with these functions, so they are left out. */
static bool is_scheduler_function(const char *name)
{
    return str_equal(name, "schedule") || str_equal(name, "__schedule") ||
           g_str_has_prefix(name, "preempt_schedule") || g_str_has_prefix(name, "perf_trace_") ||
           g_str_has_prefix(name, "__traceiter_");
}

static const GPtrArray *find_callers(Timehist *timehist, const SchedEvent *event)
{
    GPtrArray *callers = timehist->callers;
    g_ptr_array_set_size(callers, 0);
    if (!timehist->pass->options->shows_stacks || task_is_idle(event->task) ||
        !attr_has_stacks(&event->worker->event->attr))
        return callers;
    const Stack stack = worker_stack(event->worker, timehist->frames, NULL);
    for (u32 i = 0; i < stack.depth && callers->len < timehist->pass->options->most_frames; i++) {
        const Symbol *function = location_function(
            frame_texts_get(timehist->frame_texts, stack.frames[i], 0, FRAME_AS_NAME)->location);
        if (callers->len || !function || !is_scheduler_function(function->name))
            g_ptr_array_add(callers, (char *)(function ? function->name : "[unknown]"));
    }
    return callers;
}

static bool is_selected(const Timehist *timehist, const Task *task)
{
    const GArray *priorities = timehist->pass->options->priorities;
    return filter_selects_thread(timehist->filter, task->comm, task->pid, task->tid) &&
           (!priorities || sorted_ints_have(priorities, task->priority));
}

static bool is_shown(const Timehist *timehist, const SchedEvent *event)
{
    const TimehistOptions *options = timehist->pass->options;
    if (event->kind == SCHED_SWITCH)
        return is_selected(timehist, event->task) &&
               (!options->shows_only_idle || task_is_idle(event->task) ||
                task_is_idle(event->other));
    return ((event->kind == SCHED_WAKEUP && options->shows_wakeups) ||
            (event->kind == SCHED_MIGRATION && options->shows_migrations)) &&
           (is_selected(timehist, event->task) || is_selected(timehist, event->other));
}

static void handle_event(void *context, const SchedEvent *event)
{
    Timehist *timehist = context;
    const TimehistPass *pass = timehist->pass;
    if (event->kind == SCHED_SWITCH && pass->options->shows_summary)
        sched_summary_add(pass->summary, event, is_selected(timehist, event->task));
    if (pass->options->shows_only_summary || !is_shown(timehist, event))
        return;
    TimehistRow row = {.event = event};
    if (event->kind == SCHED_SWITCH) {
        const TimeSlice *slice = &event->task->slice;
        row.durations[TIMEHIST_WAIT] = known_duration(slice->previous_end, slice->start);
        row.durations[TIMEHIST_DELAY] = task_is_idle(event->task) ? 0 : slice_delay(slice);
        row.durations[TIMEHIST_RUN] = known_duration(slice->start, event->time);
        row.durations[TIMEHIST_PRE_MIGRATION] =
            slice->migrated_at ? known_duration(slice->ready_at, slice->migrated_at) : 0;
        row.callers = find_callers(timehist, event);
    }
    pass->on_row(pass->context, &row);
}

bool timehist_read(const TimehistPass *pass, Schedule *schedule, Session *session,
                   const Filter *filter, GError **error)
{
    g_autoptr(GPtrArray) callers = g_ptr_array_new();
    g_autofree Frame *frames = g_new(Frame, STACK_CAPACITY);
    Timehist timehist = {.pass = pass,
                         .filter = filter,
                         .frame_texts = frame_texts_new(session->catalog, false, NULL),
                         .frames = frames,
                         .callers = callers};
    catalog_set_detail(session->catalog, DETAIL_SYMBOLS);
    const bool is_read = schedule_read(schedule, session, filter, handle_event, &timehist, error);
    sched_summary_finish(pass->summary);
    frame_texts_free(timehist.frame_texts);
    return is_read;
}
