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
    u64 added_operands; /* bit N is for a marker's argN */
    u32 marks;          /* how many of the names are for signed_bits_mark */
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
    const ValueShape shape = strchr(type, '[')                  ? SHAPE_ARRAY
                             : g_str_has_suffix(type, "string") ? SHAPE_STRING
                                                                : SHAPE_NUMBER;
    if (!variable_fetch_arg(writer->target->program, site, expression, shape, &arg, error))
        return false;
    if (writer->point->is_return && arg.source != FROM_ADDRESS)
        return fail(error, ERROR_INVALID,
                    "'%s' is gone once the function returns (take $retval, or probe its entry too)",
                    expression);
    g_autofree char *own_name = default_name(expression, type),
                    *own_type = type_text(&arg, type, 'x');
    if (arg.source == FROM_ADDRESS && writer->target->program->module)
        return fail(error, ERROR_UNSUPPORTED,
                    "where '%s' is depends on the module's loading (give @SYMBOL instead)",
                    expression);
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
typedef struct {
    char *text; /* which the others point into */
    const char *name, *value, *type;
    bool is_in_user_memory;
} TypedArgument;

static TypedArgument typed_argument_parse(const char *typed)
{
    char *copy = g_strdup(typed);
    char *equals = strchr(copy, '='), *value = equals ? equals + 1 : copy;
    const bool is_in_user_memory = *value != '@' && g_str_has_suffix(value, "@user");
    if (is_in_user_memory)
        *strrchr(value, '@') = '\0';
    char *colon = strchr(value, ':');
    if (equals)
        *equals = '\0';
    if (colon)
        *colon = '\0';
    return (TypedArgument){.text = copy,
                           .name = equals ? copy : NULL,
                           .value = value,
                           .type = colon ? colon + 1 : "",
                           .is_in_user_memory = is_in_user_memory};
}

static void typed_argument_clear(TypedArgument *argument)
{
    g_free(argument->text);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TypedArgument, typed_argument_clear)

/* N, if a marker's argument is "argN"; or 0. */
static u64 operand_number(const FetchWriter *writer, const char *value)
{
    u64 number = 0;
    if (writer->point->is_marker && g_str_has_prefix(value, "arg"))
        g_ascii_string_to_unsigned(value + strlen("arg"), 10, 1, G_MAXUINT, &number, NULL);
    return number;
}

static bool add_typed(FetchWriter *writer, const char *typed, GError **error)
{
    g_auto(TypedArgument) argument = typed_argument_parse(typed);
    const char *name = argument.name, *value = argument.value, *type = argument.type;
    if (*type == ':')
        return fail(error, ERROR_INVALID, "give '%s' without its namespace or class", typed);
    const u64 operand = operand_number(writer, value);
    if (operand)
        return (operand < 64 && writer->added_operands & BIT(operand)) ||
               fail(error, ERROR_NOT_FOUND, "the marker has no %s that a probe can read", value);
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
        return add_variable(writer, name, value, type, argument.is_in_user_memory, error);
    /* Since Linux 6.5, the kernel may resolve its own functions' parameters by name. */
    if (is_all || (is_variable && writer->target->kind == PROBE_USER))
        return probe_lacks_debug(writer->target, "finding a variable", error);
    g_autofree char *own_name =
        is_variable ? default_name(value, type)
                    : g_strdup_printf("arg%u", writer->names->len - writer->marks + 1);
    add(writer, name ?: own_name, value, type);
    return true;
}

/* A marker's note has only sizes, so the user must say that an operand points at a string. */
static bool add_operand(FetchWriter *writer, const char *name, FetchArg operand, const char *asked)
{
    const bool is_pointed_at = g_str_has_suffix(asked, "string") || strchr(asked, '[');
    if (is_pointed_at && operand.source == FROM_CONSTANT) {
        if (writer->target->program->file->header.e_type != ET_EXEC)
            return false;
        operand.source = FROM_ADDRESS;
    }
    g_autofree char *type = type_text(&operand, asked, 'u');
    return operand.size && (!is_pointed_at || fetch_arg_load(&operand)) &&
           add_fetch_arg(writer, name, &operand, type, false);
}

/* Each is added as the arguments that name it say, or else as a number. */
static void add_operands(FetchWriter *writer, const SdtMarker *marker)
{
    g_autoptr(GArray) operands = sdt_marker_operands(writer->target->program, marker);
    for (guint number = 1; number <= operands->len; number++) {
        const FetchArg operand = g_array_index(operands, FetchArg, number - 1);
        g_autofree char *name = g_strdup_printf("arg%u", number);
        bool is_named = false;
        for (char **typed = writer->point->arguments; *typed; typed++) {
            g_auto(TypedArgument) argument = typed_argument_parse(*typed);
            if (operand_number(writer, argument.value) != number)
                continue;
            is_named = true;
            if (number < 64 && add_operand(writer, argument.name ?: name, operand, argument.type))
                writer->added_operands |= BIT(number);
        }
        writer->fetches->lost_operands += !is_named && !add_operand(writer, name, operand, "");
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
