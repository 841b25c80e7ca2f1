#include "probe/arguments.h"

#include "base/text.h"
#include "events/tracepoint/signed_bits.h"
#include "symbols/program/variables.h"

enum { LONGEST_ARGUMENT_NAME = 32 };

typedef struct {
    const ProbeTarget *target;
    const ProbePoint *point;
    Fetches *fetches;
    GPtrArray *names;
    bool needs_frame;
    u32 marks; /* how many of the names are for signed_bits_mark */
} FetchWriter;

/* The kernel reserves a few names for its own fields, so prefix those. */
static void add(FetchWriter *writer, const char *wanted, const char *fetch, const char *type)
{
    Fetches *fetches = writer->fetches;
    const bool is_reserved =
        g_str_has_prefix(wanted, "common_") || g_str_has_prefix(wanted, "__probe_");
    char *name = g_strdup_printf("%s%.*s", is_reserved ? "_" : "",
                                 LONGEST_ARGUMENT_NAME - is_reserved, wanted);
    for (guint n = 2; g_ptr_array_find_with_equal_func(writer->names, name, g_str_equal, NULL);
         n++) {
        g_free(name);
        name = g_strdup_printf("%.*s_%u", LONGEST_ARGUMENT_NAME - 4, wanted, n);
    }
    g_ptr_array_add(writer->names, name);
    g_string_append_printf(fetches->text, "%s%s=%s%s%s", fetches->text->len ? " " : "", name, fetch,
                           *type ? ":" : "", type);
    g_string_append_printf(fetches->signature, "%s:%s ", name, type);
}

/* "s", "u" or "x", with or without a number of bits. */
static bool is_integer_type(const char *type)
{
    return *type && strchr("sux", *type) && !type[1 + strspn(type + 1, G_CSET_DIGITS)];
}

static char *type_text(const FetchArg *arg, const char *asked, char otherwise)
{
    if (*asked && (!is_integer_type(asked) || (asked[1] && !arg->bit_count)))
        return g_strdup(asked);
    if (arg->bit_count)
        return g_strdup_printf("b%u@%u/%u", arg->bit_count, arg->bit_offset, 8 * arg->size);
    return g_strdup_printf("%c%u", *asked ?: arg->is_signed ? 's' : otherwise, 8 * arg->size);
}

static bool add_fetch_arg(FetchWriter *writer, const char *name, const FetchArg *arg,
                          const char *type, bool is_in_user_memory)
{
    g_autoptr(GString) fetch = g_string_new(NULL);
    const u32 first = arg->source == FROM_ADDRESS;
    for (u32 i = arg->load_count; i > first; i--) {
        const i64 offset = arg->loads[i - 1];
        g_string_append_printf(fetch, "%c%s%" PRIu64 "(", offset < 0 ? '-' : '+',
                               is_in_user_memory && i == arg->load_count ? "u" : "",
                               offset < 0 ? -(u64)offset : (u64)offset);
    }
    if (arg->source == FROM_ADDRESS &&
        !probe_target_write_address(writer->target, &writer->fetches->site,
                                    writer->point->is_return, arg->number + (u64)arg->loads[0],
                                    fetch))
        return false;
    if (arg->source == FROM_CONSTANT)
        g_string_append_printf(fetch, "\\%" PRIi64, (i64)arg->number);
    else if (arg->source != FROM_ADDRESS)
        g_string_append_printf(fetch, "%%%s",
                               arch_probe_register(writer->target->program->arch, arg->number));
    text_repeat(fetch, ')', arg->load_count - first);
    writer->needs_frame |= arg->needs_frame;
    add(writer, name, fetch->str, type);
    return true;
}

/* Names an argument after the expression's last member, or else its variable. */
static char *default_name(const char *expression, const char *type)
{
    const char *start = expression;
    for (const char *at = expression; *at; at++)
        start = *at == '.' || *at == '>' ? at + 1 : start;
    return g_strdup_printf("%.*s%s%s", (int)strspn(start, NAME_CHARACTERS), start,
                           *type && !strchr(type, '@') ? "_" : "", strpbrk(type, "@[") ? "" : type);
}

static bool add_variable(FetchWriter *writer, const char *name, const char *expression,
                         const char *type, bool is_in_user_memory, GError **error)
{
    const CodeSite *site = &writer->fetches->site;
    FetchArg arg;
    if (!variable_fetch_arg(writer->target->program, site, expression,
                            g_str_has_suffix(type, "string") || strchr(type, '['), &arg, error))
        return false;
    if (writer->point->is_return && arg.source != FROM_ADDRESS)
        return fail(error, ERROR_INVALID,
                    "'%s' is gone once the function returns (take $retval, or probe its entry too)",
                    expression);
    g_autofree char *own_name = default_name(expression, type),
                    *own_type = type_text(&arg, type, 'x');
    if (!add_fetch_arg(writer, name ?: own_name, &arg, own_type, is_in_user_memory))
        return fail(error, ERROR_UNSUPPORTED,
                    "this kernel may read '%s' from a wrong address there (link with -no-pie%s)",
                    expression, writer->point->is_return ? ", or probe a line" : "");
    if (arg.bit_count && (*type ? is_integer_type(type) && *type == 's' : arg.is_signed)) {
        g_autofree char *mark = signed_bits_mark(arg.bit_count, writer->names->len);
        add_fetch_arg(writer, mark, &arg, "u8", is_in_user_memory);
        writer->marks++;
    }
    return true;
}

