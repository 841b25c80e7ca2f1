#include "commands/annotate/code_report.h"

/* Functions are annotated a few at a time, so that the first are soon on the screen. */
enum { BATCH_PER_WORKER = 8 };

typedef struct {
    const HotFunction *function;
    GString *text;
    GError *error;
} Job;

typedef struct {
    const Histogram *histogram;
    const HistogramTable *table;
    const CodeReport *report;
    Job *jobs;
} JobBatch;

typedef struct {
    const Symbol *first;
    u64 count;
} Failure;

static void annotate(void *context, size_t index, G_GNUC_UNUSED unsigned worker)
{
    const JobBatch *batch = context;
    Job *job = &batch->jobs[index];
    g_autoptr(Annotation) annotation =
        annotation_new(batch->histogram->profile->session, job->function->binary,
                       job->function->symbol, batch->report->annotation, &job->error);
    if (!annotation)
        return;
    g_autoptr(InstructionSamples) counts =
        batch->report->with_children
            ? instruction_samples_with_children(annotation, batch->histogram, batch->table)
            : instruction_samples_new(annotation, job->function, batch->histogram, batch->table);
    CodeLayout layout = batch->report->layout;
    layout.style.hides_source = batch->report->annotation->source == CHOICE_NO;
    job->text = g_string_new(NULL);
    g_autoptr(GArray) hot_lines =
        layout.sums_lines ? instruction_samples_by_line(counts, annotation) : NULL;
    code_text_write(annotation, counts, hot_lines, &layout, job->text);
}

static void note_failure(InternTable *failures, const Job *job)
{
    g_autofree char *cause =
        g_strdup_printf("%s: %s", job->function->binary->short_name, job->error->message);
    Failure *failure = intern(failures, cause, strlen(cause));
    failure->first = failure->first ?: job->function->symbol;
    failure->count++;
}

static u64 write_table(JobBatch batch, const GPtrArray *functions, InternTable *failures,
                       Terminal *terminal)
{
    Pool *pool = batch.histogram->profile->session->pool;
    const guint most = BATCH_PER_WORKER * pool_size(pool);
    g_autofree Job *jobs = batch.jobs = g_new(Job, most);
    u64 shown = 0;
    for (guint done = 0; done < functions->len && !terminal->write_error; done += most) {
        const guint count = MIN(most, functions->len - done);
        for (guint i = 0; i < count; i++)
            jobs[i] = (Job){.function = functions->pdata[done + i]};
        pool_run(pool, annotate, &batch, count);
        for (Job *job = jobs; job < jobs + count; job++) {
            g_autoptr(GString) text = job->text;
            g_autoptr(GError) error = job->error;
            if (error)
                note_failure(failures, job);
            else
                terminal_write(terminal, text);
            shown += !error;
        }
    }
    return shown;
}

static guint count_above_limit(const GPtrArray *functions, const HistogramTable *table,
                               const CodeReport *report)
{
    guint count = 0;
    FOR_EACH_POINTER(HotFunction, function, functions)
        count += percent_of(function->period, table->totals[0]) >= report->percent_limit;
    return count;
}

bool code_report_check(const Histogram *histogram, const CodeReport *report, GError **error)
{
    const char *name = report->name;
    bool has_smaller = false;
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        g_autoptr(GPtrArray) functions =
            hot_functions_called(histogram, table, name, report->with_children);
        if (count_above_limit(functions, table, report))
            return true;
        has_smaller |= functions->len > 0;
    }
    if (has_smaller)
        return fail(error, ERROR_NOT_FOUND, "--percent-limit leaves no function to show");
    if (name && !report->with_children && query_can_show_children(histogram->profile->session))
        return fail(error, ERROR_NOT_FOUND,
                    "no sample is in a function called '%s' (--children also counts its callees; "
                    "perch report lists the names)",
                    name);
    return name
               ? fail(error, ERROR_NOT_FOUND,
                      "no sample is in a function called '%s' (perch report lists the names)", name)
               : fail(error, ERROR_NOT_FOUND,
                      "none of the samples asked for is in a function with a name");
}

CodeOutcome code_report_write(const Histogram *histogram, const CodeReport *report,
                              Terminal *terminal)
{
    CodeOutcome outcome = {.failures = POINTERS_FREED_BY(g_free)};
    g_autoptr(InternTable) failures = intern_table_new(sizeof(Failure));
    FOR_EACH_POINTER(HistogramTable, table, histogram->tables) {
        g_autoptr(GPtrArray) functions =
            hot_functions_called(histogram, table, report->name, report->with_children);
        g_ptr_array_set_size(functions, (int)count_above_limit(functions, table, report));
        const JobBatch batch = {.histogram = histogram, .table = table, .report = report};
        outcome.shown += write_table(batch, functions, failures, terminal);
    }
    FOR_EACH_POINTER(Failure, failure, intern_values(failures)) {
        g_autofree char *others = failure->count > 1
                                      ? g_strdup_printf(" and %" PRIu64 " more", failure->count - 1)
                                      : NULL;
        g_ptr_array_add(outcome.failures,
                        g_strdup_printf("cannot annotate %s%s in %s", failure->first->name,
                                        others ?: "",
                                        (const char *)intern_key(failures, failure).data));
    }
    return outcome;
}
