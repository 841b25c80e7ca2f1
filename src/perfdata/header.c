#include "perfdata/header.h"

enum { EVENT_TYPE_NAME_SIZE = 64, MOST_NEAR_IDS = 1 << 16 };

void header_init(Header *header)
{
    *header = (Header){
        .events = POINTERS_FREED_BY(event_free),
        .events_by_id = intern_table_new(sizeof(Event *)),
        .events_by_near_id = g_ptr_array_new(),
    };
}

void header_clear(Header *header)
{
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        g_bytes_unref(header->features[i]);
    intern_table_free(header->events_by_id);
    g_ptr_array_unref(header->events_by_near_id);
    g_ptr_array_unref(header->events);
}

static void add_id(Header *header, Event *event, u64 id)
{
    GPtrArray *near = header->events_by_near_id;
    g_array_append_val(event->ids, id);
    *(Event **)intern(header->events_by_id, &id, sizeof id) = event;
    header->first_id = near->len ? header->first_id : id;
    const u64 index = id - header->first_id;
    if (index >= MOST_NEAR_IDS)
        return;
    if (index >= near->len)
        g_ptr_array_set_size(near, (int)index + 1);
    near->pdata[index] = event;
}

bool header_add_event(Header *header, const Attr *attr, Cursor ids)
{
    if (header->events->len == MOST_EVENTS)
        return false;
    Event *event = event_new(attr);
    event->index = event->leader = header->events->len;
    g_ptr_array_add(header->events, event);
    while (cursor_left(&ids) >= sizeof(u64))
        add_id(header, event, cursor_u64(&ids));
    return true;
}

u64 trailer_id(Record record, const Attr *attr)
{
    const u64 type = attr->sample_type;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return 0;
    const u64 others = type & PERF_SAMPLE_IDENTIFIER ? 0 : type;
    if (record.type >= RECORD_ATTR || !(attr->flags & ATTR_SAMPLE_ID_ALL))
        return 0;
    const size_t from_end = 1 + !!(others & PERF_SAMPLE_STREAM_ID) + !!(others & PERF_SAMPLE_CPU);
    Cursor body = record_body(&record);
    cursor_skip(&body, cursor_left(&body) - from_end * sizeof(u64));
    return cursor_u64(&body);
}

u64 header_sample_type(const Header *header)
{
    u64 type = 0;
    FOR_EACH_POINTER(Event, event, header->events)
        type |= event->attr.sample_type;
    return type;
}

bool header_has_waits(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (event_wait_kind(event))
            return true;
    return false;
}

bool header_is_timed(const Header *header)
{
    FOR_EACH_POINTER(Event, event, header->events)
        if (!(event->attr.flags & ATTR_SAMPLE_ID_ALL) ||
            !(event->attr.sample_type & PERF_SAMPLE_TIME))
            return false;
    return !header->ignores_times;
}

Cursor header_feature(const Header *header, Feature feature)
{
    Cursor cursor = cursor_over(bytes_view(header->features[feature]), header->swap);
    cursor.overrun = !header->features[feature];
    return cursor;
}

const char *feature_string(Cursor *feature)
{
    Cursor padded = cursor_split(feature, cursor_u32(feature));
    return cursor_string(&padded);
}

const char *header_string(const Header *header, Feature feature)
{
    Cursor cursor = header_feature(header, feature);
    const char *text = feature_string(&cursor);
    return *text ? text : NULL;
}

GArray *header_build_ids(const Header *header)
{
    GArray *entries = ARRAY_OF(BuildIdRecord);
    Cursor table = header_feature(header, FEATURE_BUILD_ID);
    BuildIdRecord entry;
    for (Record record; record_next(&table, &record) && record_decode_build_id(&record, &entry);)
        g_array_append_val(entries, entry);
    return entries;
}

u32 header_compression_ratio(const Header *header)
{
    Cursor feature = header_feature(header, FEATURE_COMPRESSED);
    cursor_skip(&feature, 3 * sizeof(u32)); /* the version, the method and the level */
    return cursor_u32(&feature);
}

bool header_sample_times(const Header *header, u64 *first, u64 *last)
{
    Cursor times = header_feature(header, FEATURE_SAMPLE_TIME);
    *first = cursor_u64(&times);
    *last = cursor_u64(&times);
    return !times.overrun && *last && *first <= *last;
}

GPtrArray *header_command_line(const Header *header)
{
    GPtrArray *words = g_ptr_array_new();
    Cursor list = header_feature(header, FEATURE_COMMAND_LINE);
    for (u32 left = cursor_u32(&list); left && cursor_left(&list); left--)
        g_ptr_array_add(words, (char *)feature_string(&list));
    g_ptr_array_add(words, NULL);
    words->len--; /* so that it is also a GStrv */
    return words;
}

CpuCounts header_cpu_counts(const Header *header)
{
    Cursor counts = header_feature(header, FEATURE_CPU_COUNT);
    const u32 available = cursor_u32(&counts);
    return (CpuCounts){.available = available, .online = cursor_u32(&counts)};
}

