#include "events/logical.h"

#include "base/intern.h"

#define COUNTED_MODES (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST)

/* The type of the hardware PMU that an event asks for; 0 if it names none. */
static u32 own_pmu(const Attr *attr)
{
    if (attr_is_generic(attr))
        return (u32)(attr->config >> PERF_PMU_TYPE_SHIFT);
    return attr->type == PERF_TYPE_RAW || attr->type >= PERF_TYPE_MAX ? attr->type : 0;
}

/* Each group's PMU, indexed by its leader. A group's software events count only where that PMU
 * does. */
static u32 *pmus_of_groups(const GPtrArray *events)
{
    u32 *pmus = g_new0(u32, events->len);
    FOR_EACH_POINTER(Event, event, events)
        pmus[event->leader] = pmus[event->leader] ?: own_pmu(&event->attr);
    return pmus;
}

bool event_names_core_kind(const Event *event)
{
    static const char *const families[] = {"cpu_", "armv7_", "armv8_", "armv9_", "apple_"};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_str_has_prefix(event->name, families[i]))
            return true;
    return attr_is_generic(&event->attr) && own_pmu(&event->attr);
}

/* Rewrites "PMU/TERMS/MODIFIERS" as -e would take it for every kind of core. Other names are
 * unchanged. */
static char *name_without_pmu(const Event *event)
{
    const char *open = strchr(event->name, '/'), *close = strrchr(event->name, '/');
    if (open == close || !event_names_core_kind(event))
        return g_strdup(event->name);
    g_autofree char *terms = g_strndup(open + 1, (size_t)(close - open - 1));
    const size_t head = strcspn(terms, ",=");
    if (terms[head] == '=' || !head)
        return g_strconcat("cpu", open, NULL);
    if (terms[head] == ',')
        return g_strdup_printf("%.*s/%s%s", (int)head, terms, terms + head + 1, close);
    /* perf 5 has the modifiers inside: "cpu_core/cycles:ppp/". */
    const char *modifiers = close + 1 + (close[1] == ':');
    return g_strconcat(terms, *modifiers && !strchr(terms, ':') ? ":" : "", modifiers, NULL);
}

/* What the parts of a logical event share: the modes counted, and the name without PMU or
 * modifiers, as parts may differ in precision. */
static char *identity_of(const Event *event)
{
    g_autofree char *name = name_without_pmu(event);
    char *slash = strrchr(name, '/'), *colon = strrchr(name, ':');
    char *modifiers = slash ?: colon;
    if (modifiers && !modifiers[1 + strspn(modifiers + 1, "ukhpPGHSDIWe")])
        *modifiers = '\0';
    return g_strdup_printf("%" PRIx64 " %s", event->attr.flags & COUNTED_MODES, name);
}

static Event *merged_from(const Event *first)
{
    Event *event = event_new(&first->attr);
    event->name = name_without_pmu(first);
    event->index = first->index;
    event->leader = first->leader;
    event->group_name = g_strdup(first->group_name);
    event->attr.config = config_without_pmu(&first->attr);
    return event;
}

/* The value for `identity` with `number` after it. */
static void *intern_numbered(InternTable *table, const char *identity, u32 number)
{
    g_autofree char *key = g_strdup_printf("%s %u", identity, number);
    return intern(table, key, strlen(key));
}

void logical_events_init(LogicalEvents *logical, const GPtrArray *recorded, bool merges)
{
    *logical = (LogicalEvents){
        .of = g_ptr_array_new(), .all = g_ptr_array_new(), .merged = POINTERS_FREED_BY(event_free)};
    g_autofree u32 *pmus = pmus_of_groups(recorded);
    g_autoptr(InternTable) repeats = intern_table_new(sizeof(u32));
    g_autoptr(InternTable) firsts = intern_table_new(sizeof(Event *));
    FOR_EACH_POINTER(Event, event, recorded) {
        g_ptr_array_add(logical->of, event);
        const u32 pmu = own_pmu(&event->attr) ?: pmus[event->leader];
        if (!pmu || !merges)
            continue;
        /* An event may be asked for twice. Then the second on each PMU is merged with the second on
         * the others. */
        g_autofree char *identity = identity_of(event);
        u32 *repeat = intern_numbered(repeats, identity, pmu);
        Event **first = intern_numbered(firsts, identity, (*repeat)++);
        if (!*first) {
            *first = event;
            continue;
        }
        void **whole = &logical->of->pdata[(*first)->index];
        if (*whole == *first)
            g_ptr_array_add(logical->merged, *whole = merged_from(*first));
        logical->of->pdata[event->index] = *whole;
    }
    FOR_EACH_POINTER(Event, event, recorded)
        if (logical_event(logical, event)->index == event->index)
            g_ptr_array_add(logical->all, logical->of->pdata[event->index]);
}

void logical_events_clear(LogicalEvents *logical)
{
    g_clear_pointer(&logical->of, g_ptr_array_unref);
    g_clear_pointer(&logical->all, g_ptr_array_unref);
    g_clear_pointer(&logical->merged, g_ptr_array_unref);
}
