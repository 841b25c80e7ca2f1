#include "ui/recording/header_text.h"

#include "base/text.h"
#include "kernel/clock.h"
#include "ui/recording/attr_text.h"

typedef struct {
    const Header *header;
    const char *label;
    Cursor in;
    GString *out;
} Section;

/* Escapes each line, as its strings come from the recording. */
G_GNUC_PRINTF(2, 3) static void line(Section *section, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    text_add(section->out, "# ");
    text_untrusted(section->out, text);
    text_char(section->out, '\n');
}

/* Reads a count, and loops that often or until the bytes run out. */
#define FOR_EACH_COUNTED(index, in)                                                               \
    for (u32 index = 0, index##_count = cursor_u32(in); index < index##_count && cursor_left(in); \
         index++)

static void write_string(Section *section)
{
    line(section, "%s : %s", section->label, feature_string(&section->in));
}

static void write_label(Section *section)
{
    line(section, "%s", section->label);
}

static void write_cpu_count(Section *section)
{
    u32 available = cursor_u32(&section->in);
    line(section, "nrcpus online : %u", cursor_u32(&section->in));
    line(section, "nrcpus avail : %u", available);
}

static void write_memory(Section *section)
{
    line(section, "total memory : %" PRIu64 " kB", cursor_u64(&section->in));
}

static void write_command_line(Section *section)
{
    g_autoptr(GString) words = g_string_new(NULL);
    FOR_EACH_COUNTED(i, &section->in)
        g_string_append_printf(words, "%s ", feature_string(&section->in));
    line(section, "cmdline : %s", words->str);
}

static void write_events(Section *section)
{
    FOR_EACH_POINTER(Event, event, section->header->events) {
        if (event->is_synthesized)
            continue;
        g_autoptr(GString) details = g_string_new(NULL);
        for (guint i = 0; i < event->ids->len; i++)
            g_string_append_printf(details, "%s %" PRIu64, i ? "," : ", id = {",
                                   g_array_index(event->ids, u64, i));
        text_add(details, event->ids->len ? " }, " : ", ");
        attr_text_write(&event->attr, " = ", details);
        line(section, "event : name = %s, %s", event->name, details->str);
    }
}

static void write_cpu_topology(Section *section)
{
    Cursor *in = &section->in;
    FOR_EACH_COUNTED(i, in)
        line(section, "sibling sockets : %s", feature_string(in));
    Cursor threads = *in;
    FOR_EACH_COUNTED(i, in)
        feature_string(in);
    u32 cpus = header_cpu_counts(section->header).available;
    Cursor places = cursor_split(in, 2 * sizeof(u32) * cpus);
    FOR_EACH_COUNTED(i, in)
        line(section, "sibling dies    : %s", feature_string(in));
    FOR_EACH_COUNTED(i, &threads)
        line(section, "sibling threads : %s", feature_string(&threads));
    for (u32 cpu = 0; cursor_left(&places); cpu++) {
        i32 core = (i32)cursor_u32(&places), socket = (i32)cursor_u32(&places),
            die = (i32)cursor_u32(in);
        if (in->overrun)
            line(section, "CPU %u: Core ID %d, Socket ID %d", cpu, core, socket);
        else
            line(section, "CPU %u: Core ID %d, Die ID %d, Socket ID %d", cpu, core, die, socket);
    }
}

static void write_numa_topology(Section *section)
{
    Cursor *in = &section->in;
    FOR_EACH_COUNTED(i, in) {
        u32 node = cursor_u32(in);
        u64 total = cursor_u64(in), unused = cursor_u64(in);
        line(section, "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64 " kB", node,
             total, unused);
        line(section, "node%u cpu list : %s", node, feature_string(in));
    }
}

static void write_pmu_mappings(Section *section)
{
    g_autoptr(GString) list = g_string_new(NULL);
    FOR_EACH_COUNTED(i, &section->in) {
        u32 type = cursor_u32(&section->in);
        g_string_append_printf(list, "%s%s = %u", i ? ", " : "", feature_string(&section->in),
                               type);
    }
    line(section, "pmu mappings: %s", list->str);
}

