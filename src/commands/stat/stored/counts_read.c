#include "commands/stat/stored/counts_file.h"

#include "base/text.h"
#include "commands/stat/cpu_domains.h"
#include "events/core_time.h"
#include "events/logical.h"
#include "events/names.h"
#include "system/process.h"

#include <math.h>

typedef struct {
    const Header *header;
    StatConfig *config;
    GPtrArray *specs;
    GArray *threads;
    CountSet counts;
    InternTable *slots; /* from an event, CPU and thread to its index in the counts, plus one */
} CountsReader;

/* The PMU of an event's kind of core, made from its name; or NULL. */
static const Pmu *recover_kind(const Header *header, const Event *event, InternTable *kinds)
{
    const char *name = core_timer_pmu(event->name) ?: event->name, *slash = strchr(name, '/');
    if (name == event->name && !event_names_core_kind(event))
        return NULL;
    /* An event that the user renamed takes the kind of another whose attr has the same PMU. */
    for (guint i = 0; !slash && i < header->events->len; i++) {
        const Event *other = header->events->pdata[i];
        if (other->name && attr_is_generic(&other->attr) &&
            !((other->attr.config ^ event->attr.config) >> PERF_PMU_TYPE_SHIFT) &&
            strchr(other->name, '/'))
            return recover_kind(header, other, kinds);
    }
    g_autofree char *key =
        slash ? g_strndup(name, (size_t)(slash - name))
              : g_strdup_printf("%" PRIu64, event->attr.config >> PERF_PMU_TYPE_SHIFT);
    Pmu *kind = intern(kinds, key, strlen(key));
    /* Arm's PMUs have such names on processors of one kind too. */
    *kind = (Pmu){.name = (char *)intern_key(kinds, kind).data,
                  .is_core = true,
                  .is_one_kind = g_str_has_prefix(key, "cpu_") || !slash};
    return kind;
}

/* A file does not say which events were one name on several PMUs, but their names show it:
 * "cpu_atom/cycles/" is "cycles", and "uncore_imc_1/reads/" is "uncore_imc/reads/". */
static void recover_typed_name(EventSpec *spec)
{
    const char *name = spec->event.name, *slash = strchr(name, '/'), *end = slash;
    while (end && end > name && g_ascii_isdigit(end[-1]))
        end--;
    const char *cgroup = strchrnul(name, ' '), *last = memrchr(name, '/', (size_t)(cgroup - name));
    g_autofree char *typed = NULL;
    if (last && spec->pmu)
        typed = g_strdup_printf("%.*s%s%s", (int)MAX(last - slash - 1, 0), slash + 1,
                                last + 1 < cgroup ? ":" : "", last + 1);
    else if (last && end != slash && end > name && end[-1] == '_')
        typed = g_strdup_printf("%.*s%s", (int)(end - 1 - name), name, slash);
    spec->typed = g_intern_string(typed ?: name);
}

/* Whether the command line names this instance of the PMU, as in "imc_1/reads/". */
static bool was_named_apart(const EventSpec *spec, const char *command)
{
    const char *name = spec->event.name, *slash = strchr(name, '/');
    if (spec->pmu || str_equal(name, spec->typed))
        return false;
    name += g_str_has_prefix(name, "uncore_") && slash - name > (int)strlen("uncore_")
                ? strlen("uncore_")
                : 0;
    g_autofree char *start = g_strndup(name, (size_t)(slash + 1 - name) + strcspn(slash + 1, "/"));
    return strstr(command, start);
}

/* Finds the events that came from one typed name. If a name was typed twice, each PMU's second
 * event belongs with the other PMUs' second. */
