/* A filter for `script --dlfilter`. Its first argument says what it does:
 *   keep NAME   keeps the samples of that function
 *   tell        prints all that it can learn of each sample
 *   fail WHEN   fails in start, filter_event or stop */
#include "perf_dlfilter.h"

#include <stdio.h>
#include <string.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

static int is(void *ctx, const char *mode, const char *value)
{
    int count;
    char **words = perf_dlfilter_fns.args(ctx, &count);
    return count && !strcmp(words[0], mode) && (!value || !strcmp(words[1], value));
}

int start(void **data, void *ctx)
{
    static int seen;
    *data = &seen;
    return -is(ctx, "fail", "start");
}

int stop(void *data, void *ctx)
{
    printf("saw %d\n", *(int *)data);
    return -is(ctx, "fail", "stop");
}

static void tell_of_address(const struct perf_dlfilter_al *al)
{
    printf("%s+%u %llx %llu %s %d %d ", al->sym, al->symoff, al->addr, al->sym_end - al->sym_start,
           al->dso, al->sym_binding, al->is_64_bit);
}

static void tell(const struct perf_dlfilter_sample *sample, void *ctx)
{
    const struct perf_dlfilter_fns *ask = &perf_dlfilter_fns;
    const struct perf_dlfilter_al *own = ask->resolve_ip(ctx);
    printf("%s %s %d/%d %llu %llu %llu cpu%d ", sample->event, own->comm, sample->pid, sample->tid,
           sample->time, sample->period, sample->stream_id, sample->cpu);
    printf("config=%llu filtered=%d ", ask->attr(ctx)->config, !!own->filtered);
    tell_of_address(own);
    tell_of_address(ask->resolve_addr(ctx));
    struct perf_dlfilter_al caller = {.size = sizeof caller};
    ask->resolve_address(ctx, sample->raw_callchain[sample->raw_callchain_nr - 1], &caller);
    tell_of_address(&caller);
    __u32 size = 0, line = 0;
    __u8 code[4];
    const __u8 *instruction = ask->insn(ctx, &size);
    const int count = ask->object_code(ctx, sample->ip, code, sizeof code);
    printf("%u %d %d ", size, count, size && instruction[0] == code[0]);
    const char *file = ask->srcline(ctx, &line);
    printf("%s:%u\n", file, line);
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    ++*(int *)data;
    if (is(ctx, "tell", NULL))
        tell(sample, ctx);
    return 0;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
    const char *name = perf_dlfilter_fns.resolve_ip(ctx)->sym;
    if (is(ctx, "fail", "filter_event"))
        return -5;
    printf("> ");
    return is(ctx, "keep", NULL) && !(name && is(ctx, "keep", name));
}

const char *filter_description(const char **long_description)
{
    *long_description = "At length";
    return "For tests";
}