bool header_clock_data(const Header *header, ClockData *data)
{
    Cursor in = header_feature(header, FEATURE_CLOCK_DATA);
    data->version = cursor_u32(&in);
    data->clock = (i32)cursor_u32(&in);
    data->time_of_day = cursor_u64(&in);
    data->reading = cursor_u64(&in);
    return !in.overrun;
}

/* Prefers the recorded clock data, as a copy of the file has a later time stamp. */
u64 header_ended_at(const Header *header)
{
    ClockData data;
    u64 first, last;
    return header_clock_data(header, &data) && header_sample_times(header, &first, &last)
               ? data.time_of_day + (last - data.reading)
               : header->modified;
}

static bool read_event_names(Header *header)
{
    Cursor list = header_feature(header, FEATURE_EVENT_DESC);
    u32 count = cursor_u32(&list), attr_size = cursor_u32(&list);
    for (u32 i = 0; i < count && !list.overrun; i++) {
        cursor_skip(&list, attr_size);
        u32 id_count = cursor_u32(&list);
        const char *name = feature_string(&list);
        Cursor ids = cursor_split(&list, (u64)id_count * sizeof(u64));
        Event *event = header_event_by_id(header, cursor_u64(&ids));
        if (!event && i < header->events->len)
            event = header->events->pdata[i];
        if (event && *name && !event->name)
            event_set_name(event, name, RECORD_MAX_SIZE);
    }
    return !list.overrun;
}

static bool read_groups(Header *header)
{
    Cursor list = header_feature(header, FEATURE_GROUP_DESC);
    Event **events = (Event **)header->events->pdata;
    u64 first_free = 0;
    for (u32 count = cursor_u32(&list); count; count--) {
        const char *name = feature_string(&list);
        u32 leader = cursor_u32(&list);
        u64 end = (u64)leader + cursor_u32(&list);
        if (list.overrun || leader < first_free || end <= leader || end > header->events->len)
            return false;
        for (u32 member = leader; member < end; member++)
            events[member]->leader = leader;
        g_free(events[leader]->group_name);
        events[leader]->group_name = g_strdup(str_equal(name, ANONYMOUS_GROUP) ? "" : name);
        first_free = end;
    }
    return true;
}

bool header_set_feature(Header *header, Feature feature, GBytes *payload)
{
    /* Keep the first copy, as its strings may be in use. No writer sends a second that differs. */
    if (header->features[feature]) {
        g_bytes_unref(payload);
        return true;
    }
    header->features[feature] = payload;
    if (feature == FEATURE_EVENT_DESC)
        return read_event_names(header);
    return feature != FEATURE_GROUP_DESC || read_groups(header);
}

static bool extend_with_attr(Header *header, Cursor body)
{
    Cursor peek = body;
    cursor_skip(&peek, offsetof(Attr, size));
    u32 size = cursor_u32(&peek) ?: PERF_ATTR_SIZE_VER0;
    Attr attr = attr_decode(cursor_split(&body, size));
    return size >= PERF_ATTR_SIZE_VER0 && !body.overrun && header_add_event(header, &attr, body);
}

static bool extend_with_feature(Header *header, Cursor body)
{
    u64 feature = cursor_u64(&body);
    if (body.overrun || feature >= FEATURE_COUNT)
        return false;
    /* An empty feature marks the end of the list. */
    return !cursor_left(&body) ||
           header_set_feature(header, (Feature)feature, g_bytes_new(body.at, cursor_left(&body)));
}

static bool extend_with_update(Header *header, Cursor body)
{
    u64 kind = cursor_u64(&body);
    Event *event = header_event_by_id(header, cursor_u64(&body));
    if (event && kind == EVENT_UPDATE_NAME && cursor_left(&body))
        event_set_name(event, (const char *)body.at, cursor_left(&body));
    return !body.overrun;
}

/* How pipes named their tracepoints before there were feature records. */
static bool extend_with_event_type(Header *header, Cursor body)
{
    u64 config = cursor_u64(&body);
    FOR_EACH_POINTER(Event, event, header->events) {
        if (!event->name && event->attr.type == PERF_TYPE_TRACEPOINT &&
            event->attr.config == config && cursor_left(&body))
            event_set_name(event, (const char *)body.at,
                           MIN(cursor_left(&body), EVENT_TYPE_NAME_SIZE));
    }
    return !body.overrun;
}

bool header_is_extended_by(const Header *header, const Record *record)
{
    const u32 type = record->type;
    return record_is_tracing_data(record) ||
           (header->is_pipe && (type == RECORD_ATTR || type == RECORD_EVENT_TYPE ||
                                type == RECORD_EVENT_UPDATE || type == RECORD_FEATURE));
}

bool header_extend(Header *header, const Record *record, GBytes *payload)
{
    if (record_is_tracing_data(record))
        return header_set_feature(header, FEATURE_TRACING_DATA, g_bytes_ref(payload));
    switch (record->type) {
    case RECORD_ATTR:
        return extend_with_attr(header, record_body(record));
    case RECORD_EVENT_TYPE:
        return extend_with_event_type(header, record_body(record));
    case RECORD_EVENT_UPDATE:
        return extend_with_update(header, record_body(record));
    default:
        return extend_with_feature(header, record_body(record));
    }
}