static void recover_origins(GPtrArray *specs, const Header *header)
{
    g_autoptr(GPtrArray) words = header_command_line(header);
    g_autofree char *command = g_strjoinv(" ", (char **)words->pdata);
    g_autoptr(GHashTable) apart = g_hash_table_new(NULL, NULL);
    FOR_EACH_POINTER(EventSpec, spec, specs)
        if (was_named_apart(spec, command))
            g_hash_table_add(apart, (char *)spec->typed);
    g_autoptr(InternTable) repeats = intern_table_new(sizeof(u64));
    g_autoptr(InternTable) firsts = intern_table_new(sizeof(u32));
    FOR_EACH_POINTER(EventSpec, spec, specs) {
        u64 *repeat = intern(repeats, spec->event.name, strlen(spec->event.name));
        const u64 key[] = {(uintptr_t)spec->typed, (*repeat)++};
        u32 *first = intern(firsts, key, sizeof key);
        *first =
            *first && !g_hash_table_contains(apart, spec->typed) ? *first : spec->event.index + 1;
        spec->origin = *first - 1;
    }
}

static Cursor take_list(Cursor *additions)
{
    return cursor_split(additions, sizeof(u32) * (u64)cursor_u32(additions));
}

GArray *counts_read_clusters(const Header *header)
{
    GArray *clusters = ARRAY_OF(CpuDomain);
    Cursor additions = header_feature(header, FEATURE_STAT);
    take_list(&additions);
    for (Cursor ids = take_list(&additions); cursor_left(&ids);)
        ARRAY_ADD(CpuDomain, clusters, .id = (i32)cursor_u32(&ids));
    return clusters;
}

static GPtrArray *specs_of(const Header *header, InternTable *kinds)
{
    GPtrArray *specs = POINTERS_FREED_BY(event_spec_free);
    Cursor additions = header_feature(header, FEATURE_STAT), all_flags = take_list(&additions);
    FOR_EACH_POINTER(Event, event, header->events) {
        EventSpec *spec = event_spec_new(&event->attr);
        const u32 flags = cursor_u32(&all_flags);
        spec->is_gauge = flags & STORED_GAUGE;
        spec->sums_core = flags & STORED_SUMS_CORE ? CHOICE_YES : CHOICE_NO;
        spec->event.name = g_strdup(event->name) ?: event_name_from_attr(&event->attr);
        spec->event.index = event->index;
        spec->event.leader = event->leader;
        spec->pmu = recover_kind(header, &spec->event, kinds);
        recover_typed_name(spec);
        spec->is_unsupported = true; /* until it has a count */
        event_spec_give_usual_unit(spec);
        g_ptr_array_add(specs, spec);
    }
    FOR_EACH_POINTER(Pmu, kind, intern_values(kinds))
        kind->is_one_kind |= intern_values(kinds)->len > 1;
    recover_origins(specs, header);
    return specs;
}

static EventSpec *take_event(const CountsReader *file, Cursor *body)
{
    const Event *event = header_event_by_id(file->header, cursor_u64(body));
    return event && event->index < file->specs->len ? file->specs->pdata[event->index] : NULL;
}

static void read_update(const CountsReader *file, Cursor *body)
{
    const u64 kind = cursor_u64(body);
    EventSpec *spec = take_event(file, body);
    if (spec && kind == EVENT_UPDATE_UNIT) {
        g_autofree char *unit = text_dup_printable(cursor_string(body));
        spec->unit = g_intern_string(unit);
    } else if (spec && kind == EVENT_UPDATE_SCALE) {
        const u64 bits = cursor_u64(body);
        memcpy(&spec->scale, &bits, sizeof bits);
        body->overrun |= !isfinite(spec->scale * (double)UINT64_MAX);
    }
}

static void read_threads(const CountsReader *file, Cursor *body)
{
    for (u64 left = cursor_u64(body); left && !body->overrun; left--) {
        ThreadStatus thread = {.tid = (pid_t)cursor_u64(body)};
        Bytes comm = cursor_bytes(body, RECORDED_COMM_SIZE);
        if (comm.size && thread.tid >= 0) {
            memcpy(thread.comm, comm.data, comm.size);
            g_array_append_val(file->threads, thread);
        }
    }
}

