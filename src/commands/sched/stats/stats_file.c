#include "commands/sched/stats/stats_file.h"

#include "commands/sched/stats/schedstat.h"
#include "perfdata/io/reader.h"
#include "perfdata/pack.h"
#include "record/host_features.h"

/* More than any machine has. It keeps a damaged file from making millions of tables. */
enum { MOST_DOMAINS = 64 };

static void pack_line(GByteArray *out, const SchedstatLine *line)
{
    const bool is_domain = line->domain != NO_DOMAIN;
    const size_t start =
        pack_record_start(out, is_domain ? RECORD_SCHEDSTAT_DOMAIN : RECORD_SCHEDSTAT_CPU, 0);
    const u16 version_and_domain[] = {(u16)line->version, is_domain ? (u16)line->domain : 0};
    pack_u64(out, line->jiffies);
    pack_u32(out, (u32)line->cpu);
    pack_bytes(out, version_and_domain, sizeof version_and_domain);
    /* A record of any version is as long as the newest's. */
    for (unsigned i = 0; i < (is_domain ? MOST_DOMAIN_COUNTERS : CPU_COUNTERS); i++) {
        if (schedstat_counter_is_narrow(line, i))
            pack_u32(out, (u32)line->counters[i]);
        else
            pack_u64(out, line->counters[i]);
    }
    pack_record_end(out, start, NULL);
}

static void pack_domain(GByteArray *out, const SchedstatLine *line)
{
    pack_u32(out, (u32)line->domain);
    if (line->version >= SCHEDSTAT_WITH_NAMES)
        pack_feature_string(out, line->name);
    pack_feature_string(out, line->mask);
    pack_feature_string(out, line->cpus);
}

/* perf wants every online CPU here. They are taken from the last snapshot. */
static GBytes *describe_domains(const GArray *snapshots)
{
    const SchedstatLine *first = (const SchedstatLine *)snapshots->data,
                        *end = first + snapshots->len, *line = end - 1;
    while (line > first && (line->domain != NO_DOMAIN || line[-1].cpu < line->cpu))
        line--;
    g_autoptr(GByteArray) cpus = g_byte_array_new();
    u32 most = 0;
    while (line < end) {
        pack_u32(cpus, (u32)line++->cpu);
        u32 count = 0;
        while (line + count < end && line[count].domain != NO_DOMAIN)
            count++;
        pack_u32(cpus, count);
        most = MAX(most, count);
        while (count--)
            pack_domain(cpus, line++);
    }
    GByteArray *out = g_byte_array_new();
    pack_u32(out, first->version);
    pack_u32(out, most);
    pack_bytes(out, cpus->data, cpus->len);
    return g_byte_array_free_to_bytes(out);
}

bool stats_file_write(Destination *destination, const GArray *snapshots, const GArray *cpus,
                      char *const *command_line, GError **error)
{
    g_autoptr(GByteArray) records = g_byte_array_new();
    FOR_EACH(SchedstatLine, line, snapshots)
        if (schedstat_is_selected(line, cpus))
            pack_line(records, line);
    if (!records->len)
        return fail(error, ERROR_NOT_FOUND, "none of the CPUs of -C is online");
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(Writer) writer = writer_new(destination->file.fd, destination->form, none, 0);
    host_features_add(writer, command_line, none);
    writer_set_feature(writer, FEATURE_CPU_DOMAINS, describe_domains(snapshots));
    if (writer_begin(writer, error) && writer_add_plain(writer, bytes_in(records), error) &&
        writer_finish(writer, error))
        return output_file_publish(&destination->file, error);
    g_prefix_error(error, "cannot write %s: ", destination->file.path);
    return false;
}

typedef struct {
    const char *name, *cpus;
} DomainNames;

/* Returns DomainNames by CPU and domain. */
static InternTable *read_domains(const Header *header)
{
    InternTable *domains = intern_table_new(sizeof(DomainNames));
    Cursor in = header_feature(header, FEATURE_CPU_DOMAINS);
    const u32 version = cursor_u32(&in);
    cursor_u32(&in); /* the most domains that a CPU has */
    while (cursor_left(&in)) {
        const u32 cpu = cursor_u32(&in);
        for (u32 count = cursor_u32(&in); count && !in.overrun; count--) {
            const u32 key[] = {cpu, cursor_u32(&in)};
            const char *name = version >= SCHEDSTAT_WITH_NAMES ? feature_string(&in) : "";
            feature_string(&in); /* the mask */
            *(DomainNames *)intern(domains, key, sizeof key) =
                (DomainNames){.name = *name ? g_intern_string(name) : NULL,
                              .cpus = g_intern_string(feature_string(&in))};
        }
    }
    return domains;
}

static bool add_line(GArray *lines, const Record *record, const InternTable *domains,
                     GError **error)
{
    Cursor in = record_body(record);
    SchedstatLine line = {.jiffies = cursor_u64(&in)};
    const u32 cpu = cursor_u32(&in);
    line.version = cursor_u16(&in);
    const u32 key[] = {cpu, cursor_u16(&in)};
    line.cpu = (i32)cpu;
    line.domain = record->type == RECORD_SCHEDSTAT_DOMAIN ? (i32)key[1] : NO_DOMAIN;
    for (unsigned i = 0; i < schedstat_counter_count(&line); i++)
        line.counters[i] = cursor_unsigned(&in, schedstat_counter_is_narrow(&line, i) ? 4 : 8);
    if (line.version < OLDEST_SCHEDSTAT || line.version > NEWEST_SCHEDSTAT)
        return fail(error, ERROR_UNSUPPORTED,
                    "its statistics are of version %u, and perch knows %d to %d", line.version,
                    OLDEST_SCHEDSTAT, NEWEST_SCHEDSTAT);
    if (in.overrun || cpu >= MOST_CPUS || line.domain >= MOST_DOMAINS)
        return fail(error, ERROR_DAMAGED, "its record at offset %" PRIu64 " is damaged",
                    record->offset);
    const DomainNames *names = intern_find(domains, key, sizeof key);
    if (names && line.domain != NO_DOMAIN) {
        line.name = names->name;
        line.cpus = names->cpus;
    }
    g_array_append_val(lines, line);
    return true;
}

static bool read_lines(Reader *reader, GArray *lines, GError **error)
{
    g_autoptr(InternTable) domains = read_domains(reader_header(reader));
    for (FramedRecord next; !reader_header(reader)->events->len && reader_next(reader, &next);)
        if ((next.record.type == RECORD_SCHEDSTAT_CPU ||
             next.record.type == RECORD_SCHEDSTAT_DOMAIN) &&
            !add_line(lines, &next.record, domains, error))
            return false;
    if (reader_damage(reader)->what)
        return fail(error, ERROR_DAMAGED, "%s", reader_damage(reader)->what);
    return lines->len ||
           fail(error, ERROR_UNSUPPORTED,
                "it has no scheduler statistics (record them with 'perch sched stats record')");
}

GArray *stats_file_read(const char *path, bool force, GError **error)
{
    g_autoptr(Reader) reader = reader_open_without_events(path, force, error);
    g_autoptr(GArray) lines = ARRAY_OF(SchedstatLine);
    if (!reader)
        return NULL;
    if (read_lines(reader, lines, error))
        return g_steal_pointer(&lines);
    g_prefix_error(error, "cannot read %s: ", reader_path(reader));
    return NULL;
}