void group_text_write(const Header *header, const Event *leader, GString *out)
{
    text_untrusted(out, leader->group_name);
    FOR_EACH_POINTER(Event, event, header->events)
        if (event->leader == leader->index)
            g_string_append_printf(out, "%c%s", event == leader ? '{' : ',', event->name);
    text_char(out, '}');
}

static void write_groups(Section *section)
{
    FOR_EACH_POINTER(Event, event, section->header->events) {
        if (!event->group_name)
            continue;
        g_autoptr(GString) group = g_string_new(NULL);
        group_text_write(section->header, event, group);
        line(section, "group: %s", group->str);
    }
}

static void write_caches(Section *section)
{
    Cursor *in = &section->in;
    cursor_u32(in); /* the version */
    line(section, "CPU cache info:");
    FOR_EACH_COUNTED(i, in) {
        u32 level = cursor_u32(in);
        cursor_skip(in, 3 * sizeof(u32)); /* line size, sets and ways */
        const char *type = feature_string(in), *size = feature_string(in);
        line(section, " L%u %-15s %8s [%s]", level, type, size, feature_string(in));
    }
}

static void write_sample_times(Section *section)
{
    u64 first = cursor_u64(&section->in), last = cursor_u64(&section->in),
        microseconds = (last - first + 500) / 1000;
    g_autoptr(GString) time = g_string_new(NULL);
    text_time(time, first, 0, false);
    line(section, "time of first sample : %s", time->str);
    text_time(g_string_truncate(time, 0), last, 0, false);
    line(section, "time of last sample : %s", time->str);
    line(section, "sample duration : %6" PRIu64 ".%03" PRIu64 " ms", microseconds / 1000,
         microseconds % 1000);
}

static void write_memory_topology(Section *section)
{
    Cursor *in = &section->in;
    cursor_u64(in); /* the version */
    u64 block_size = cursor_u64(in), nodes = cursor_u64(in);
    line(section, "memory nodes (nr %" PRIu64 ", block size 0x%" PRIx64 "):", nodes, block_size);
    for (; nodes && cursor_left(in); nodes--) {
        u64 node = cursor_u64(in), blocks = 0;
        cursor_u64(in);
        Words present = cursor_words(in, (cursor_u64(in) + 63) / 64, 1);
        for (u32 i = 0; i < present.count; i++)
            blocks += (u64)__builtin_popcountll(words_at(present, i));
        line(section, " %3" PRIu64 " [%" PRIu64 "M]", node, blocks * block_size >> 20);
    }
}

static void write_clock_resolution(Section *section)
{
    line(section, "clockid frequency: %" PRIu64 " MHz", 1000 / (cursor_u64(&section->in) ?: 1));
}

static void write_compression(Section *section)
{
    cursor_skip(&section->in, 2 * sizeof(u32)); /* the version, and the type: there is only one */
    u32 level = cursor_u32(&section->in);
    line(section, "compressed : Zstd, level = %u, ratio = %u", level, cursor_u32(&section->in));
}

static void write_capabilities(Section *section, u32 count, const char *pmu)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (; count && cursor_left(&section->in); count--) {
        const char *name = feature_string(&section->in);
        g_string_append_printf(list, "%s%s=%s", list->len ? ", " : "", name,
                               feature_string(&section->in));
    }
    line(section, "%s pmu capabilities: %s", pmu ?: feature_string(&section->in),
         list->len ? list->str : "not available");
}

static void write_cpu_capabilities(Section *section)
{
    write_capabilities(section, cursor_u32(&section->in), "cpu");
}

static void write_pmu_capabilities(Section *section)
{
    FOR_EACH_COUNTED(i, &section->in)
        write_capabilities(section, cursor_u32(&section->in), NULL);
}

static void write_clock(Section *section)
{
    ClockData data;
    header_clock_data(section->header, &data);
    const u64 wall = data.time_of_day;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local((i64)(wall / NS_PER_SECOND));
    g_autofree char *day = date ? g_date_time_format(date, "%F %T") : NULL;
    g_autoptr(GString) times = g_string_new(NULL);
    text_time(times, wall, 0, false);
    text_add(times, " (TOD) = ");
    text_time(times, data.reading, 0, true);
    line(section, "clockid: %s (%d)", clock_name(data.clock), data.clock);
    line(section, "reference time: %s.%06" PRIu64 " = %s (%s)", day ?: "?",
         wall % NS_PER_SECOND / 1000, times->str, clock_name(data.clock));
}