static void read_config(const CountsReader *file, Cursor *body)
{
    for (u64 left = cursor_u64(body); left && !body->overrun; left--) {
        const u64 tag = cursor_u64(body), value = cursor_u64(body);
        if (tag < STAT_CONFIG_COUNT)
            file->config->of[tag] = value;
    }
}

static void read_count(CountsReader *file, Cursor *body)
{
    EventSpec *spec = take_event(file, body);
    Count count = {.spec = spec, .cpu = (int)cursor_u32(body)};
    count.thread = cursor_u32(body);
    count.value = cursor_u64(body);
    count.enabled = cursor_u64(body);
    count.running = cursor_u64(body);
    body->overrun |=
        count.cpu < -1 || count.cpu >= MOST_CPUS || count.thread >= MAX(file->threads->len, 1);
    /* perf 7 stores its tool events, such as user_time, under no event's id and as zeros. */
    if (!spec || body->overrun)
        return;
    spec->is_unsupported = false;
    GArray *counts = file->counts.counts;
    const u32 key[] = {spec->event.index, (u32)count.cpu, count.thread};
    guint *slot = intern(file->slots, key, sizeof key);
    *slot = *slot ?: g_array_set_size(counts, counts->len + 1)->len;
    g_array_index(counts, Count, *slot - 1) = count;
}

static bool read_records(CountsReader *file, Reader *reader, CountsVisitor *visit, void *context,
                         GError **error)
{
    bool has_rounds = false;
    for (FramedRecord next; reader_next(reader, &next);) {
        const u32 type = next.record.type;
        Cursor body = record_body(&next.record);
        if (type == RECORD_EVENT_UPDATE)
            read_update(file, &body);
        else if (type == RECORD_THREAD_MAP && !has_rounds)
            read_threads(file, &body);
        else if (type == RECORD_STAT_CONFIG && !has_rounds)
            read_config(file, &body);
        else if (type == RECORD_STAT)
            read_count(file, &body);
        if (type == RECORD_STAT_ROUND) {
            file->counts.is_last = cursor_u64(&body) == STAT_ROUND_LAST;
            file->counts.clock = file->counts.time_on = cursor_u64(&body);
        }
        if (body.overrun)
            return fail(error, ERROR_DAMAGED, "%s has a damaged record at offset %#" PRIx64,
                        reader_path(reader), next.record.offset);
        has_rounds |= type == RECORD_STAT_ROUND;
        if (type == RECORD_STAT_ROUND && !visit(context, &file->counts, error))
            return false;
    }
    const Damage *damage = reader_damage(reader);
    if (damage->what)
        return fail(error, ERROR_DAMAGED, "%s is incomplete: %s (at offset %#" PRIx64 ")",
                    reader_path(reader), damage->what, damage->offset);
    return has_rounds || fail(error, ERROR_UNSUPPORTED,
                              "%s has no counts ('perch stat record' stores them, and 'perch "
                              "report' shows samples)",
                              reader_path(reader));
}

bool counts_read(Reader *reader, StatConfig *config, CountsVisitor *visit, void *context,
                 GError **error)
{
    g_autoptr(InternTable) kinds = intern_table_new(sizeof(Pmu));
    g_autoptr(GPtrArray) specs = specs_of(reader_header(reader), kinds);
    g_autoptr(GArray) threads = ARRAY_OF(ThreadStatus);
    g_autoptr(GArray) counts = ARRAY_OF(Count);
    g_autoptr(InternTable) slots = intern_table_new(sizeof(guint));
    CountsReader file = {.header = reader_header(reader),
                         .config = config,
                         .specs = specs,
                         .threads = threads,
                         .counts = {.specs = specs, .threads = threads, .counts = counts},
                         .slots = slots};
    *config =
        (StatConfig){.of = {[STAT_CONFIG_SPLIT] = STORED_AS_ONE, [STAT_CONFIG_SCALES] = true}};
    return read_records(&file, reader, visit, context, error);
}