static void add_locals(FetchWriter *writer, bool only_parameters)
{
    g_autoptr(GArray) variables = variables_at(&writer->fetches->site);
    FOR_EACH(Variable, variable, variables)
        if (!variable->is_global && (variable->is_parameter || !only_parameters))
            add_variable(writer, NULL, variable->name, "", false, NULL);
}

/* [NAME=]VALUE[:TYPE][@user] */
static bool add_typed(FetchWriter *writer, const char *typed, GError **error)
{
    g_autofree char *copy = g_strdup(typed);
    char *equals = strchr(copy, '='), *value = equals ? equals + 1 : copy;
    const bool is_in_user_memory = *value != '@' && g_str_has_suffix(value, "@user");
    if (is_in_user_memory)
        *strrchr(value, '@') = '\0';
    char *colon = strchr(value, ':');
    if (colon && colon[1] == ':')
        return fail(error, ERROR_INVALID, "give '%s' without its namespace or class", typed);
    if (equals)
        *equals = '\0';
    if (colon)
        *colon = '\0';
    const char *name = equals ? copy : NULL, *type = colon ? colon + 1 : "";
    const bool is_all = str_equal(value, "$vars") || str_equal(value, "$params");
    const bool has_scope = writer->fetches->site.scope;
    if (str_equal(value, "$retval") && !writer->point->is_return)
        return fail(error, ERROR_INVALID, "$retval is only for a probe with %%return");
    if (has_scope && is_all) {
        add_locals(writer, str_equal(value, "$params"));
        return true;
    }
    const bool is_variable = !strchr("$%@+-\\", *value);
    if (has_scope && is_variable)
        return add_variable(writer, name, value, type, is_in_user_memory, error);
    /* Since Linux 6.5, the kernel may resolve its own functions' parameters by name. */
    if (is_all || (is_variable && writer->target->kind == PROBE_USER))
        return probe_lacks_debug(writer->target, "finding a variable", error);
    g_autofree char *own_name =
        is_variable ? default_name(value, type)
                    : g_strdup_printf("arg%u", writer->names->len - writer->marks + 1);
    add(writer, name ?: own_name, value, type);
    return true;
}

static void add_operands(FetchWriter *writer, const SdtMarker *marker)
{
    g_autoptr(GArray) operands = sdt_marker_operands(writer->target->program, marker);
    guint number = 0;
    FOR_EACH(FetchArg, operand, operands) {
        g_autofree char *name = g_strdup_printf("arg%u", ++number),
                        *type = type_text(operand, "", 'u');
        if (!operand->size || !add_fetch_arg(writer, name, operand, type, false))
            writer->fetches->lost_operands++;
    }
}

static void free_failure(void *error)
{
    g_clear_error((GError **)&error);
}

/* False if the site is a function's entry, and an argument is valid only after the prologue. */
static bool write_fetches(Fetches *fetches, const ProbeTarget *target, const ProbePoint *point,
                          const ProbeSite *probe_site, CodeSite site)
{
    g_autoptr(GPtrArray) names = POINTERS_FREED_BY(g_free);
    *fetches = (Fetches){.site = site,
                         .text = g_string_new(NULL),
                         .signature = g_string_new(NULL),
                         .failures = POINTERS_FREED_BY(free_failure)};
    FetchWriter writer = {.target = target, .point = point, .fetches = fetches, .names = names};
    if (point->is_marker)
        add_operands(&writer, &probe_site->marker);
    for (char **typed = point->arguments; *typed; typed++) {
        GError *failure = NULL;
        fetches->lacks_some |= !add_typed(&writer, *typed, &failure);
        g_ptr_array_add(fetches->failures, failure);
    }
    return !writer.needs_frame || !site_starts_function(&site);
}

void fetches_init(Fetches *fetches, const ProbeTarget *target, const ProbePoint *point,
                  const ProbeSite *probe_site)
{
    if (write_fetches(fetches, target, point, probe_site, probe_site->site))
        return;
    fetches_clear(fetches);
    write_fetches(fetches, target, point, probe_site,
                  site_after_prologue(target->program, probe_site->site));
}

void fetches_clear(Fetches *fetches)
{
    g_string_free(fetches->text, true);
    g_string_free(fetches->signature, true);
    g_ptr_array_unref(fetches->failures);
}

GArray *fetchable_variables(const ProbeTarget *target, const CodeSite *site, bool with_globals)
{
    GArray *fetchable = ARRAY_OF(Variable);
    g_autoptr(GArray) variables = variables_at(site);
    FetchArg arg;
    FOR_EACH(Variable, variable, variables)
        if ((with_globals || !variable->is_global) &&
            variable_location_find(target->program, site, &variable->entry, 0, 1, &arg) &&
            fetch_arg_can_be_fetched(&arg))
            g_array_append_vals(fetchable, variable, 1);
    return fetchable;
}