static void write_hybrid_topology(Section *section)
{
    line(section, "hybrid cpu system:");
    FOR_EACH_COUNTED(i, &section->in) {
        const char *pmu = feature_string(&section->in);
        line(section, "%s cpu list : %s", pmu, feature_string(&section->in));
    }
}

static const struct {
    void (*write)(Section *);
    const char *label;
    bool is_topology;
} features[FEATURE_COUNT] = {
    [FEATURE_HOSTNAME] = {write_string, "hostname"},
    [FEATURE_OS_RELEASE] = {write_string, "os release"},
    [FEATURE_VERSION] = {write_string, "perf version"},
    [FEATURE_ARCH] = {write_string, "arch"},
    [FEATURE_CPU_COUNT] = {write_cpu_count},
    [FEATURE_CPU_DESCRIPTION] = {write_string, "cpudesc"},
    [FEATURE_CPU_ID] = {write_string, "cpuid"},
    [FEATURE_TOTAL_MEMORY] = {write_memory},
    [FEATURE_COMMAND_LINE] = {write_command_line},
    [FEATURE_EVENT_DESC] = {write_events},
    [FEATURE_CPU_TOPOLOGY] = {write_cpu_topology, "CPU_TOPOLOGY", true},
    [FEATURE_NUMA_TOPOLOGY] = {write_numa_topology, "NUMA_TOPOLOGY", true},
    [FEATURE_BRANCH_STACK] = {write_label, "contains samples with branch stack"},
    [FEATURE_PMU_MAPPINGS] = {write_pmu_mappings},
    [FEATURE_GROUP_DESC] = {write_groups},
    [FEATURE_AUXTRACE] = {write_label, "contains AUX area data (e.g. instruction trace)"},
    [FEATURE_STAT] = {write_label, "contains stat data"},
    [FEATURE_CACHE] = {write_caches, "CACHE", true},
    [FEATURE_SAMPLE_TIME] = {write_sample_times},
    [FEATURE_MEMORY_TOPOLOGY] = {write_memory_topology, "MEM_TOPOLOGY", true},
    [FEATURE_CLOCK_RESOLUTION] = {write_clock_resolution},
    [FEATURE_DIRECTORY] = {write_label, "directory data version : 1"},
    [FEATURE_COMPRESSED] = {write_compression},
    [FEATURE_CPU_PMU_CAPS] = {write_cpu_capabilities},
    [FEATURE_CLOCK_DATA] = {write_clock},
    [FEATURE_HYBRID_TOPOLOGY] = {write_hybrid_topology, "HYBRID_TOPOLOGY", true},
    [FEATURE_PMU_CAPS] = {write_pmu_capabilities},
};

void header_text_write(const Header *header, bool with_topology, GString *out)
{
    Section section = {.header = header, .out = out};
    /* A pipe has no time stamp, but may tell when its clock was read. */
    ClockData clock;
    header_clock_data(header, &clock);
    const u64 captured = header->modified ?: clock.time_of_day;
    g_autoptr(GDateTime) modified =
        captured ? g_date_time_new_from_unix_local((i64)(captured / NS_PER_SECOND)) : NULL;
    g_autofree char *date = modified ? g_date_time_format(modified, "%a %b %_d %T %Y") : NULL;
    line(&section, "========");
    if (date)
        line(&section, "captured on    : %s", date);
    line(&section, "header version : %d", !header->has_old_magic);
    line(&section, "data offset    : %" PRIu64, header->data_offset);
    line(&section, "data size      : %" PRIu64, header->data_size);
    line(&section, "feat offset    : %" PRIu64, header->data_offset + header->data_size);

    unsigned unknown = 0;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        section.label = features[feature].label;
        section.in = header_feature(header, feature);
        if (!header->features[feature] && feature != FEATURE_EVENT_DESC)
            continue;
        unknown += feature > FEATURE_CACHE_LINE_SIZE;
        if (features[feature].is_topology && !with_topology)
            line(&section, "%s info available, use -I to display", section.label);
        else if (features[feature].write)
            features[feature].write(&section);
    }
    if (unknown)
        line(&section, "unknown features skipped : %u", unknown);
    text_add(out, "# ========\n#\n");
}
